(* Writes to different places can happen in any order. *)
From Rangefuse Require Export Scan.

Section Scatter.
  Context {A : Type}.
  Implicit Types (xs dst : list A) (writes : list (nat * A)).

  Fixpoint write i x dst :=
    match dst, i with
    | [], _ => []
    | _ :: rest, 0 => x :: rest
    | y :: rest, S i => y :: write i x rest
    end.

  Definition scatter writes dst := fold_left (fun dst '(i, x) => write i x dst) writes dst.

  (* [ranked from xs] numbers the elements, which is a scan that counts. *)
  Definition ranked : nat -> list A -> list (nat * A) := prefixes Count (fun _ => 1).

  Lemma ranked_cons from x xs : ranked from (x :: xs) = (from, x) :: ranked (S from) xs.
  Proof. unfold ranked; simpl. now rewrite Nat.add_1_r. Qed.

  Lemma ranked_app from xs ys : ranked from (xs ++ ys) = ranked from xs ++ ranked (from + length xs) ys.
  Proof.
    revert from; induction xs; intro; cbn [app length]; [now rewrite Nat.add_0_r|].
    now rewrite !ranked_cons, IHxs, Nat.add_succ_r.
  Qed.

  Lemma ranked_ranks from xs : map fst (ranked from xs) = seq from (length xs).
  Proof. revert from; induction xs; intro; [easy|]. rewrite ranked_cons. simpl; congruence. Qed.

  Lemma ranked_seq (x : nat -> A) from n : ranked from (map x (seq from n)) = map (fun i => (i, x i)) (seq from n).
  Proof. revert from; induction n; intro; [easy|]. cbn [seq map]. now rewrite ranked_cons, IHn. Qed.

  Lemma write_after xs x y dst : write (length xs) x (xs ++ y :: dst) = xs ++ x :: dst.
  Proof. induction xs; simpl; congruence. Qed.

  Lemma writes_commute i j x y dst : i <> j -> write i x (write j y dst) = write j y (write i x dst).
  Proof. revert i j; induction dst; intros [|i] [|j] ?; simpl; try easy. f_equal; auto. Qed.

  Lemma scatter_any_order writes writes' : Permutation writes writes' -> NoDup (map fst writes) ->
    forall dst, scatter writes dst = scatter writes' dst.
  Proof.
    induction 1 as [|[i x]|[i x] [j y]|? ? ? P IH _ IH']; simpl; intros Hdistinct dst; [easy|..].
    - inversion Hdistinct; auto.
    - inversion_clear Hdistinct as [|? ? Hnew]. rewrite writes_commute; simpl in Hnew; auto.
    - rewrite IH, IH'; eauto using Permutation_NoDup, Permutation_map.
  Qed.

  Lemma scatter_skips writes y dst :
    scatter (map (fun '(i, x) => (S i, x)) writes) (y :: dst) = y :: scatter writes dst.
  Proof. revert dst; induction writes as [|[]]; intro; simpl; auto. Qed.

  Lemma ranked_succ from xs : ranked (S from) xs = map (fun '(i, x) => (S i, x)) (ranked from xs).
  Proof. symmetry; apply (prefixes_join Count _ 1). Qed.

  (* Storing each element at its rank fills the front of dst, and leaves the rest alone. *)
  Theorem store_at_ranks xs writes dst :
    Permutation (ranked 0 xs) writes -> length xs <= length dst ->
    scatter writes dst = xs ++ skipn (length xs) dst.
  Proof.
    intros P. rewrite <- (scatter_any_order _ _ P) by (rewrite ranked_ranks; apply seq_NoDup). clear P.
    revert dst; induction xs as [|x xs IH]; intros [|y dst] H; try easy.
    rewrite ranked_cons, ranked_succ. simpl in *. rewrite scatter_skips, IH; [easy | lia].
  Qed.
End Scatter.
