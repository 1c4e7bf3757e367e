(* Tiles that are whole rows need nothing from each other. This is fuse/rows.go. *)
From Rangefuse Require Export Views.

Lemma chunk_from_app {A} n (open xs ys : list A) rows : length open < n -> length open + length xs = rows * n ->
  chunk_from n open (xs ++ ys) = chunk_from n open xs ++ chunk n ys.
Proof.
  revert open rows; induction xs as [|x xs IH]; simpl; intros open rows Hopen Hwhole.
  - destruct open; [easy|]. destruct rows; simpl in *; lia.
  - destruct (Nat.eqb_spec (length open) (n - 1)); simpl.
    + rewrite (IH [] (rows - 1)); simpl; easy || nia.
    + apply (IH _ rows); rewrite snoc_length; lia.
Qed.

(* [f] is any work on a row, such as to give each element the row's fold. Only the last tile may end in part of one. *)
Theorem rows_need_no_carry {A B} (f : list A -> list B) width tiles last : 0 < width ->
  Forall (fun tile => Nat.divide width (length tile)) tiles ->
  flat_map (fun tile => flat_map f (chunk width tile)) (tiles ++ [last]) = flat_map f (chunk width (concat tiles ++ last)).
Proof.
  induction 2 as [|tile tiles [rows Hwhole] _ IH]; simpl; [apply app_nil_r|].
  rewrite <- app_assoc, IH. unfold chunk at 3. now rewrite (chunk_from_app _ _ _ _ rows), flat_map_app.
Qed.
