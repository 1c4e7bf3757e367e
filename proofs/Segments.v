(* One scan folds all groups at once, by starting again at the head of each. *)
From Rangefuse Require Export Edges Scan.

Section Segments.
  Context {A : Type} (op : operator A) (x : nat -> A) (head : nat -> bool).

  (* The fold from the latest head up to lane i. *)
  Fixpoint running i := match i with 0 => x 0 | S before => if head i then x i else op (running before) (x i) end.

  (* A group starts at a head, and has no other. *)
  Definition segment start size :=
    (start = 0 \/ head start = true) /\ forall i, start < i < start + size -> head i = false.

  Theorem segmented_scan_folds_groups start size : 0 < size -> segment start size ->
    Some (running (start + size - 1)) = reduce1 op (stretch x start size).
  Proof.
    induction 1 as [|size ? IH]; intros [Hstart Hinside].
    - rewrite Nat.add_sub. destruct start; simpl; [easy|]. now destruct Hstart as [| ->].
    - rewrite <- stretch_snoc, reduce1_snoc, <- IH by (split; [easy | intros; apply Hinside; lia]).
      replace (start + S size - 1) with (S (start + size - 1)) by lia. cbn [running maybe].
      rewrite Hinside by lia. do 3 f_equal; lia.
  Qed.

  (* It is an ordinary scan by the segmented operator, so it can be tiled. *)
  Definition Segments := Maybe {| operator_associative := segmented_associative op (operator_associative _ op) |}.

  Lemma summary_running i :
    option_map snd (summary Segments Some (stretch (fun i => (head i, x i)) 0 (S i))) = Some (running i).
  Proof.
    induction i as [|i IH]; [easy|]. rewrite <- stretch_snoc, summary_snoc.
    destruct (summary _ _ _) as [before|]; [|easy]. injection IH as IH. cbn [running]; rewrite <- IH.
    simpl; unfold segmented; simpl. now destruct (head _).
  Qed.
End Segments.

Lemma reduce1_leftmost {A} (xs : list A) : reduce1 (leftmost A) xs = hd_error xs.
Proof. destruct xs as [|x xs]; simpl; f_equal. now induction xs. Qed.

(* The lane that closes a group has its first element in a scan that keeps the
   left operand, and its last in the lane before. See mapEnds in fuse/views.go. *)
Theorem ends_can_be_carried {A} (x : nat -> A) head start size : 0 < size -> segment head start size ->
  let before := start + size - 1 in
  hd_error (stretch x start size) = Some (running (leftmost A) x head before) /\
  hd_error (rev (stretch x start size)) = Some (x before).
Proof.
  intros; split; [now rewrite <- reduce1_leftmost, <- (segmented_scan_folds_groups _ x head)|].
  now apply stretch_ends.
Qed.
