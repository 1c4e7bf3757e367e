(* Chunks are arithmetic on positions, or else a test on the rank that keeps one
   lane of each. These are the cases of adaptors/chunk.go. *)
From Rangefuse Require Export Edges RankTest.

Section Chunk.
  Variables (n size : nat).
  Hypothesis size_positive : 0 < size.

  Definition chunks := len (stride_slice size) n.
  Definition size_of j := min (n - j * size) size.

  Lemma lt_chunks j : j < chunks <-> j * size < n.
  Proof. unfold chunks; rewrite lt_len. unfold position, step; simpl. intuition nia. Qed.

  Lemma mod_in_chunk j r : r < size -> (j * size + r) mod size = r.
  Proof. intro. now rewrite Nat.add_comm, Nat.mod_add, Nat.mod_small by lia. Qed.

  Theorem chunk_is_index_map {A} (x : nat -> A) :
    chunk size (stretch x 0 n) = map (fun j => stretch x (j * size) (size_of j)) (seq 0 chunks).
  Proof.
    enough (H : forall rest j r, r < size -> j * size + r + rest = n ->
      chunk_from size (stretch x (j * size) r) (stretch x (j * size + r) rest)
      = map (fun j => stretch x (j * size) (size_of j)) (seq j (chunks - j))).
    { rewrite <- (Nat.sub_0_r chunks). now apply (H n 0 0). }
    induction rest as [|rest IH]; intros j r Hr Hn; pose proof (lt_chunks j); pose proof (lt_chunks (S j));
      cbn [stretch seq map chunk_from]; fold (stretch x (j * size) r); rewrite stretch_length; compare_all.
    - now replace (chunks - j) with 0 by lia.
    - replace (chunks - j) with 1 by lia. simpl. unfold size_of. do 2 f_equal; lia.
    - replace (chunks - j) with (S (chunks - S j)) by lia. cbn [seq map]. rewrite <- (IH (S j) 0), stretch_snoc by lia.
      unfold size_of, stretch. f_equal; [|f_equal]; do 2 f_equal; lia.
    - now rewrite <- (IH j (S r)), stretch_snoc, Nat.add_succ_r by lia.
  Qed.

  (* The lane of the last element of chunk j. *)
  Definition last_of j := j * size + (size_of j - 1).

  (* chunkLanes, where the length is known *)
  Lemma last_lanes :
    filter (fun i => (i mod size =? size - 1) || (i =? n - 1)) (seq 0 n) = map last_of (seq 0 chunks).
  Proof.
    unfold last_of, size_of. apply filter_seq; [intros j k [? ?%lt_chunks]; nia|].
    intro i. rewrite orb_true_iff, !Nat.eqb_eq. setoid_rewrite lt_chunks. split.
    - exists (i / size). pose proof (divide i size). lia.
    - intros (j & ? & <-). rewrite mod_in_chunk; lia.
  Qed.

  Definition chunk_ends := {| start := size - 1; gap := size - 1; count := None |}.

  Lemma last_lanes_of_whole_chunks : n mod size = 0 -> sliced chunk_ends (seq 0 n) = map last_of (seq 0 chunks).
  Proof.
    intro. pose proof (divide n size size_positive).
    assert (Hfull : forall j, j * size < n -> j * size + size <= n) by (intros; assert (j < n / size); nia).
    rewrite sliced_seq. replace (len chunk_ends n) with chunks.
    - apply map_ext_in; intros j [_ ?%lt_chunks%Hfull]%in_seq. unfold position, step, last_of, size_of; simpl. nia.
    - apply eq_by_lt; intro j. rewrite lt_chunks, lt_len. unfold position, step; simpl.
      replace (S (size - 1)) with size by lia. generalize (Hfull j). intuition lia.
  Qed.

  (* chunkDiscovered, where no lane knows that it is the last. A short chunk lives in the closing lane. *)
  Definition closes i := if i =? n then 0 <? i mod size else i mod size =? size - 1.
  Definition closer_of j := j * size + min (n - j * size) (size - 1).

  Lemma closing_lanes : filter closes (seq 0 (S n)) = map closer_of (seq 0 chunks).
  Proof.
    unfold closes, closer_of. apply filter_seq; [intros j k [? ?%lt_chunks]; nia|].
    intro i. setoid_rewrite lt_chunks. split.
    - intros [? H]; exists (i / size). pose proof (divide i size). revert H; compare_all.
    - intros (j & ? & <-). rewrite mod_in_chunk by lia. compare_all.
  Qed.

  Theorem chunk_is_rank_test {A} (x : nat -> A) :
    map (fun rank => stretch x (rank - rank mod size) (rank mod size + Nat.b2n (negb (rank =? n))))
        (filter closes (seq 0 (S n)))
    = chunk size (stretch x 0 n).
  Proof.
    rewrite closing_lanes, chunk_is_index_map, map_map. apply map_ext_in; intros j [_ ?%lt_chunks]%in_seq.
    unfold closer_of, size_of. rewrite mod_in_chunk by lia. f_equal; compare_all; simpl; lia.
  Qed.
End Chunk.
