// ---- Windows ----
//
// A block puts its lanes' values in shared memory, and the next Width-1 too. A
// window is then a suffix of its thread's lanes, some whole runs of other
// threads, and a prefix of the rest. That takes a few joins a lane, whatever the width.

template <class Op, int Width> class Windows {
  static constexpr int N = Words<Op>::N, Runs = (TileLanes + Width + Lanes - 2) / Lanes;
  static constexpr int Block = Width < Lanes ? Width : Lanes;           // lanes whose windows share a prefix
  static constexpr int Between = Width > Lanes ? (Width - 1) / Lanes - 1 : 0; // the whole runs in a window
  static constexpr int Stride = (Lanes + 1) * Runs;                     // an odd run keeps threads in different banks
  u32 *const cells; // word by word

  // at returns the value so many lanes into a run.
  DEVICE Maybe<Op> at(u32 run, int lane) const {
    Words<Op> w;
#pragma unroll
    for (int k = 0; k < N; k++) w.word[k] = cells[k * Stride + run * (Lanes + 1) + lane + lane / Lanes];
    return {w.value(), true};
  }

  // between folds the runs after the thread's own. Each round doubles the runs that a total has.
  DEVICE Maybe<Op> between(Tile &t) const {
    auto *totals = (Words<Op> *)(cells + N * Stride), *doubled = totals + Runs;
    for (u32 run = threadIdx.x; Between > 0 && run < Runs; run += Threads) {
      Maybe<Op> total{};
#pragma unroll
      for (int i = 0; i < Lanes; i++) total = join(t, total, at(run, i));
      totals[run] = Words<Op>::of(total.value);
    }
    Maybe<Op> fold{};
#pragma unroll
    for (int size = 1; size <= Between; size *= 2) {
      __syncthreads();
      if (Between & size) fold = join(t, fold, Maybe<Op>{totals[threadIdx.x + 1 + Between % size].value(), true});
      for (u32 run = threadIdx.x; 2 * size <= Between && run + size < Runs; run += Threads)
        doubled[run] = Words<Op>::of(join(t, totals[run].value(), totals[run + size].value()));
      auto *const old = totals;
      totals = doubled, doubled = old;
    }
    return fold;
  }

public:
  static constexpr int Cells = TileLanes + Width - 1;
  Op folds[Lanes];

  DEVICE Windows(int offset) : cells((u32 *)((u8 *)stagingAreas + offset)) {}

  DEVICE void set(u32 cell, Op x) const {
    const auto w = Words<Op>::of(x);
#pragma unroll
    for (int k = 0; k < N; k++)
      if (cell < Cells) cells[k * Stride + cell + cell / Lanes] = w.word[k];
  }

  DEVICE void fold(Tile &t) {
    __syncthreads();
    const Maybe<Op> middle = between(t);
#pragma unroll
    for (int first = 0; first < Lanes; first += Block) {
      const int end = first + Block < Lanes ? first + Block : Lanes;
      Maybe<Op> suffix{}, prefix = middle;
#pragma unroll
      for (int i = end - 1; i >= first; i--) folds[i] = (suffix = join(t, at(threadIdx.x, i), suffix)).value;
#pragma unroll
      for (int i = end + Between * Lanes; i < first + Width - 1; i++) prefix = join(t, prefix, at(threadIdx.x, i));
#pragma unroll
      for (int i = first; i < end; i++)
        if (const int last = i + Width - 1; last >= end) folds[i] = join(t, folds[i], (prefix = join(t, prefix, at(threadIdx.x, last))).value);
    }
  }
};
