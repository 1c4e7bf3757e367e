(* Facts about lists and remainders that the standard library lacks. *)
From Coq Require Export Arith Bool Lia List Permutation.
Export ListNotations.

Lemma nth_error_ext {A} (xs ys : list A) :
  (forall i, nth_error xs i = nth_error ys i) -> xs = ys.
Proof.
  revert ys; induction xs as [|x xs IH]; intros [|y ys] H; try easy; try discriminate (H 0).
  f_equal; [now injection (H 0) | apply IH, (fun i => H (S i))].
Qed.

Lemma nth_error_nil {A} i : nth_error (@nil A) i = None.
Proof. now destruct i. Qed.

Lemma nth_error_skipn {A} n (xs : list A) i : nth_error (skipn n xs) i = nth_error xs (n + i).
Proof. revert xs; induction n; intros [|x xs]; simpl; auto using nth_error_nil. Qed.

Lemma nth_error_firstn {A} n (xs : list A) i :
  nth_error (firstn n xs) i = if i <? n then nth_error xs i else None.
Proof.
  revert xs i; induction n as [|n IH]; intros [|x xs] [|i]; try easy; simpl.
  - now destruct (_ <? _).
  - apply IH.
Qed.

Lemma nth_error_seq from n i : nth_error (seq from n) i = if i <? n then Some (from + i) else None.
Proof.
  revert from i; induction n as [|n IH]; intros from [|i]; try easy; simpl.
  - now rewrite Nat.add_0_r.
  - now rewrite IH, Nat.add_succ_r.
Qed.

Lemma map_nth_error_seq {A} (xs : list A) : map (nth_error xs) (seq 0 (length xs)) = map Some xs.
Proof. induction xs; simpl; [easy|]. now rewrite <- seq_shift, map_map, <- IHxs. Qed.

Lemma map_nth_seq {A} (xs : list A) d : map (fun i => nth i xs d) (seq 0 (length xs)) = xs.
Proof. induction xs; simpl; [easy|]. rewrite <- seq_shift, map_map. now f_equal. Qed.

Lemma nth_map_seq {A} (f : nat -> A) n i d : i < n -> nth i (map f (seq 0 n)) d = f i.
Proof. intro. now rewrite (nth_indep _ d (f 0)), map_nth, seq_nth by now rewrite ?map_length, ?seq_length. Qed.

Lemma map_Some_injective {A} (xs ys : list A) : map Some xs = map Some ys -> xs = ys.
Proof. revert ys; induction xs; intros [|y ys] [=]; f_equal; auto. Qed.

Lemma skipn_skipn {A} a b (xs : list A) : skipn a (skipn b xs) = skipn (b + a) xs.
Proof. apply nth_error_ext; intro. now rewrite !nth_error_skipn, Nat.add_assoc. Qed.

Lemma skipn_app_length {A} (xs ys : list A) : skipn (length xs) (xs ++ ys) = ys.
Proof. now induction xs. Qed.

Lemma firstn_app_length {A} (xs ys : list A) : firstn (length xs) (xs ++ ys) = xs.
Proof. induction xs; simpl; congruence. Qed.

Lemma snoc_length {A} (xs : list A) x : length (xs ++ [x]) = S (length xs).
Proof. rewrite app_length; simpl; lia. Qed.

Lemma filter_map {A B} (f : A -> B) keep xs :
  filter keep (map f xs) = map f (filter (fun x => keep (f x)) xs).
Proof. induction xs; simpl; [|destruct (keep _)]; simpl; congruence. Qed.

Lemma filter_seq_cons keep i n :
  filter keep (seq i (S n)) = if keep i then i :: filter keep (seq (S i) n) else filter keep (seq (S i) n).
Proof. easy. Qed.

Lemma filter_none {A} keep (xs : list A) : (forall x, In x xs -> keep x = false) -> filter keep xs = [].
Proof. induction xs; simpl; intro H; now rewrite ?H, ?IHxs by auto. Qed.

Lemma filter_length_le {A} keep (xs : list A) : length (filter keep xs) <= length xs.
Proof. induction xs; simpl; [|destruct (keep _)]; simpl; lia. Qed.

(* A number is known by those below it. *)
Lemma eq_by_lt a b : (forall i, i < a <-> i < b) -> a = b.
Proof. intro H. generalize (H a) (H b); lia. Qed.

Lemma divide a b : 0 < b -> a = b * (a / b) + a mod b /\ a mod b < b.
Proof. split; [apply Nat.div_mod | apply Nat.mod_upper_bound]; lia. Qed.

(* The numbers below n that pass a test are f 0, f 1, ... if f rises through just those. *)
Lemma filter_seq keep f n m :
  (forall j k, j < k < m -> f j < f k) ->
  (forall i, i < n /\ keep i = true <-> exists j, j < m /\ f j = i) ->
  filter keep (seq 0 n) = map f (seq 0 m).
Proof.
  revert m; induction n as [|n IH]; intros m Hrises H.
  { destruct m; [easy|]. destruct (proj2 (H (f m))); [eauto | easy]. }
  assert (Hf : forall j, j < m -> f j < S n /\ keep (f j) = true) by (intros; apply H; eauto).
  rewrite seq_S, filter_app; simpl. destruct (keep n) eqn:Hn.
  - destruct (proj1 (H n)) as (k & Hk & E); [auto|].
    replace m with (S k) in * by (generalize (Hrises k (S k)) (Hf (S k)); lia).
    rewrite seq_S, map_app; simpl; rewrite E, (IH k); [easy | intros; apply Hrises; lia|]. split.
    + intros []. destruct (proj1 (H i)) as (j & ? & ?); [auto|]. exists j. assert (j <> k) by (intros ->; lia). lia.
    + intros (j & ? & <-). split; [rewrite <- E; apply Hrises | apply Hf]; lia.
  - rewrite app_nil_r. apply IH; [easy|]. intro i. rewrite <- H.
    destruct (Nat.eq_dec i n); intuition (congruence || lia).
Qed.

Lemma succ_mod r n : 0 < n -> S r mod n = if r mod n =? n - 1 then 0 else S (r mod n).
Proof.
  intro H. pose proof (divide r n H). symmetry.
  destruct (Nat.eqb_spec (r mod n) (n - 1)).
  - apply Nat.mod_unique with (S (r / n)); lia.
  - apply Nat.mod_unique with (r / n); lia.
Qed.

(* Splits on every comparison of numbers in the goal, and drops the impossible cases. *)
Ltac compare_all :=
  repeat match goal with
  | |- context [?a <? ?b] => destruct (Nat.ltb_spec a b); try lia
  | |- context [?a <=? ?b] => destruct (Nat.leb_spec a b); try lia
  | |- context [?a =? ?b] => destruct (Nat.eqb_spec a b); try lia
  end.
