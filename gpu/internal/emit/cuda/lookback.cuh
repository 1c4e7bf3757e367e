// ---- Across tiles ----
//
// A carry C is a struct of monoids that tiles publish together. C::Offset is
// its place among the kernel's carries, in words, and C::Exact says that its
// joins may be grouped in any way without changing a bit.

enum State { Pending, Partial, Inclusive };

// A Slot holds one published carry. Each word has a tag beside it, written in
// the same 64 bits, so a reader needs no fence: it has the whole of one carry
// exactly when all the tags agree.
template <class C> class Slot {
  static constexpr int N = Words<C>::N, Stride = (N + 3) / 4 * 4; // whole sectors
  u64 *const cells;
  const u32 tag;

public:
  DEVICE Slot(const Tile &t, int index)
      : cells(t.args.status + u64(C::Offset) * (t.args.helped ? u32(t.args.helped) : u32(t.args.tiles)) + index * Stride), tag(2 * t.args.epoch) {}

  // Nothing has touched the slot lately, so the first look at it would go all the way to memory.
  DEVICE void warm() const { asm volatile("prefetch.global.L2 [%0];" ::"l"(cells)); }

  DEVICE void write(State state, C c) const {
    const auto w = Words<C>::of(c);
    const u64 high = u64(tag + (state == Inclusive)) << 32;
#pragma unroll(Words<C>::Unroll)
    for (int k = 0; k < Stride; k += 2) writePair(cells + k, high | w.word[min(k, N - 1)], high | w.word[min(k + 1, N - 1)]);
  }

  DEVICE State read(C &c) const {
    u64 cell[N + 1];
#pragma unroll(Words<C>::Unroll)
    for (int k = 0; k < N; k += 2) readPair(cells + k, cell[k], cell[k + 1]);
    const u32 first = cell[0] >> 32;
    bool whole = (first & ~1u) == tag;
    Words<C> w;
#pragma unroll(Words<C>::Unroll)
    for (int k = 0; k < N; k++) w.word[k] = u32(cell[k]), whole &= u32(cell[k] >> 32) == first;
    if (!whole) return Pending;
    c = w.value();
    return first & 1 ? Inclusive : Partial;
  }
};

template <class C> DEVICE C handedIn(const Tile &t) {
  return t.args.handedIn ? ((const Words<C> *)(t.args.handedIn + C::Offset))->value() : C{};
}

template <class C> DEVICE void handOut(const Tile &t, C c) { *(Words<C> *)(t.args.handedOut + C::Offset) = Words<C>::of(c); }

// perWarp is shared memory for a C from each warp, and one for the tile.
template <class C> DEVICE Words<C> *perWarp() {
  __shared__ Words<C> carries[Warps + 1];
  return carries;
}

// A Window is the carries of the 32 tiles before `end`, one in each thread, in
// order. Those before the latest inclusive one aren't waited for.
template <class C> struct Window {
  C carry{};
  int inclusive; // the thread that has that one, or -1

  DEVICE Window(const Tile &t, int end) {
    const int tile = end - 32 + t.peer;
    for (State state = tile < 0 ? Partial : Pending;; __nanosleep(BackOff)) {
      if (state == Pending) state = Slot<C>(t, tile).read(carry);
      const u32 done = __ballot_sync(WholeWarp, state == Inclusive);
      inclusive = highest(done);
      if (__ballot_sync(WholeWarp, state == Pending) <= done) return;
    }
  }
};

