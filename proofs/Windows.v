(* A window's fold is made of folds that its neighbours use too. This is fuse/windows.go. *)
From Rangefuse Require Export Scan.

Section Windows.
  Context {A : Type} (op : operator A) (xs : list A).

  Definition window start width := reduce1 op (view xs (start, width)).

  Lemma firstn_add a b (ys : list A) : firstn (a + b) ys = firstn a ys ++ firstn b (skipn a ys).
  Proof.
    revert ys; induction a as [|a IH]; intros [|y ys]; simpl; rewrite ?firstn_nil, ?IH; reflexivity.
  Qed.

  (* So generated code may double windows, and add up the powers of two in a width. *)
  Theorem windows_join start a b : window start (a + b) = maybe op (window start a) (window (start + a) b).
  Proof. unfold window, view. now rewrite firstn_add, reduce1_app, skipn_skipn. Qed.

  (* Van Herk's method: in blocks of the width, a window is a suffix of one and a prefix of the next. *)
  Theorem windows_come_from_blocks block phase width : phase <= width ->
    window (block * width + phase) width =
    maybe op (window (block * width + phase) (width - phase)) (window (S block * width) phase).
  Proof.
    intro inside. replace (S block * width) with (block * width + phase + (width - phase)) by lia.
    rewrite <- windows_join. f_equal. lia.
  Qed.
End Windows.

Lemma slide_views {A} width (xs : list A) : 0 < width ->
  slide width xs = map (fun i => view xs (i, width)) (seq 0 (length xs - (width - 1))).
Proof.
  intro. induction xs as [|x xs IH]; [easy|]. cbn [slide length]. compare_all.
  - now replace (_ - _) with 0 by lia.
  - rewrite Nat.sub_succ_l by lia. cbn [seq map]. now rewrite <- seq_shift, map_map, IH.
Qed.

(* On a CPU a tile reads width - 1 elements past its end, and then needs no carry. *)
Theorem tiles_find_their_windows {A} width (xs : list A) first lanes : 0 < width ->
  slide width (view xs (first, lanes + (width - 1))) = view (slide width xs) (first, lanes).
Proof.
  intro. rewrite !slide_views by easy. apply nth_error_ext; intro i. unfold view.
  rewrite nth_error_firstn, nth_error_skipn, !nth_error_map, !nth_error_seq, firstn_length, skipn_length.
  compare_all; try easy. simpl. f_equal. rewrite skipn_firstn_comm, firstn_firstn, skipn_skipn. f_equal; lia.
Qed.

(* Two shorter windows may overlap, if the fold of what they share can be taken twice. *)
Theorem windows_may_overlap {A} (op : A -> A -> A) (first shared last : A) :
  (forall x y z, op (op x y) z = op x (op y z)) -> (forall x, op x x = x) ->
  op (op first shared) (op shared last) = op (op first shared) last.
Proof. intros associative idempotent. now rewrite !associative, <- (associative shared shared), idempotent. Qed.
