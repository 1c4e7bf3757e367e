(* ChunkBy and SplitFunc as primitives: one mask finds the groups and drops all
   other lanes, and one segmented scan folds them. This is cutAt in
   adaptors/cut.go. The range may be any, so also what a filter has left. *)
From Rangefuse Require Export Groups.

Section CutAt.
  Context {A : Type} (r : range A) (edge heads : node bool) (skip : nat).
  Let d := Closed (lanes_of r).
  Let x := Narrow (element r).
  Let edges := filter (on d edge) (seq 0 (S (length_of r))).

  Definition scanned op := Narrow (Prefix op x heads false).

  Definition cut_at (first : option (node A)) :=
    let start := Prev 0 (Map (fun i => i + skip) (Narrow Rank)) in
    {| members := r; homes := Masked d edge; starts := start; sizes := Map2 Nat.sub (Narrow Rank) start;
       folds := Some scanned; ends := option_map (fun first => (first, Narrow (Prev (junk x) x))) first |}.

  Hypothesis skip_small : skip <= 1.
  Hypothesis head_after_edge : forall i, on d edge i = true -> i < length_of r -> on d heads (i + skip) = true.
  Hypothesis no_other_head : forall i, 0 < i < length_of r ->
    on d edge i = false -> on d edge (i - skip) = false -> on d heads i = false.

  Notation start j := (start_of skip 0 edges j).
  Notation size j := (nth j edges 0 - start j).

  Lemma cut_at_group first j : j < length edges -> group (cut_at first) j = stretch (closed r) (start j) (size j).
  Proof.
    intros (H & _)%next_edge. fold edges in H. rewrite <- stretch_closed by lia. now destruct j.
  Qed.

  Lemma scanned_folds (op : operator A) j : j < length edges -> 0 < size j ->
    reduce1 op (stretch (closed r) (start j) (size j)) = Some (on (Masked d edge) (scanned op) j).
  Proof.
    intros Hj Hsize. destruct (next_edge _ _ _ j Hj) as (Hnext & _ & Hnone). fold edges in Hnext, Hnone.
    rewrite <- (segmented_scan_folds_groups op _ (on d heads)); [|easy|split].
    - now replace (start j + size j - 1) with (pred (nth j edges 0)) by lia.
    - destruct j as [|j]; [auto | right]. cbn [start_of] in *.
      apply head_after_edge; [apply next_edge; fold edges|]; lia.
    - intros i Hi. apply no_other_head; [|apply Hnone..]; destruct j; cbn [start_of] in *; lia.
  Qed.

  Lemma cut_at_represents first :
    (forall v j, first = Some v -> j < length edges -> 0 < size j -> on (Masked d edge) v j = closed r (start j)) ->
    represents (cut_at first) (closed_by (closed r) skip 0 edges).
  Proof.
    intro Hfirst. split; change (lanes (homes (cut_at first))) with (length edges).
    { rewrite closed_by_lanes. apply stretch_ext; intros. apply cut_at_group; lia. }
    intros j Hj. unfold sound_lane. rewrite cut_at_group by easy.
    replace (on _ (sizes _) j) with (size j) by now destruct j. replace (on _ (starts _) j) with (start j) by now destruct j.
    intro Hsize. destruct (next_edge _ _ _ j Hj) as (Hnext & _). fold edges in Hnext.
    split; [cbn [members cut_at]; lia | split; [intro; now apply scanned_folds|]].
    destruct first as [v|]; [|easy]. cbn [ends cut_at option_map homes]. rewrite (Hfirst v) by easy.
    replace (on (Masked d edge) _ j) with (closed r (start j + size j - 1)); [now apply stretch_ends|].
    change (on (Masked d edge) _ j) with (on d (Prev (junk x) x) (nth j edges 0)).
    now replace (nth j edges 0) with (S (start j + size j - 1)) at 2 by lia.
  Qed.
End CutAt.