// lookBack returns the carry of all earlier tiles. Tile 0 is never partial, so it ends.
template <class C> DEVICE C lookBack(Tile &t) {
  C prefix{};
  if constexpr (C::Exact) {
    for (int end = t.index;; end -= 32) {
      const Window<C> w(t, end);
      const C fold = w.inclusive == 31 ? w.carry : foldWarp(t, t.peer < w.inclusive ? C{} : w.carry);
      prefix = join(t, shuffle(fold, w.inclusive == 31 ? 31 : 0), prefix);
      if (w.inclusive >= 0) return prefix;
    }
  } else {
    // Folding from left to right gives the same bits, whichever tile is the first to be found inclusive.
    bool found = false;
    for (int end = t.index; end <= t.index; end += found ? 32 : -32) {
      const Window<C> w(t, end);
      if (w.inclusive >= 0) prefix = shuffle(w.carry, w.inclusive), found = true;
      if (!found) continue;
#pragma unroll(Words<C>::N <= 4 ? 4 : 1)
      for (int peer = w.inclusive + 1; peer < 32; peer++) prefix = join(t, prefix, shuffle(w.carry, peer));
    }
    return prefix;
  }
}

// post takes each warp's summary, and publishes the tile's. Work that doesn't
// need the carry goes between this and receive, while earlier tiles catch up.
template <class C> DEVICE void post(Tile &t, C warpSummary) {
  Words<C> *shared = perWarp<C>();
  if (t.peer == 0) shared[t.warp] = Words<C>::of(warpSummary);
  __syncthreads();
  if (t.warp != 0) return;
  const Scanned<C> warps = scanWarp<Warps>(t, t.peer < Warps ? shared[t.peer].value() : C{});
  const State state = settles(warps.all) ? Inclusive : Partial;
  if (t.peer == 0 && !t.args.helped && (t.index > 0 || state == Inclusive)) Slot<C>(t, t.index).write(state, warps.all);
  __syncwarp();
  if (t.peer < Warps) shared[t.peer] = Words<C>::of(warps.earlier);
  if (t.peer == 0) shared[Warps] = Words<C>::of(warps.all);
}

// receive returns the carry of all lanes before this warp's.
template <class C> DEVICE C receive(Tile &t) {
  Words<C> *shared = perWarp<C>();
  if (t.warp == 0) {
    const C prefix = t.index == 0 ? handedIn<C>(t) : lookBack<C>(t);
    __syncwarp();
    const C summary = shared[Warps].value(), earlier = shared[min(t.peer, Warps - 1)].value();
    __syncwarp();
    if (t.peer == 0 && !t.args.helped) {
      const C inclusive = join(t, prefix, summary);
      if (!settles(summary)) Slot<C>(t, t.index).write(Inclusive, inclusive);
      if (t.last()) handOut(t, inclusive);
    }
    if (t.peer < Warps) shared[t.peer] = Words<C>::of(join(t, prefix, earlier));
  }
  __syncthreads();
  return shared[t.warp].value();
}

// foldLaunch takes each warp's total in its thread 0, and folds them by a fixed
// tree: the last of every 32 tiles gathers the others, the last of every 32 of
// those does the same, and so on. It is true in the one thread that ends up
// with the total of all lanes so far.
template <class C> DEVICE bool foldLaunch(Tile &t, C &total) {
  Words<C> *shared = perWarp<C>();
  if (t.peer == 0) shared[t.warp] = Words<C>::of(total);
  __syncthreads();
  if (t.warp != 0) return false;
  total = foldWarp<Warps>(t, t.peer < Warps ? shared[t.peer].value() : C{});

  for (int row = 0, n = t.args.tiles, index = t.index; n > 1; row += n, n = (n + 31) / 32, index /= 32) {
    const int earlier = index % 32;
    if (earlier != 31 && index != n - 1) {
      if (t.peer == 0) Slot<C>(t, row + index).write(Partial, total);
      return false;
    }
    const C own = shuffle(total, 0);
    C part = t.peer == earlier ? own : C{};
    if (t.peer < earlier)
      while (Slot<C>(t, row + index - earlier + t.peer).read(part) == Pending) __nanosleep(BackOff);
    total = foldWarp(t, part);
  }
  if (t.peer != 0) return false;
  handOut(t, total = join(t, handedIn<C>(t), total));
  return true;
}
