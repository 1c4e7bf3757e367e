(* To split at a pattern, find all its occurrences, and keep those that a search
   from the left takes. This is splitLong in adaptors/split.go. The elements are
   x 0, ... x (n-1), and an occurrence is known by the position after its end. *)
From Rangefuse Require Export Edges.

(* Those that don't overlap one that was taken. The latest taken ends at [last]. *)
Fixpoint leftmost_of m last ends :=
  match ends with
  | [] => []
  | e :: later => if last + m <=? e then e :: leftmost_of m e later else leftmost_of m last later
  end.

Section Pattern.
  Context {A : Type} (equal : A -> A -> bool) (pattern : list A) (x : nat -> A) (n : nat).
  Notation m := (length pattern).
  Hypothesis not_empty : 0 < m.

  Definition ends_on i := (m <=? S i) && starts_with equal pattern (stretch x (S i - m) m).
  Definition occurrences := map S (filter ends_on (seq 0 n)).

  (* The closing lane counts as an occurrence of one element, which ends at n+1. *)
  Definition width e := if e =? S n then 1 else m.
  Fixpoint pieces start ends :=
    match ends with [] => [] | e :: later => stretch x start (e - width e - start) :: pieces e later end.

  Lemma starts_with_stretch ps i rest :
    starts_with equal ps (stretch x i rest) = (length ps <=? rest) && starts_with equal ps (stretch x i (length ps)).
  Proof.
    revert i rest; induction ps as [|p ps IH]; intros i [|rest]; try easy.
    cbn [length]. rewrite !stretch_cons. cbn [starts_with]. rewrite IH. simpl. now destruct (equal _ _), (_ <=? _).
  Qed.

  (* The same occurrences, listed by where they start. *)
  Let starts_at i := starts_with equal pattern (stretch x i (n - i)).

  Lemma occurrences_by_start : occurrences = map (fun i => i + m) (filter starts_at (seq 0 n)).
  Proof.
    set (found i := (i <? n) && ends_on i).
    assert (H : filter found (seq 0 (n + (m - 1))) = filter ends_on (seq 0 n)).
    { rewrite seq_app, filter_app, (filter_none _ (seq (0 + n) _)), app_nil_r;
        [apply filter_ext_in|]; intros i ?%in_seq; unfold found; now compare_all. }
    unfold occurrences. rewrite <- H, Nat.add_comm, seq_app, filter_app, filter_none
      by (intros i ?%in_seq; unfold found, ends_on; now compare_all).
    rewrite <- (map_id (seq (0 + _) n)), (Nat.add_comm 0). fold (stretch (fun i => i) (m - 1 + 0) n).
    rewrite stretch_shift. unfold stretch. cbn [app]. rewrite filter_map, map_map.
    erewrite filter_ext; [apply map_ext; lia|]. intro i. unfold found, ends_on, starts_at.
    rewrite (starts_with_stretch _ i). replace (S (m - 1 + i) - m) with i by lia. now compare_all.
  Qed.

  Theorem leftmost_occurrences_split : 0 < n ->
    pieces 0 (leftmost_of m 0 occurrences ++ [S n]) = split_at equal pattern (stretch x 0 n).
  Proof.
    intro. rewrite occurrences_by_start.
    enough (E : forall rest i start, i + rest = n ->
      pieces start (leftmost_of m start (map (fun i => i + m) (filter starts_at (seq i rest))) ++ [S n])
      = split_from equal pattern (start - i) (stretch x start (i - start)) (stretch x i rest)).
    { rewrite E by easy. now destruct n, pattern. }
    induction rest as [|rest IH]; intros i start Hn.
    - simpl. unfold width. rewrite Nat.eqb_refl. do 2 f_equal; lia.
    - assert (Hat : starts_at i = starts_with equal pattern (stretch x i (S rest))) by (unfold starts_at; do 2 f_equal; lia).
      assert (Hfits : starts_at i = true -> m <= S rest) by (rewrite Hat, starts_with_stretch; now compare_all).
      rewrite filter_seq_cons. rewrite stretch_cons in *. cbn [split_from]. rewrite <- Hat.
      destruct (start - i) as [|skip] eqn:Hskip, (starts_at i); cbn [map leftmost_of]; compare_all;
        cbn [app pieces]; rewrite IH by lia.
      + unfold width. specialize (Hfits eq_refl). compare_all.
        replace (S i - (i + m)) with 0 by lia. f_equal; f_equal; lia.
      + rewrite stretch_extend by lia. f_equal; lia.
      + do 2 f_equal; lia.
      + do 2 f_equal; lia.
  Qed.
End Pattern.
