(* What crosses from lane to lane is a monoid. These are those of
   gpu/internal/emit/cuda/monoids.cuh. *)
From Rangefuse Require Export Lists.

Definition associative {A} (op : A -> A -> A) := forall a b c, op (op a b) c = op a (op b c).

(* All that is asked of a user's operator: it needs no identity, and needn't commute. *)
Record operator A := { apply :> A -> A -> A; operator_associative : associative apply }.

Record monoid := {
  carrier :> Type;
  zero : carrier;
  join : carrier -> carrier -> carrier;
  join_associative : associative join;
  join_zero_l : forall a, join zero a = a;
  join_zero_r : forall a, join a zero = a }.
Arguments zero {_}.
Arguments join {_}.

Definition Count : monoid.
Proof. refine {| zero := 0; join := Nat.add |}; abstract (repeat intro; lia). Defined.

(* Maybe lends an identity to an operator, which so sees only real operands. *)
Definition maybe {A} (op : A -> A -> A) a b :=
  match a, b with
  | Some a, Some b => Some (op a b)
  | _, None => a
  | None, _ => b
  end.

Lemma maybe_associative {A} (op : operator A) : associative (maybe op).
Proof. intros [a|] [b|] [c|]; simpl; now rewrite ?operator_associative. Qed.

Definition Maybe {A} (op : operator A) : monoid.
Proof.
  refine {| zero := None; join := maybe op; join_associative := maybe_associative op |}; now intros [].
Defined.

Definition leftmost A := {| apply (a _ : A) := a; operator_associative _ _ _ := eq_refl |}.
Definition rightmost A := {| apply (_ b : A) := b; operator_associative _ _ _ := eq_refl |}.
Definition Last A := Maybe (rightmost A).

(* A segment is whether a fold restarts in it, and the fold since it last did. *)
Definition segmented {A} (op : A -> A -> A) (a b : bool * A) :=
  if fst b then b else (fst a, op (snd a) (snd b)).

Theorem segmented_associative {A} (op : A -> A -> A) : associative op -> associative (segmented op).
Proof. intros H [? ?] [[] ?] [[] ?]; cbv; now rewrite ?H. Qed.
