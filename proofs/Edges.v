(* A cut finds edges, and each group lives in the lane of the edge that closes
   it. This is cutAt in adaptors/cut.go. The elements are x 0, x 1, ... x (n-1),
   and lane n is the closing lane, on which x is arbitrary. *)
From Rangefuse Require Export Views.

Definition stretch {A} (x : nat -> A) start size := map x (seq start size).

Lemma stretch_length {A} (x : nat -> A) start size : length (stretch x start size) = size.
Proof. unfold stretch. now rewrite map_length, seq_length. Qed.

Lemma stretch_cons {A} (x : nat -> A) start size : stretch x start (S size) = x start :: stretch x (S start) size.
Proof. easy. Qed.

Lemma stretch_snoc {A} (x : nat -> A) start size :
  stretch x start size ++ [x (start + size)] = stretch x start (S size).
Proof. unfold stretch. now rewrite seq_S, map_app. Qed.

Lemma stretch_extend {A} (x : nat -> A) start i : start <= i ->
  stretch x start (i - start) ++ [x i] = stretch x start (S i - start).
Proof. intro. rewrite Nat.sub_succ_l, <- stretch_snoc by easy. do 3 f_equal; lia. Qed.

Lemma stretch_ext {A} (x y : nat -> A) start size :
  (forall i, start <= i < start + size -> x i = y i) -> stretch x start size = stretch y start size.
Proof. intro H. apply map_ext_in; intros i ?%in_seq; auto. Qed.

Lemma stretch_shift {A} (x : nat -> A) offset start size :
  stretch x (offset + start) size = stretch (fun i => x (offset + i)) start size.
Proof. revert start; induction size; intro; [easy|]. now rewrite !stretch_cons, <- IHsize, Nat.add_succ_r. Qed.

Lemma stretch_ends {A} (x : nat -> A) start size : 0 < size ->
  hd_error (stretch x start size) = Some (x start) /\ hd_error (rev (stretch x start size)) = Some (x (start + size - 1)).
Proof. destruct size; [easy|]. split; [easy|]. rewrite <- stretch_snoc, rev_unit. simpl; do 2 f_equal; lia. Qed.

Lemma view_stretch {A} (x : nat -> A) n start size : start + size <= n ->
  view (stretch x 0 n) (start, size) = stretch x start size.
Proof.
  intro; apply nth_error_ext; intro i. unfold view, stretch.
  rewrite nth_error_firstn, nth_error_skipn, !nth_error_map, !nth_error_seq. now compare_all.
Qed.

(* The groups that edges close. The next starts [skip] lanes after an edge: 1 if that is a delimiter. *)
Fixpoint closed_by {A} (x : nat -> A) skip start edges :=
  match edges with
  | [] => []
  | edge :: later => stretch x start (edge - start) :: closed_by x skip (edge + skip) later
  end.

(* So a lane needs only the edge before its own. *)
Definition start_of skip first edges j := match j with 0 => first | S before => nth before edges 0 + skip end.

Lemma closed_by_lanes {A} (x : nat -> A) skip first edges :
  closed_by x skip first edges
  = map (fun j => let start := start_of skip first edges j in stretch x start (nth j edges 0 - start)) (seq 0 (length edges)).
Proof.
  revert first; induction edges as [|edge later IH]; intro; simpl; f_equal.
  rewrite IH, <- seq_shift, map_map. apply map_ext. now intros [|j].
Qed.

(* Each edge is the first from the lane after the one before. *)
Lemma next_edge edge from n j : let edges := filter edge (seq from n) in j < length edges ->
  start_of 1 from edges j <= nth j edges 0 < from + n /\ edge (nth j edges 0) = true /\
  forall i, start_of 1 from edges j <= i < nth j edges 0 -> edge i = false.
Proof.
  revert from j; induction n as [|n IH]; intros from j; simpl; [easy|]. destruct (edge from) eqn:E.
  - destruct j as [|j]; simpl; [intuition lia|]. intros H%Nat.succ_lt_mono%IH.
    destruct j; simpl in *; rewrite ?(Nat.add_1_r from); intuition lia.
  - intros (? & ? & H)%IH. destruct j; simpl in *; (split; [lia | split; [easy|]]); [|easy].
    intros i ?. destruct (Nat.eq_dec i from) as [->|]; [easy | apply H; lia].
Qed.

Section Cuts.
  Context {A : Type} (x : nat -> A) (n : nat) (edge : nat -> bool).

  Theorem edges_are_chunk_by together : edge n = true ->
    (forall i, S i < n -> edge (S i) = negb (together (x i) (x (S i)))) ->
    closed_by x 0 0 (filter edge (seq 1 n)) = chunk_by together (stretch x 0 n).
  Proof.
    intros Hend Hedge. destruct n as [|m] eqn:E; [easy|].
    enough (H : forall rest i start, i + rest = m -> start <= i ->
      closed_by x 0 start (filter edge (seq (S i) (S rest)))
      = chunk_by_from together (stretch x start (S i - start)) (x i) (stretch x (S i) rest)) by now apply H.
    induction rest as [|rest IH]; intros i start Hm Hstart.
    - replace m with i in * by lia. cbn [seq filter]. now rewrite Hend.
    - rewrite filter_seq_cons, stretch_cons. cbn [chunk_by_from]. rewrite Hedge by lia.
      destruct (together _ _); cbn [negb closed_by]; rewrite IH by lia.
      + now rewrite <- (stretch_extend _ _ (S i)) by lia.
      + now rewrite Nat.add_0_r, (Nat.sub_succ_l (S i) (S i)), Nat.sub_diag.
  Qed.

  Theorem edges_are_split is_delimiter : edge n = negb (n =? 0) ->
    (forall i, i < n -> edge i = is_delimiter (x i)) ->
    closed_by x 1 0 (filter edge (seq 0 (S n))) = split_func is_delimiter (stretch x 0 n).
  Proof.
    intros Hend Hedge. destruct n as [|m] eqn:E; [simpl; now rewrite Hend|].
    enough (H : forall rest i start, i + rest = S m -> start <= i ->
      closed_by x 1 start (filter edge (seq i (S rest)))
      = split_func_from is_delimiter (stretch x start (i - start)) (stretch x i rest)) by now apply H.
    induction rest as [|rest IH]; intros i start Hm Hstart.
    - replace i with (S m) by lia. cbn [seq filter]. now rewrite Hend.
    - rewrite filter_seq_cons, stretch_cons. cbn [split_func_from]. rewrite Hedge by lia.
      destruct (is_delimiter _); cbn [closed_by]; rewrite IH by lia.
      + now rewrite Nat.add_1_r, Nat.sub_diag.
      + now rewrite <- stretch_extend.
  Qed.
End Cuts.
