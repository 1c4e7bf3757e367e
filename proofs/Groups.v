(* How the planner holds ranges and groups. Each group is a lane, with the start
   and size of its elements. This is the type groups in adaptors/cut.go. *)
From Rangefuse Require Export Select.

Record range A := { lanes_of : domain; element : node A }.
Arguments lanes_of {A}. Arguments element {A}.

Definition at_lane {A} (r : range A) := on (lanes_of r) (element r).
Definition elements {A} (r : range A) := column (lanes_of r) (element r).
Notation length_of r := (lanes (lanes_of r)).

Definition picked {A} some (v : node A) := {| lanes_of := selected some; element := pick some v |}.

(* The range as a later pass reads it back. *)
Definition stored {A} (r : range A) :=
  {| lanes_of := Root (stored_size (lanes_of r) (element r)); element := Elements (Stored (lanes_of r) (element r)) 0 |}.

Lemma elements_stored {A} (r : range A) : elements (stored r) = elements r.
Proof. apply column_stored. Qed.

(* The range with a closing lane has the same elements. *)
Definition closed {A} (r : range A) := on (Closed (lanes_of r)) (Narrow (element r)).

Lemma stretch_closed {A} (r : range A) start size : (0 < size -> start + size <= length_of r) ->
  stretch (at_lane r) start size = stretch (closed r) start size.
Proof. intro. apply stretch_ext; intros. unfold closed; simpl. now compare_all. Qed.

Lemma elements_closed {A} (r : range A) : elements r = stretch (closed r) 0 (length_of r).
Proof. now apply (stretch_closed r). Qed.

Record groups A := {
  members : range A;
  homes : domain; (* a lane for each group *)
  starts : node nat;
  sizes : node nat;
  (* What a scan of the members can bring to each group's lane, if the cut allows one. *)
  folds : option (operator A -> node A);
  ends : option (node A * node A) }.
Arguments members {A}. Arguments homes {A}. Arguments starts {A}. Arguments sizes {A}.
Arguments folds {A}. Arguments ends {A}.

Section Groups.
  Context {A : Type}.
  Implicit Type g : groups A.

  Definition group g j := stretch (at_lane (members g)) (on (homes g) (starts g) j) (on (homes g) (sizes g) j).

  (* Nothing is asked of the lane of an empty group. *)
  Definition sound_lane g j := 0 < on (homes g) (sizes g) j ->
    on (homes g) (starts g) j + on (homes g) (sizes g) j <= length_of (members g) /\
    match folds g with
    | Some fold => forall op : operator A, reduce1 op (group g j) = Some (on (homes g) (fold op) j)
    | None => True
    end /\
    match ends g with
    | Some (first, last) =>
        hd_error (group g j) = Some (on (homes g) first j) /\ hd_error (rev (group g j)) = Some (on (homes g) last j)
    | None => True
    end.

  Definition represents g all := stretch (group g) 0 (lanes (homes g)) = all /\ forall j, j < lanes (homes g) -> sound_lane g j.

  Lemma column_by_groups {B} g all (v : node B) f : represents g all ->
    (forall j, sound_lane g j -> on (homes g) v j = f (group g j)) -> column (homes g) v = map f all.
  Proof. intros [<- Hsound] H. unfold column, stretch. rewrite map_map. apply map_ext_in; intros j [_ ?]%in_seq; auto. Qed.

  Definition keeping g some := {|
    members := members g; homes := selected some; starts := pick some (starts g); sizes := pick some (sizes g);
    folds := option_map (fun fold op => pick some (fold op)) (folds g);
    ends := option_map (fun both => (pick some (fst both), pick some (snd both))) (ends g) |}.

  Lemma keeping_represents g all some kept : represents g all -> incl kept (seq 0 (lanes (homes g))) ->
    picks (homes g) some (fun j => nth j kept 0) (length kept) -> represents (keeping g some) (map (group g) kept).
  Proof.
    intros [_ Hsound] Hkept [Hlanes Hpick].
    assert (E : forall j, j < length kept -> group (keeping g some) j = group g (nth j kept 0)).
    { intros. unfold group; simpl. now rewrite !Hpick. }
    split; cbn [homes keeping]; rewrite Hlanes.
    - rewrite <- (map_nth_seq kept 0) at 2. rewrite map_map. apply stretch_ext; intros; apply E; lia.
    - intros j Hj. destruct (proj1 (in_seq _ _ _) (Hkept _ (nth_In kept 0 Hj))) as [_ H%Hsound].
      revert H; unfold sound_lane. rewrite E by easy. simpl.
      destruct (folds g), (ends g) as [[]|]; simpl; rewrite !Hpick by easy; intuition now rewrite Hpick.
  Qed.

  Lemma keeping_where g all keep f : represents g all -> (forall j, sound_lane g j -> on (homes g) keep j = f (group g j)) ->
    represents (keeping g (select_where (homes g) keep)) (filter f all).
  Proof.
    intros H Hkeep. pose proof H as [<- Hsound]. unfold stretch.
    rewrite filter_map, <- (filter_ext_in (on (homes g) keep)) by (intros j [_ ?]%in_seq; auto).
    eapply keeping_represents; [eassumption | apply incl_filter | apply where_picks]. now rewrite map_nth_seq.
  Qed.

  Definition slice_groups g s :=
    select_slice (homes g) s (indexable (homes g) (Both (starts g) (sizes g))) (is_narrowed (starts g) && is_narrowed (sizes g)).

  Lemma keeping_slice g all s : represents g all -> represents (keeping g (slice_groups g s)) (sliced s all).
  Proof.
    intro H. pose proof H as [<- _]. unfold stretch. rewrite sliced_map.
    eapply keeping_represents; [eassumption | rewrite <- filter_selects; apply incl_filter | apply slice_picks].
    now rewrite map_nth_seq.
  Qed.
End Groups.
