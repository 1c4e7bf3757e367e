(* The tiles of distribute/tiles.go cover their lanes exactly once, in order.
   The other files ask no more of a tiling than that. *)
From Rangefuse Require Export Slice.

Section Tiles.
  Variables from to size : nat.
  Hypothesis size_positive : 0 < size.

  (* Tiles.Len and Tiles.At *)
  Definition tile_count := len {| start := from; gap := size - 1; count := None |} to.
  Definition tile i := let first := from + i * size in seq first (min size (to - first)).
  Definition tiles := map tile (seq 0 tile_count).

  Lemma first_tiles n : concat (map tile (seq 0 n)) = seq from (min (n * size) (to - from)).
  Proof.
    induction n as [|n IH]; [easy|].
    rewrite seq_S, map_app, concat_app, IH. cbn [map concat plus]. rewrite app_nil_r. unfold tile.
    replace (min (S n * size) (to - from))
      with (min (n * size) (to - from) + min size (to - (from + n * size))) by lia.
    rewrite seq_app. f_equal. destruct (Nat.le_ge_cases (n * size) (to - from)).
    - f_equal; lia.
    - now replace (min size _) with 0 by lia.
  Qed.

  Lemma tile_exists i : i < tile_count <-> from + i * size < to.
  Proof. unfold tile_count. rewrite lt_len. unfold position, step; simpl. intuition nia. Qed.

  Theorem tiles_cover_once : concat tiles = seq from (to - from).
  Proof. unfold tiles. rewrite first_tiles. f_equal. pose proof (tile_exists tile_count). lia. Qed.

  Theorem no_tile_is_empty i : i < tile_count -> 0 < length (tile i).
  Proof. unfold tile. rewrite tile_exists, seq_length. lia. Qed.
End Tiles.
