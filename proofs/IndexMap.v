(* An adaptor whose shape is known a priori is arithmetic on positions, and a
   chain of them is the composition. See adaptors/slice.go and reindex.go. *)
From Rangefuse Require Export Slice.

(* Of n elements it makes [lanes n], of which lane i reads element [source n i]. *)
Record index_map := { lanes : nat -> nat; source : nat -> nat -> nat }.

Definition implements {A} m (adaptor : list A -> list A) := forall xs,
  length (adaptor xs) = lanes m (length xs) /\
  forall i, i < lanes m (length xs) -> nth_error (adaptor xs) i = nth_error xs (source m (length xs) i).

Definition slice_map s := {| lanes := len s; source _ := position s |}.
Definition reverse_map := {| lanes n := n; source n i := n - 1 - i |}.
Definition cycle_map times := {| lanes n := times * n; source n i := i mod n |}.
Definition replicate_map times := {| lanes n := n * times; source _ i := i / times |}.
Definition identity_map := {| lanes n := n; source _ i := i |}.
Definition compose f g :=
  {| lanes n := lanes g (lanes f n); source n i := source f n (source g (lanes f n) i) |}.

Section Adaptors.
  Context {A : Type}.

  Lemma slice_is_index_map s : implements (slice_map s) (@sliced A s).
  Proof.
    intro xs; split; [apply sliced_length|]. intros i Hi%lt_len.
    rewrite nth_error_sliced. now destruct Hi as [_ ->].
  Qed.

  Theorem stride_is_index_map k : 0 < k -> implements (slice_map (stride_slice k)) (@stride A k).
  Proof. intros H xs. rewrite <- sliced_stride by easy. apply slice_is_index_map. Qed.

  Theorem take_is_index_map n : implements (slice_map (take_slice n)) (@firstn A n).
  Proof. intro. rewrite <- sliced_take. apply slice_is_index_map. Qed.

  Theorem drop_is_index_map n : implements (slice_map (drop_slice n)) (@skipn A n).
  Proof. intro. rewrite <- sliced_drop. apply slice_is_index_map. Qed.

  Theorem reverse_is_index_map : implements reverse_map (@rev A).
  Proof.
    intro xs; split; [apply rev_length|]. simpl; intros i Hi. destruct xs as [|x xs]; [easy|].
    rewrite !nth_error_nth' with (d := x), rev_nth by (rewrite ?rev_length; lia). do 2 f_equal; lia.
  Qed.

  Theorem cycle_is_index_map times : implements (cycle_map times) (@cycle A times).
  Proof.
    intro xs; unfold cycle; induction times as [|times [IHlen IH]]; [easy|]. simpl in *.
    split; [rewrite app_length; lia|]. intros i Hi. destruct (Nat.lt_ge_cases i (length xs)).
    - now rewrite nth_error_app1, Nat.mod_small.
    - rewrite nth_error_app2, IH, <- (Nat.mod_add _ 1) by nia. do 2 f_equal; lia.
  Qed.

  Theorem replicate_is_index_map times : implements (replicate_map times) (@replicate A times).
  Proof.
    intro xs; induction xs as [|x xs [IHlen IH]]; [easy|]. simpl in *.
    split; [rewrite app_length, repeat_length; lia|]. intros i Hi. destruct (Nat.lt_ge_cases i times).
    - now rewrite nth_error_app1, nth_error_repeat, Nat.div_small by now rewrite ?repeat_length.
    - rewrite nth_error_app2; rewrite repeat_length; [|easy].
      replace i with (1 * times + (i - times)) at 2 by lia. rewrite IH, Nat.div_add_l by nia. easy.
  Qed.

  Lemma source_in_range m (f : list A -> list A) (xs : list A) i :
    implements m f -> i < lanes m (length xs) -> source m (length xs) i < length xs.
  Proof.
    intros H Hi. destruct (H xs) as [Hlen Hat].
    apply nth_error_Some. rewrite <- Hat by easy. apply nth_error_Some; lia.
  Qed.

  Theorem index_maps_compose m m' (f f' : list A -> list A) :
    implements m f -> implements m' f' -> implements (compose m m') (fun xs => f' (f xs)).
  Proof.
    intros H H' xs. destruct (H xs) as [Hlen Hat], (H' (f xs)) as [Hlen' Hat']. simpl.
    rewrite <- Hlen in *. split; [easy|]. intros i Hi.
    rewrite Hat' by easy. apply Hat. now apply source_in_range with f'.
  Qed.

  (* Each tile reads the source for itself, in range, and together they have the chain's result. *)
  Theorem chain_is_one_index_map maps adaptors (xs : list A) tiles :
    Forall2 implements maps adaptors ->
    let m := fold_right compose identity_map maps in
    concat tiles = seq 0 (lanes m (length xs)) ->
    concat (map (map (fun i => nth_error xs (source m (length xs) i))) tiles)
    = map Some (fold_left (fun ys adaptor => adaptor ys) adaptors xs).
  Proof.
    intros Hall m Htiles.
    assert (H : implements m (fold_left (fun ys adaptor => adaptor ys) adaptors)).
    { clear Htiles; subst m; induction Hall as [|m f ? ? Hm _ IH]; [easy | exact (index_maps_compose _ _ _ _ Hm IH)]. }
    destruct (H xs) as [Hlen Hat]. rewrite <- concat_map, Htiles, <- map_nth_error_seq, Hlen.
    apply map_ext_in; intros i Hi%in_seq. now rewrite Hat.
  Qed.
End Adaptors.
