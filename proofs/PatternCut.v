(* Split at a pattern of several elements, as primitives. These are occurrences
   in adaptors/pattern.go and splitLong in adaptors/split.go. *)
From Rangefuse Require Export Cuts Overlap.

Section Occurrences.
  Context {A : Type} (equal : A -> A -> bool) (r : range A).
  Let d := lanes_of r.
  Let is p := Map (fun x => equal x p).

  (* Each element of the pattern costs a carry. *)
  Definition carried_match := fold_left (fun found p => And (Prev false found) (is p (element r))).

  Lemma carried_match_matches ps found i : on d (carried_match ps found) i
    = (length ps <=? i) && on d found (i - length ps) && starts_with equal ps (stretch (at_lane r) (S i - length ps) (length ps)).
  Proof.
    revert found; induction ps as [|p ps IH]; intro; [simpl; now rewrite Nat.sub_0_r, andb_true_r|].
    cbn [carried_match fold_left length]. rewrite IH, stretch_cons, Nat.sub_succ. cbn [starts_with].
    compare_all; try easy; [|now replace (i - length ps) with 0 by lia].
    rewrite (Nat.sub_succ_l _ i) by easy. replace (i - length ps) with (S (i - S (length ps))) by lia.
    now rewrite andb_assoc.
  Qed.

  (* Or each lane reads the elements before it for itself. *)
  Fixpoint gathered_match ps start :=
    match ps with [] => Const true | p :: ps => And (is p (move (element r) start)) (gathered_match ps (Map S start)) end.

  Lemma gathered_match_matches ps start i : needs_no_carry (element r) = true ->
    on d (gathered_match ps start) i = starts_with equal ps (stretch (at_lane r) (on d start i) (length ps)).
  Proof.
    intro. revert start; induction ps as [|p ps IH]; intro; simpl; [easy|].
    now rewrite IH, (gather_needs_no_pass _ _ _ (space_of d)).
  Qed.

  Definition found_on p ps :=
    let m := length (p :: ps) in
    if indexable d (element r)
    then And (Map (fun i => m <=? S i) Rank) (gathered_match (p :: ps) (Map (fun i => S i - m) Rank))
    else carried_match ps (is p (element r)).

  Lemma found_on_ends p ps i : on d (found_on p ps) i = ends_on equal (p :: ps) (at_lane r) i.
  Proof.
    unfold found_on, ends_on. destruct (indexable _ _) eqn:E.
    - cbn [And Map2 value fst snd]. rewrite gathered_match_matches; [easy | now destruct d].
    - rewrite carried_match_matches. cbn [length]. rewrite stretch_cons, Nat.sub_succ. compare_all.
      now rewrite Nat.sub_succ_l.
  Qed.
End Occurrences.

