(* Small pipelines of numbers, drawn at random, with the plans that Planner.v
   makes and the results of running those. They are the lines of
   testdata/cases.txt, which cases_test.go compares with the real engine. *)
From Coq Require Import NArith DecimalString.
From Coq Require String.
From Rangefuse Require Import Planner Tiles.
Export String.StringSyntax.
Open Scope string_scope.

(* The funcs. cases_test.go has each in Go, under the same name. *)

Definition add := {| apply := Nat.add; operator_associative := join_associative Count |}.
Definition last_positive : operator nat.
Proof. refine {| apply a b := if b =? 0 then a else b |}. abstract now intros a [|b] [|c]. Defined.

Definition transforms := [("next", S); ("square", fun x => x * x mod 5)].
Definition tests := [("odd", Nat.odd); ("zero", Nat.eqb 0); ("positive", Nat.ltb 0); ("small", fun x => x <? 3)].
Definition relations := [("equal", Nat.eqb); ("rising", Nat.leb)].
Definition operators := [("add", add); ("lastPositive", last_positive)].
Definition group_tests :=
  [("hasOne", OfGroup (existsb (Nat.eqb 1)));
   ("endsRise", OfEnds (fun size first last => (0 <? size) && (or_else 0 first <=? or_else 0 last)))].
Definition group_transforms :=
  [("digest", OfGroup (fun group => fold_left (fun h x => (3 * h + x + 1) mod 7) group 0));
   ("ends", OfEnds (fun size first last => size + 2 * or_else 0 first + or_else 0 last))].
Definition patterns := [[]; [0]; [0; 1]; [0; 0]; [0; 1; 0]; [1; 1; 0]; [1; 1]; [0; 1; 0; 1; 0; 1; 0; 1; 0]].

(* Text *)

Definition number n := NilZero.string_of_uint (Nat.to_uint n).
Definition words := String.concat " ".
Definition named {A B} adaptor (make : A -> B) (func : String.string * A) := (words [adaptor; fst func], make (snd func)).
Definition numbered {B} adaptor (make : nat -> B) n := named adaptor make (number n, n).

(* Chance. Each choice has a seed of its own, [fork]ed from that of the case. *)

Definition fork seed k := (let z := N.land ((seed * 1000003 + N.of_nat k + 1) * 2654435761) 4294967295 in N.lxor z (N.shiftr z 15))%N.
Definition below n seed := N.to_nat (N.modulo (fork seed 0) (N.of_nat n)).
Definition several {A} most (draw : N -> A) seed := map (fun i => draw (fork seed (S i))) (seq 0 (below (S most) seed)).

(* One of the kinds, and then one of that kind. *)
Definition draw {A} (default : A) (kinds : list (list A)) seed :=
  let kind := nth (below (length kinds) seed) kinds [] in nth (below (length kind) (fork seed 1)) kind default.

Definition slicings := map (numbered "Stride" Stride) [1; 2; 2; 3; 5] ++ map (numbered "Take" Take) [0; 1; 4; 7; 12; 30]
  ++ map (numbered "Drop" Drop) [0; 1; 1; 2; 5].

Definition draw_cut := draw ("Chunk 1", Chunk 1)
  [map (numbered "Chunk" Chunk) [1; 2; 2; 3; 4]; map (named "ChunkBy" ChunkBy) relations; map (named "SplitFunc" SplitFunc) tests;
   map (fun pattern => (words ("Split" :: map number pattern), Split Nat.eqb pattern)) patterns].

Definition draw_thinning := draw ("Drop 0", SliceGroups (Drop 0))
  [map (named "Filter" FilterGroups) group_tests; map (fun s => (fst s, SliceGroups (snd s))) slicings].

