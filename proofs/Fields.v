(* A field of a CSV record, found without the others. This is csvPieces.after in
   adaptors/csv_scan.go. A mark is whether it is a comma, and its position. *)
From Coq Require Import Arith Lia List.
Import ListNotations.

Definition commas (record : list (bool * nat)) := map snd (filter fst record).

(* What each mark of a record adds to the running sum, after so many commas. *)
Fixpoint terms k seen (record : list (bool * nat)) :=
  match record with
  | [] => []
  | (true, position) :: rest => (if S seen =? k then S position else 0) :: terms k (S seen) rest
  | (false, _) :: rest => 0 :: terms k seen rest
  end.

Definition running_sum k records := list_sum (flat_map (terms k 0) records).

Lemma later_commas_add_nothing k record : forall seen, k <= seen -> list_sum (terms k seen record) = 0.
Proof.
  induction record as [|[[] position] rest IH]; intros seen H; cbn [terms list_sum fold_right]; [easy| |now apply IH].
  destruct (Nat.eqb_spec (S seen) k); [lia|]. apply IH; lia.
Qed.

Lemma one_comma_adds record : forall seen k, list_sum (terms (S (seen + k)) seen record) = nth k (map S (commas record)) 0.
Proof.
  induction record as [|[[] position] rest IH]; intros seen k; [now destruct k| |apply IH].
  destruct k; simpl.
  - rewrite Nat.add_0_r, Nat.eqb_refl, later_commas_add_nothing; lia.
  - destruct (Nat.eqb_spec seen (seen + S k)); [lia|]. rewrite Nat.add_succ_r. apply (IH (S seen)).
Qed.

(* The sum grows over a record by where its field k + 1 starts, whatever came before. *)
Theorem fields_follow_from_sums k earlier record :
  running_sum (S k) (earlier ++ [record]) - running_sum (S k) earlier = nth k (map S (commas record)) 0.
Proof.
  unfold running_sum. rewrite flat_map_app, list_sum_app. cbn [flat_map].
  rewrite app_nil_r, <- (one_comma_adds record 0 k). simpl; lia.
Qed.
