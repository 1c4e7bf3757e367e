// ---- Rows ----
//
// A tile is whole rows, so their folds need no carry. Each thread folds its
// lanes, and notes the fold wherever a row ends. That is the whole row's, unless
// the row began in an earlier thread, which a scan across the block then mends.

constexpr bool RowsSplitThreads = RowWidth % Lanes != 0, RowsSplitWarps = WarpLanes % RowWidth != 0;

// rowOf returns the place in the tile of lane i's row.
DEVICE u32 rowOf(int i) { return (threadIdx.x * Lanes + (RowsSplitThreads ? i : 0)) / RowWidth; }

// lanesInColumn returns the lanes that are at this place in their rows.
DEVICE Mask lanesInColumn(int column) {
  const int first = (column + RowWidth - threadIdx.x * Lanes % RowWidth) % RowWidth;
  if (!RowsSplitThreads) return Mask(first < Lanes) << column % Lanes; // which spares all other lanes the test
  Mask lanes = 0;
#pragma unroll
  for (int i = 0; i < Lanes; i += RowWidth)
    if (first + i < Lanes) lanes |= Mask(1) << (first + i);
  return lanes;
}

// RowFolds has an Op for each row, in shared memory past the staging areas.
template <class Op> class RowFolds {
  Words<Op> *const folds;

  // Where a thread has at most two rows it holds their folds, which lets the
  // compiler keep what is computed from them across a later barrier.
  Op first, last;

  DEVICE Op noted(int i) const { return folds[rowOf(i)].value(); }

public:
  DEVICE RowFolds(int offset) : folds((Words<Op> *)((u8 *)stagingAreas + offset)) {}
  DEVICE void note(int i, Op x) const { folds[rowOf(i)] = Words<Op>::of(x); }

  DEVICE Op of(int i) const {
    if (RowWidth < Lanes) return noted(i);
    return !RowsSplitThreads || i < RowWidth - threadIdx.x * Lanes % RowWidth ? first : last;
  }

  // mend takes the fold of the thread's last row so far.
  template <class M> DEVICE void mend(Tile &t, Segment<M> own, Mask live) {
    const Scanned<Segment<M>> threads = scanWarp(t, own);
    Segment<M> before = threads.earlier;
    if constexpr (RowsSplitWarps) {
      auto *ofWarps = (Words<Segment<M>> *)(folds + TileLanes / RowWidth);
      if (t.peer == 0) ofWarps[t.warp] = Words<Segment<M>>::of(threads.all);
      __syncthreads();
      const auto warps = scanWarp<Warps>(t, t.peer < Warps ? ofWarps[t.peer].value() : Segment<M>{});
      before = join(t, shuffle(warps.earlier, t.warp), before);
    }
    if (lanesInColumn(RowWidth - 1) && !has(lanesInColumn(0), 0))
      note(0, live ? join(t, operand(before.value), noted(0)) : operand(before.value));
    RowsSplitWarps ? __syncthreads() : __syncwarp();
    first = noted(0), last = noted(Lanes - 1);
  }
};
