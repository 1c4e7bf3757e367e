(* Three ways to give each element as many copies as its count: the textbook's,
   and the two of fuse/expand.go. All begin with a scan of the counts. *)
From Rangefuse Require Export Scatter.

Section Replicate.
  Context {A : Type} (count : A -> nat).
  Implicit Types xs : list A.

  (* Each element, with where its copies start. *)
  Definition starts : nat -> list A -> list (nat * A) := prefixes Count count.

  (* In one pass, each lane writes its own copies from its tile's carry on. *)
  Definition copies (lane : nat * A) := ranked (fst lane) (repeat (snd lane) (count (snd lane))).

  Lemma copies_ranked from xs : flat_map copies (starts from xs) = ranked from (replicate_by count xs).
  Proof. revert from; induction xs; intro; simpl; now rewrite ?ranked_app, ?repeat_length, ?IHxs. Qed.

  Theorem one_pass_is_replicate tiles writes dst :
    let result := replicate_by count (concat tiles) in
    Permutation (flat_map copies (concat (tiled_prefixes Count count 0 tiles))) writes ->
    length result <= length dst -> scatter writes dst = result ++ skipn (length result) dst.
  Proof. rewrite (carries_are_sequential Count), copies_ranked. apply store_at_ranks. Qed.

  (* The position in xs that each copy is of, if the first element's is i. *)
  Fixpoint owners i xs := match xs with [] => [] | x :: rest => repeat i (count x) ++ owners (S i) rest end.

  Lemma gather_owners earlier xs :
    map (nth_error (earlier ++ xs)) (owners (length earlier) xs) = map Some (replicate_by count xs).
  Proof.
    revert earlier; induction xs as [|x xs IH]; intro; simpl; [easy|]. rewrite !map_app; f_equal.
    - induction (count x); simpl; f_equal; [|easy]. now rewrite nth_error_app2, Nat.sub_diag.
    - now rewrite <- (IH (earlier ++ [x])), <- app_assoc, snoc_length.
  Qed.

  (* The textbook writes each position where its copies start, among zeros, and takes a running maximum. *)
  Definition marks from i xs : list (nat * nat) :=
    map (fun '(start, (i, _)) => (start, i))
        (filter (fun '(_, (_, x)) => 0 <? count x) (prefixes Count (fun lane => count (snd lane)) from (ranked i xs))).

  Fixpoint marked i xs :=
    match xs with
    | [] => []
    | x :: rest => match count x with 0 => [] | S more => i :: repeat 0 more end ++ marked (S i) rest
    end.

  Lemma scatter_marks earlier i xs :
    scatter (marks (length earlier) i xs) (earlier ++ repeat 0 (length (replicate_by count xs)))
    = earlier ++ marked i xs.
  Proof.
    revert earlier i; induction xs as [|x xs IH]; intros; [easy|].
    unfold marks; rewrite ranked_cons; simpl. destruct (count x) as [|more]; simpl.
    - rewrite Nat.add_0_r. apply IH.
    - specialize (IH (earlier ++ i :: repeat 0 more) (S i)).
      rewrite app_length, <- !app_assoc in IH; simpl in IH. rewrite repeat_length in IH.
      now rewrite write_after, app_length, repeat_length, repeat_app.
  Qed.

  Lemma running_max most i xs : most <= i -> scan_from max most (marked i xs) = owners i xs.
  Proof.
    revert most i; induction xs as [|x xs IH]; intros; simpl; [easy|].
    destruct (count x) as [|more]; simpl; [auto|]. rewrite Nat.max_r by easy; f_equal.
    induction more; simpl; rewrite ?Nat.max_0_r; f_equal; auto.
  Qed.

  Theorem scan_scatter_max_gather xs :
    let total := length (replicate_by count xs) in
    map (nth_error xs) (scan max (scatter (marks 0 0 xs) (repeat 0 total))) = map Some (replicate_by count xs).
  Proof.
    cbv zeta. rewrite <- (gather_owners []), <- (running_max 0), (scatter_marks []) by easy.
    simpl. now destruct (marked 0 xs).
  Qed.

  (* Where copies must be computed in any order, each looks for the last start that is at most its position. *)
  Definition last_at_most (starts : list (nat * A)) i := hd_error (rev (filter (fun lane => fst lane <=? i) starts)).

  Lemma none_at_most from xs i : i < from -> filter (fun lane => fst lane <=? i) (starts from xs) = [].
  Proof. revert from; induction xs; intros; simpl; compare_all; [easy | apply IHxs; lia]. Qed.

  Theorem search_finds_the_owner from xs i : i < length (replicate_by count xs) ->
    option_map snd (last_at_most (starts from xs) (from + i)) = nth_error (replicate_by count xs) i.
  Proof.
    unfold last_at_most; revert from i; induction xs as [|x xs IH]; intros from i; simpl; [easy|].
    rewrite app_length, repeat_length; intro. compare_all; simpl. destruct (Nat.lt_ge_cases i (count x)).
    - now rewrite none_at_most, nth_error_app1, nth_error_repeat by (rewrite ?repeat_length; lia).
    - rewrite nth_error_app2; rewrite repeat_length; [|easy].
      assert (Hin : i - count x < length (replicate_by count xs)) by lia.
      specialize (IH (from + count x) _ Hin). apply nth_error_Some in Hin.
      replace (from + count x + (i - count x)) with (from + i) in IH by lia.
      destruct (rev _); simpl in *; congruence.
  Qed.
End Replicate.