(* The planners differ on a Reduce after a Split at several elements, so that isn't drawn: see [reduce_groups]. *)
Definition draw_ungrouping (c : cut nat) := draw ("Sizes", Sizes)
  ([[("Sizes", Sizes)]; map (named "TransformGroups" TransformGroups) group_transforms] ++
   match c with Split _ (_ :: _ :: _) => [] | _ => [map (named "Reduce" (Reduce 1)) operators] end).

Definition draw_source seed :=
  let size := if below 8 seed =? 0 then below 3 (fork seed 1) else 8 + below 20 (fork seed 1) in
  let element := match below 4 (fork seed 2) with
                 | 0 => fun i chance => if below 12 chance =? 0 then 2 else i mod 2
                 | kind => fun _ => below (S kind)
                 end in
  let xs := map (fun i => element i (fork seed (3 + i))) (seq 0 size) in
  ([words ("From" :: map number xs)], From 9 xs).

Definition draw_plain '(text, p) seed :=
  let step := draw ("Drop 0", Slice p (Drop 0))
    [map (named "Transform" (Transform p)) transforms; map (named "Filter" (Filter p)) tests;
     map (fun s => (fst s, Slice p (snd s))) slicings] seed in
  (text ++ [fst step], snd step).

Definition draw_grouped '(text, p) seed :=
  let c := draw_cut seed in
  let ts := several 2 draw_thinning (fork seed 2) in
  let u := draw_ungrouping (snd c) (fork seed 3) in
  (text ++ fst c :: map fst ts ++ [fst u], Grouped p (snd c) (map snd ts) (snd u)).

Definition draw_pipeline seed :=
  let plain most k p := fold_left draw_plain (several most id (fork seed k)) p in
  let p := draw_source (fork seed 1) in
  match below 6 seed with
  | 0 => plain 5 2 p
  | 1 | 2 | 3 => draw_grouped (plain 1 4 (draw_grouped (plain 1 2 p) (fork seed 3))) (fork seed 5)
  | _ => plain 3 4 (draw_grouped (plain 2 2 p) (fork seed 3))
  end.

(* The passes that must come one after another before a value is known. In this language all do. *)
Fixpoint before_extent n :=
  match n with Known _ => 0 | Len a => passes a | Part _ n => before_extent n end
with before_domain d :=
  match d with
  | Root n => before_extent n
  | Masked d keep => max (before_domain d) (before keep)
  | Sliced d _ | Closed d => before_domain d
  end
with passes {A} (a : array A) := match a with Source _ _ => 0 | Stored d v => S (max (before_domain d) (before v)) end
with before {A} (v : node A) :=
  match v with
  | Const _ | Rank | IsFirst | IsEnd => 0
  | Length n => before_extent n
  | Elements a _ => passes a
  | Narrow v | Map _ v | Prev _ v => before v
  | Load a v => max (passes a) (before v)
  | View a v w => max (passes a) (max (before v) (before w))
  | Both v w | Prefix _ v w _ => max (before v) (before w)
  end.

(* Rules are listed by their theorems, as fuse/rules.go names them. *)
Definition theorem_of rule :=
  match rule with
  | FoldIntoIndexMap => "gather_needs_no_pass"
  | TestTheRank => "slice_is_rank_test"
  | ComposeRankTests => "rank_tests_compose"
  | SkipTheFirstLane => "drop_one_needs_no_rank"
  | MaskTheLanes => "masking_is_filtering"
  | ViewInPlace => "views_need_no_copy"
  | CarryTheEnds => "ends_can_be_carried"
  end.

Definition describe_stage rules := match rules with [] => "-" | _ => words (map theorem_of rules) end.

(* Most pipelines that are drawn leave few elements, so seven cases in eight take the best of four. *)
Definition fuller (a b : list String.string * pipeline nat) :=
  if length (meaning (snd a)) <? min 4 (length (meaning (snd b))) then b else a.

(* pipeline | passes | each stage's rules | = result *)
Definition line i :=
  let seed := fork 1 i in
  let others := if i mod 8 =? 0 then [] else map (fun k => draw_pipeline (fork seed k)) [10; 11; 12] in
  let (text, p) := fold_left fuller others (draw_pipeline seed) in
  let tiling n := tiles 0 n (S (below 5 (fork seed 9))) in
  String.concat " | " [String.concat ", " text; number (passes (plan p));
                       String.concat ", " (map describe_stage (snd (lower p)));
                       words ("=" :: map number (run tiling (plan p)))].

Ltac print_lines lines := match lines with [] => idtac | ?first :: ?rest => idtac first; print_lines rest end.
Ltac print_cases := let lines := eval vm_compute in (map line (seq 0 400)) in print_lines lines.