Section Cuts.
  Context {A : Type} (r : range A).
  Let d := Closed (lanes_of r).
  Let x := Narrow (element r).

  (* adaptors/chunk_by.go. The first edge closes no group, so the planner goes on to drop one. *)
  Definition cut_by together :=
    let edge := Or (Or IsEnd IsFirst) (Not (Map2 together (Prev (junk x) x) x)) in
    cut_at r edge edge 0 (Some (Prev (junk x) (Narrow x))).

  Theorem one_scan_is_chunk_by together : represents (cut_by together) ([] :: chunk_by together (elements r)).
  Proof.
    unfold cut_by. set (edge := Or _ _).
    replace ([] :: _) with (closed_by (closed r) 0 0 (filter (on d edge) (seq 0 (S (length_of r))))).
    - apply cut_at_represents; auto.
      + intro. now rewrite Nat.add_0_r.
      + intros v [|j] [= <-]; [|now cbn [start_of]; rewrite Nat.add_0_r]. simpl. now rewrite orb_true_r.
    - rewrite filter_seq_cons. replace (on d edge 0) with true by (simpl; now rewrite orb_true_r).
      cbn [closed_by]. f_equal. rewrite elements_closed. apply edges_are_chunk_by.
      + simpl. now rewrite Nat.eqb_refl.
      + intros i ?. unfold edge. cbn [value Or Not Map2 fst snd space_of d]. now destruct (Nat.eqb_spec (S i) (length_of r)); [lia|].
  Qed.

  (* adaptors/split.go. A delimiter closes a group, so there can be empty ones. *)
  Definition closing_edge (found : node bool) := Select IsEnd (Not IsFirst) (Narrow found).

  Lemma closing_edge_last found : on d (closing_edge found) (length_of r) = negb (length_of r =? 0).
  Proof. simpl. now rewrite Nat.eqb_refl. Qed.

  Lemma closing_edge_before found i : i < length_of r -> on d (closing_edge found) i = on (lanes_of r) found i.
  Proof. intro. simpl. now compare_all. Qed.

  Definition cut_on is_delimiter :=
    let delimiter := Map is_delimiter (element r) in
    let outside := Or IsEnd (Narrow delimiter) in
    let heads := Or outside (Prev false outside) in
    cut_at r (closing_edge delimiter) heads 1
      (if indexable (lanes_of r) (element r) then None else Some (scanned r heads (leftmost A))).

  Theorem one_scan_is_split is_delimiter : represents (cut_on is_delimiter) (split_func is_delimiter (elements r)).
  Proof.
    unfold cut_on. set (edge := closing_edge _). set (outside := Or IsEnd _). set (heads := Or outside _).
    assert (Hout : forall i, i < length_of r -> on d edge i = on d outside i) by (intros; simpl; now compare_all).
    assert (Hheads : forall i, on d heads (S i) = on d outside (S i) || on d outside i) by easy.
    assert (Hafter : forall i, on d edge i = true -> i < length_of r -> on d heads (i + 1) = true).
    { intros i E ?. now rewrite Nat.add_1_r, Hheads, <- (Hout i), E, orb_true_r. }
    assert (Hother : forall i, 0 < i < length_of r -> on d edge i = false -> on d edge (i - 1) = false -> on d heads i = false).
    { intros [|i] ?; [lia|]. rewrite Nat.sub_succ, Nat.sub_0_r, Hheads, !Hout by lia. now intros -> ->. }
    rewrite elements_closed, <- (edges_are_split _ _ (on d edge)).
    - apply cut_at_represents; auto. destruct (indexable _ _); intros v j [= <-] Hj Hsize.
      pose proof (scanned_folds r edge heads 1 (le_n 1) Hafter Hother (leftmost A) j Hj Hsize) as H.
      rewrite reduce1_leftmost, (proj1 (stretch_ends _ _ _ Hsize)) in H. now injection H.
    - apply closing_edge_last.
    - intros. unfold closed; simpl. now compare_all.
  Qed.
End Cuts.
