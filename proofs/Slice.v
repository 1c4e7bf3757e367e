(* Any chain of stride, take and drop is one slice: positions start + i*step.
   This is distribute/slice.go. *)
From Rangefuse Require Export Views.

(* A slice passes over [gap] positions after each that it keeps, so no step is 0. *)
Record slice := { start : nat; gap : nat; count : option nat (* None is Unlimited *) }.
Definition step s := S (gap s).

Definition stride_slice k := {| start := 0; gap := k - 1; count := None |}.
Definition take_slice n := {| start := 0; gap := 0; count := Some n |}.
Definition drop_slice n := {| start := n; gap := 0; count := None |}.

Definition sliced {A} s (xs : list A) :=
  let all := stride (step s) (skipn (start s) xs) in
  match count s with Some n => firstn n all | None => all end.

Definition position s i := start s + i * step s.
Definition allows s i := match count s with Some n => i <? n | None => true end.

(* Slice.Len *)
Definition len s n :=
  if n <=? start s then 0 else
  let all := (n - start s - 1) / step s + 1 in
  match count s with Some most => min most all | None => all end.

(* Slice.Then *)
Definition and_then s t :=
  {| start := position s (start t); gap := step t * step s - 1;
     count := match count s with Some n => Some (len t n) | None => count t end |}.

(* Slice.Within *)
Definition within s n :=
  let unlimited := {| start := start s; gap := gap s; count := None |} in
  if len s n =? 0 then take_slice 0
  else if (len s n =? 1) && (0 <? gap s) then {| start := start s; gap := 0; count := Some 1 |}
  else if len s n =? len unlimited n then unlimited
  else s.

Lemma step_positive s : 0 < step s.
Proof. apply Nat.lt_0_succ. Qed.

Lemma nth_error_stride {A} k (xs : list A) skip i : 0 < k ->
  nth_error (stride_from k skip xs) i = nth_error xs (skip + i * k).
Proof.
  intro; revert skip i; induction xs as [|x xs IH]; intros skip i; [simpl; now rewrite !nth_error_nil|].
  destruct skip; [destruct i; [easy|] | apply IH].
  replace (0 + S i * k) with (S (k - 1 + i * k)) by lia. apply IH.
Qed.

Lemma stride_one {A} (xs : list A) : stride 1 xs = xs.
Proof. unfold stride; induction xs; simpl; congruence. Qed.

Lemma sliced_stride {A} k (xs : list A) : 0 < k -> sliced (stride_slice k) xs = stride k xs.
Proof. intro; unfold sliced, step; simpl. f_equal; lia. Qed.

Lemma sliced_take {A} n (xs : list A) : sliced (take_slice n) xs = firstn n xs.
Proof. apply (f_equal (firstn n)), stride_one. Qed.

Lemma sliced_drop {A} n (xs : list A) : sliced (drop_slice n) xs = skipn n xs.
Proof. apply stride_one. Qed.

Lemma lt_len s n i : i < len s n <-> position s i < n /\ allows s i = true.
Proof.
  unfold len, position, allows. pose proof (step_positive s).
  destruct (divide (n - start s - 1) (step s)); [easy|].
  destruct (count s); compare_all; intuition (easy || nia).
Qed.

Lemma len_monotone s n m : n <= m -> len s n <= len s m.
Proof. intro. apply Nat.nlt_ge; intros []%lt_len. apply (Nat.lt_irrefl (len s m)), lt_len. intuition lia. Qed.

Lemma nth_error_sliced {A} s (xs : list A) i :
  nth_error (sliced s xs) i = if allows s i then nth_error xs (position s i) else None.
Proof.
  unfold sliced, allows, stride.
  destruct (count s); now rewrite ?nth_error_firstn, nth_error_stride, nth_error_skipn by apply step_positive.
Qed.

Lemma sliced_length {A} s (xs : list A) : length (sliced s xs) = len s (length xs).
Proof.
  apply eq_by_lt; intro i. rewrite lt_len, <- !nth_error_Some, nth_error_sliced.
  destruct (allows s i); intuition discriminate.
Qed.

Lemma sliced_map {A B} (f : A -> B) s xs : sliced s (map f xs) = map f (sliced s xs).
Proof.
  apply nth_error_ext; intro i. rewrite nth_error_map, !nth_error_sliced, nth_error_map.
  now destruct (allows s i).
Qed.

Lemma sliced_seq s n : sliced s (seq 0 n) = map (position s) (seq 0 (len s n)).
Proof.
  apply nth_error_ext; intro i. rewrite nth_error_sliced, nth_error_map, !nth_error_seq.
  generalize (lt_len s n i). destruct (allows s i); compare_all; intuition (easy || lia).
Qed.

Theorem slices_compose {A} s t (xs : list A) : sliced (and_then s t) xs = sliced t (sliced s xs).
Proof.
  apply nth_error_ext; intro i. rewrite !nth_error_sliced.
  replace (position (and_then s t) i) with (position s (position t i))
    by (unfold and_then, position, step; simpl; rewrite Nat.sub_0_r; lia).
  unfold allows at 1 3; simpl. destruct (count s) as [n|]; [|easy].
  generalize (lt_len t n i). destruct (allows t i); compare_all; intuition (easy || lia).
Qed.

(* Two slices that agree on n positions agree on any fewer. *)
Lemma sliced_ext {A} s t n (xs : list A) : length xs <= n ->
  len s n = len t n -> (forall i, i < len s n -> position s i = position t i) ->
  sliced s xs = sliced t xs.
Proof.
  intros Hn Hlen Hsame; apply nth_error_ext; intro i.
  destruct (Nat.lt_ge_cases i (len s n)) as [Hi|Hi].
  - rewrite !nth_error_sliced, Hsame by easy.
    destruct (proj1 (lt_len s n i) Hi) as [_ ->]. rewrite Hlen in Hi.
    now destruct (proj1 (lt_len t n i) Hi) as [_ ->].
  - pose proof (len_monotone s _ _ Hn). pose proof (len_monotone t _ _ Hn).
    rewrite !(proj2 (nth_error_None _ _)); rewrite ?sliced_length; easy || lia.
Qed.

Theorem within_changes_nothing {A} s n (xs : list A) : length xs <= n -> sliced (within s n) xs = sliced s xs.
Proof.
  intro. symmetry; apply sliced_ext with n; [easy|..]; unfold within.
  - pose proof (lt_len s n 0) as Hfirst; unfold position in Hfirst.
    compare_all; simpl; try easy; unfold len at 2; cbn [start count take_slice]; compare_all.
  - intro i. compare_all; try easy; unfold position; simpl; nia.
Qed.
