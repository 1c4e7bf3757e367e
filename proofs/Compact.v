(* Two ways to filter: the three passes of fuse/naive.go, and one pass in which
   dropped lanes stay where they are, under a mask. *)
From Rangefuse Require Export Scatter.

Section Compact.
  Context {A : Type} (keep : A -> bool).

  (* A lane under a mask gives a carry nothing, so live lanes can't tell that it is there. *)
  Definition masked {M : monoid} (gives : A -> M) x := if keep x then gives x else zero.
  Definition live {C} : list (C * A) -> list (C * A) := filter (fun lane => keep (snd lane)).

  Theorem masking_is_filtering M gives carry tiles :
    concat (map live (tiled_prefixes M (masked gives) carry tiles))
    = prefixes M gives carry (filter keep (concat tiles)).
  Proof.
    unfold live; rewrite concat_filter_map, carries_are_sequential.
    revert carry; induction (concat tiles) as [|x xs IH]; intro; simpl; [easy|].
    rewrite IH; unfold masked. destruct (keep x); now rewrite ?join_zero_r.
  Qed.

  (* Each live lane writes at its tile's carry plus its rank in the tile. *)
  Definition one_pass_writes tiles : list (nat * A) :=
    concat (map live (tiled_prefixes Count (@masked Count (fun _ => 1)) 0 tiles)).

  Lemma one_pass_ranks tiles : one_pass_writes tiles = ranked 0 (filter keep (concat tiles)).
  Proof. apply (masking_is_filtering Count). Qed.

  Theorem writes_never_collide tiles :
    map fst (one_pass_writes tiles) = seq 0 (length (filter keep (concat tiles))).
  Proof. rewrite one_pass_ranks. apply ranked_ranks. Qed.

  Theorem one_pass_is_filter tiles writes dst :
    let survivors := filter keep (concat tiles) in
    Permutation (one_pass_writes tiles) writes -> length survivors <= length dst ->
    scatter writes dst = survivors ++ skipn (length survivors) dst.
  Proof. rewrite one_pass_ranks. apply store_at_ranks. Qed.

  (* Write flags, scan them, and move each flagged element to its count less one. *)
  Definition three_pass_writes xs :=
    let flags := map keep xs in
    let counts := scan Nat.add (map Nat.b2n flags) in
    map (fun '(_, (count, x)) => (count - 1, x)) (filter fst (combine flags (combine counts xs))).

  Lemma three_pass_ranks xs : three_pass_writes xs = ranked 0 (filter keep xs).
  Proof.
    unfold three_pass_writes. replace (scan _ _) with (scan_from Nat.add 0 (map Nat.b2n (map keep xs)))
      by now destruct xs.
    generalize 0 at 2 3. induction xs as [|x xs IH]; intro n; simpl; [easy|].
    destruct (keep x); simpl; rewrite IH; now rewrite ?Nat.add_sub, ?Nat.add_0_r.
  Qed.

  Theorem three_passes_are_filter xs writes dst :
    Permutation (three_pass_writes xs) writes -> length dst = length (filter keep xs) ->
    scatter writes dst = filter keep xs.
  Proof.
    rewrite three_pass_ranks; intros P H.
    rewrite (store_at_ranks _ _ _ P), <- H, skipn_all by lia. apply app_nil_r.
  Qed.
End Compact.
