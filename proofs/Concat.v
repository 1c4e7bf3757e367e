(* The lines of several texts are those of one, in which each has been given the line end that it may lack. *)
From Coq Require Import List.
Import ListNotations.

Section Concat.
  Context {A : Type} (is_end : A -> bool) (lf : A) (lf_is_end : is_end lf = true).

  (* As in bufio.ScanLines, the last line isn't one if it is empty. *)
  Fixpoint lines_from (open text : list A) :=
    match text with
    | [] => match open with [] => [] | _ => [open] end
    | c :: rest => if is_end c then open :: lines_from [] rest else lines_from (open ++ [c]) rest
    end.
  Definition lines := lines_from [].

  Fixpoint ended (in_line : bool) (text : list A) :=
    match text with
    | [] => if in_line then [lf] else []
    | c :: rest => c :: ended (negb (is_end c)) rest
    end.

  Lemma lines_of_ended text : forall open later,
    lines_from open (ended (match open with [] => false | _ => true end) text ++ later) = lines_from open text ++ lines later.
  Proof.
    induction text as [|c rest IH]; intros open later; simpl.
    - destruct open; simpl; [|rewrite lf_is_end]; reflexivity.
    - destruct (is_end c); simpl.
      + now rewrite (IH []).
      + rewrite <- IH. now destruct open.
  Qed.

  Theorem lines_of_parts parts : lines (flat_map (ended false) parts) = flat_map lines parts.
  Proof.
    induction parts as [|part later IH]; simpl; [reflexivity|].
    rewrite <- IH. apply (lines_of_ended part []).
  Qed.
End Concat.