Section PatternCut.
  Context {A : Type} (equal : A -> A -> bool) (r : range A) (p : A) (ps : list A).
  Notation pattern := (p :: ps).
  Notation m := (length pattern).
  Notation n := (length_of r).

  (* A group for each lane of d, where an occurrence ends at [next] or the range does. *)
  Definition cut_before d (next : node nat) (is_end : node bool) :=
    {| members := r; homes := d; starts := Prev 0 next;
       sizes := Map2 Nat.sub (Map2 Nat.sub next (Select is_end (Const 1) (Const m))) (Prev 0 next);
       folds := None; ends := None |}.

  Lemma pieces_lanes e count : pieces pattern (at_lane r) n 0 (stretch e 0 count)
    = stretch (fun j => stretch (at_lane r) (previous e j) (e j - width pattern n (e j) - previous e j)) 0 count.
  Proof.
    change 0 with (previous e 0) at 1. generalize 0. induction count; intro; [easy|].
    rewrite !stretch_cons, <- IHcount. easy.
  Qed.

  Lemma cut_before_represents d next is_end : (forall j, on d next j <= S n /\ on d is_end j = (on d next j =? S n)) ->
    represents (cut_before d next is_end) (pieces pattern (at_lane r) n 0 (column d next)).
  Proof.
    intro H. split.
    - unfold column. rewrite pieces_lanes. apply stretch_ext; intros j _. unfold group; simpl. now destruct (H j) as [_ ->].
    - intros j _. unfold sound_lane; simpl. destruct (H j) as [? ->]. repeat split. revert H1. compare_all.
  Qed.

  Let edges := Masked (Closed (lanes_of r)) (closing_edge (found_on equal r p ps)).
  Let next := Narrow (Map S Rank).
  Let is_end := Narrow IsEnd.
  Let takes :=
    let steps := Map (advance m) (Map2 Nat.sub next (Prev 0 next)) in
    Map (fun f => f 0 =? 0) (Prefix in_turn steps (Const false) true).

  Definition cut_at_pattern :=
    if overlaps_itself equal pattern
    then cut_before (Masked edges (Or is_end takes)) (Narrow next) (Narrow is_end)
    else cut_before edges next is_end.

  Let all := occurrences equal pattern (at_lane r) n.

  Lemma next_and_end j : on edges next j <= S n /\ on edges is_end j = (on edges next j =? S n).
  Proof.
    split; [|easy]. apply le_n_S. change (nth j (filter (on (Closed (lanes_of r)) (closing_edge (found_on equal r p ps))) (seq 0 (S n))) 0 <= n).
    edestruct nth_in_or_default as [[[_ H]%in_seq _]%filter_In| ->]; [apply le_S_n, H | lia].
  Qed.

  Lemma column_next : column edges next = if n =? 0 then [] else all ++ [S n].
  Proof.
    unfold edges, next. rewrite column_Masked. change (lanes (Closed _)) with (S n).
    rewrite seq_S, filter_app, (filter_ext_in _ (ends_on equal pattern (at_lane r)))
      by (intros i ?%in_seq; now rewrite closing_edge_before, found_on_ends).
    cbn [filter plus]. rewrite closing_edge_last, map_app. now destruct (Nat.eqb_spec n 0) as [->|].
  Qed.

  Lemma column_taken : column (Masked edges (Or is_end takes)) (Narrow next) = if n =? 0 then [] else leftmost_of m 0 all ++ [S n].
  Proof.
    rewrite column_Masked. pose proof column_next as E. unfold column in E.
    destruct (lanes edges) as [|count] eqn:Hlanes, (n =? 0); try easy; [now destruct all|].
    rewrite <- stretch_snoc in E. apply app_inj_tail in E as [E Hlast]. cbn [plus] in Hlast.
    assert (Hrising : forall j, j < S count -> previous (on edges next) j < on edges next j).
    { rewrite <- Hlanes. intros j ([H _] & _)%next_edge. apply le_n_S. destruct j; [apply Nat.le_0_l|].
      cbn [start_of] in H. now rewrite Nat.add_1_r in H. }
    assert (Hor : forall j, on edges (Or is_end takes) j = (on edges next j =? S n) || (state m (on edges next) j =? 0)) by easy.
    rewrite <- E, <- automaton_takes_leftmost, seq_S, filter_app, map_app by auto. f_equal.
    - f_equal. apply filter_ext_in; intros j [_ Hj]%in_seq. rewrite Hor.
      pose proof (Hrising (S j) ltac:(lia)) as H. cbn [previous] in H. destruct (next_and_end (S j)). now compare_all.
    - cbn [filter plus]. rewrite Hor, Hlast, Nat.eqb_refl. cbn [orb map]. now rewrite Hlast.
  Qed.

  Theorem scans_are_split_at_pattern : euclidean equal -> represents cut_at_pattern (split_at equal pattern (elements r)).
  Proof.
    intro. replace (split_at _ _ _) with (pieces pattern (at_lane r) n 0 (if n =? 0 then [] else leftmost_of m 0 all ++ [S n])).
    - unfold cut_at_pattern. destruct (overlaps_itself _ _) eqn:E.
      + rewrite <- column_taken. apply cut_before_represents. intro. apply next_and_end.
      + unfold all. rewrite without_overlap_all_are_taken by easy. fold all. rewrite <- column_next.
        apply cut_before_represents, next_and_end.
    - unfold elements, column. destruct (Nat.eqb_spec n 0) as [->|]; [easy|]. apply leftmost_occurrences_split; simpl; lia.
  Qed.
End PatternCut.
