(* Which occurrences a search from the left takes. If the pattern overlaps
   itself, a scan of an automaton's steps finds them, and otherwise it takes all.
   These are leftmost and overlapsItself in adaptors/pattern.go. *)
From Rangefuse Require Export Pattern Segments.

(* The state is how far the search has come since the last occurrence that it took. *)
Definition advance m gap state := if state + gap <? m then state + gap else 0.
Definition in_turn := {| apply (f g : nat -> nat) state := g (f state); operator_associative _ _ _ := eq_refl |}.

Definition previous (e : nat -> nat) j := match j with 0 => 0 | S before => e before end.

Section Automaton.
  Variables (m : nat) (e : nat -> nat) (count : nat). (* occurrence j ends at e j *)
  Hypothesis rising : forall j, j < count -> previous e j < e j.

  Definition state j := running in_turn (fun j => advance m (e j - previous e j)) (fun _ => false) j 0.

  Theorem automaton_takes_leftmost :
    map e (filter (fun j => state j =? 0) (seq 0 count)) = leftmost_of m 0 (stretch e 0 count).
  Proof.
    enough (H : forall rest j last, j + rest = count -> last + previous state j = previous e j ->
      map e (filter (fun j => state j =? 0) (seq j rest)) = leftmost_of m last (stretch e j rest)) by now apply H.
    induction rest as [|rest IH]; intros j last Hcount Hlast; [easy|]. specialize (rising j).
    assert (E : state j = advance m (e j - previous e j) (previous state j)) by now destruct j.
    rewrite filter_seq_cons, stretch_cons. cbn [leftmost_of]. revert E; unfold advance.
    compare_all; intro; cbn [map]; try apply (f_equal (cons _)); apply IH; simpl; lia.
  Qed.
End Automaton.

Lemma leftmost_of_all m keep n from last :
  (forall i, from <= i -> keep i = true -> last + m <= S i) ->
  (forall i j, i < j -> keep i = true -> keep j = true -> i + m <= j) ->
  leftmost_of m last (map S (filter keep (seq from n))) = map S (filter keep (seq from n)).
Proof.
  intros Hfirst Hapart. revert from last Hfirst; induction n as [|n IH]; intros; [easy|].
  rewrite filter_seq_cons. destruct (keep from) eqn:E; [|apply IH; intros; apply Hfirst; easy || lia].
  cbn [map leftmost_of]. rewrite (proj2 (Nat.leb_le _ _)) by auto. f_equal.
  apply IH; intros i ? ?. now apply le_n_S, Hapart.
Qed.

Section NoOverlap.
  Context {A : Type} (equal : A -> A -> bool) (x : nat -> A).
  Hypothesis equal_euclidean : euclidean equal.

  Definition overlaps_itself pattern :=
    existsb (fun k => starts_with equal (skipn k pattern) pattern) (seq 1 (length pattern - 1)).

  Lemma starts_with_skipn k ps xs : starts_with equal ps xs = true -> starts_with equal (skipn k ps) (skipn k xs) = true.
  Proof. revert ps xs; induction k; intros [|p ps] [|y xs]; try easy. intros []%andb_prop; simpl; auto. Qed.

  Lemma both_start ps qs i a b : length qs <= length ps ->
    starts_with equal ps (stretch x i a) = true -> starts_with equal qs (stretch x i b) = true -> starts_with equal qs ps = true.
  Proof.
    revert ps i a b; induction qs as [|q qs IH]; intros [|p ps] i [|a] [|b]; try easy.
    rewrite !stretch_cons; simpl. rewrite !andb_true_iff. intros ?%le_S_n [] []; eauto.
  Qed.

  Lemma skipn_stretch k start size : skipn k (stretch x start size) = stretch x (start + k) (size - k).
  Proof.
    revert start size; induction k; intros start [|size]; try easy; [now rewrite Nat.add_0_r|].
    rewrite Nat.add_succ_r. apply (IHk (S start)).
  Qed.

  Theorem without_overlap_all_are_taken pattern n : overlaps_itself pattern = false ->
    leftmost_of (length pattern) 0 (occurrences equal pattern x n) = occurrences equal pattern x n.
  Proof.
    intro Hno. apply leftmost_of_all; unfold ends_on; [now intros i _ [?%Nat.leb_le _]%andb_prop|].
    intros i j ? [?%Nat.leb_le Hi]%andb_prop [_ Hj]%andb_prop. apply Nat.nlt_ge; intro.
    apply not_true_iff_false in Hno. apply Hno, existsb_exists. exists (j - i). split; [apply in_seq; lia|].
    apply (starts_with_skipn (j - i)) in Hi. rewrite skipn_stretch in Hi.
    replace (S i - length pattern + (j - i)) with (S j - length pattern) in Hi by lia.
    eapply both_start; [rewrite skipn_length; lia | eassumption..].
  Qed.
End NoOverlap.
