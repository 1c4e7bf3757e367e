(* After a filter, a slice can't choose what is read. It is a test on the rank
   instead. These are the later cases of Slice in fuse/select.go. *)
From Rangefuse Require Export Slice Compact.

Definition selects s rank :=
  (start s <=? rank) && ((rank - start s) mod step s =? 0) && allows s ((rank - start s) / step s).

Definition rank_test {A} s (lanes : list (nat * A)) :=
  map snd (filter (fun lane => selects s (fst lane)) lanes).

Lemma selects_spec s rank : selects s rank = true <-> exists i, position s i = rank /\ allows s i = true.
Proof.
  unfold selects, position. rewrite !andb_true_iff, Nat.leb_le, Nat.eqb_eq. split.
  - intros [[] ?]. eexists; split; [|eassumption].
    pose proof (divide (rank - start s) _ (step_positive s)). lia.
  - intros (i & <- & ?). rewrite (Nat.add_comm (start s)), Nat.add_sub, Nat.mod_mul, Nat.div_mul by easy.
    intuition lia.
Qed.

Lemma filter_selects s n : filter (selects s) (seq 0 n) = sliced s (seq 0 n).
Proof.
  rewrite sliced_seq. apply filter_seq; [unfold position, step; nia|].
  intro rank. rewrite selects_spec. setoid_rewrite lt_len. split.
  - intros (? & i & <- & ?); eauto.
  - intros (i & [] & <-); eauto.
Qed.

Lemma rank_test_sliced {A} s (xs : list A) : rank_test s (ranked 0 xs) = sliced s xs.
Proof.
  destruct xs as [|x0 rest]; [symmetry; apply length_zero_iff_nil; now rewrite sliced_length|].
  rewrite <- (map_nth_seq (x0 :: rest) x0). unfold rank_test.
  now rewrite ranked_seq, filter_map, map_map, sliced_map, <- filter_selects.
Qed.

Section AfterFilter.
  Context {A : Type} (keep : A -> bool) (tiles : list (list A)).
  Let survivors := filter keep (concat tiles).
  Let lanes := one_pass_writes keep tiles. (* each live lane, with the rank that carries give it *)

  Theorem slice_is_rank_test s : rank_test s lanes = sliced s survivors.
  Proof. unfold lanes. rewrite one_pass_ranks. apply rank_test_sliced. Qed.

  Definition ranks_where test := map snd (filter (fun lane => test (fst lane)) lanes).

  Lemma ranks_where_slice s test : (forall rank, test rank = selects s rank) -> ranks_where test = sliced s survivors.
  Proof. intro. rewrite <- slice_is_rank_test. apply (f_equal (map snd)), filter_ext; auto. Qed.

  Theorem stride_is_rank_test k : 0 < k -> ranks_where (fun rank => rank mod k =? 0) = stride k survivors.
  Proof.
    intro; rewrite <- sliced_stride by easy; apply ranks_where_slice.
    intro; unfold selects, step; cbn [start gap stride_slice].
    replace (S (k - 1)) with k by lia. now rewrite Nat.sub_0_r, andb_true_r.
  Qed.

  Theorem take_is_rank_test n : ranks_where (fun rank => rank <? n) = firstn n survivors.
  Proof.
    rewrite <- sliced_take; apply ranks_where_slice.
    intro; unfold selects, step; cbn [start gap take_slice]. now rewrite Nat.sub_0_r, Nat.div_1_r.
  Qed.

  Theorem drop_is_rank_test n : ranks_where (fun rank => n <=? rank) = skipn n survivors.
  Proof. rewrite <- sliced_drop; apply ranks_where_slice. intro. now unfold selects; rewrite !andb_true_r. Qed.

  Theorem rank_tests_compose s t : rank_test (and_then s t) lanes = sliced t (sliced s survivors).
  Proof. rewrite slice_is_rank_test. apply slices_compose. Qed.
End AfterFilter.

(* To drop one lane takes a bit, whether there has been any, and no count. *)
Definition Any : monoid.
Proof. refine {| zero := false; join := orb |}; abstract (unfold associative; now repeat intros []). Defined.

Lemma all_but_first {A} (xs : list A) :
  map snd (filter fst (prefixes Any (fun _ => true) false xs)) = skipn 1 xs.
Proof. destruct xs as [|x xs]; simpl; [easy|]. induction xs; simpl; congruence. Qed.

Theorem drop_one_needs_no_rank {A} (keep : A -> bool) tiles :
  let lanes := concat (map (live keep) (tiled_prefixes Any (@masked A keep Any (fun _ => true)) false tiles)) in
  map snd (filter fst lanes) = skipn 1 (filter keep (concat tiles)).
Proof. cbv zeta. rewrite (masking_is_filtering keep Any). apply all_but_first. Qed.
