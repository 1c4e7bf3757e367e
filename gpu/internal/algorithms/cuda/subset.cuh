// ---- Subsets ----

// A Subset has a bit for each position, and can tell any member's rank at once.
struct Subset {
  struct alignas(8) Word {
    u32 bits;
    u32 before; // members in the earlier words of its page
  };
  Word *words;
  u32 *pages; // for each Threads words, the members in earlier pages

  DEVICE u32 rank(u32 position) const {
    const Word w = words[position / 32];
    return pages[position / 32 / Threads] + w.before + __popc(w.bits & ((1u << position % 32) - 1));
  }
};

// Mark makes the subset of the positions below n that pass a test. A block
// takes a page, and leaves its count in `pages` for ScanColumns.
template <class Test> struct Mark {
  Subset subset;
  u64 n;
  Test test;

  DEVICE void run(Tile &t) const {
    constexpr int Batch = 8; // of tests, whose loads are in flight together
    const u32 first = (blockIdx.x * Warps + t.warp) * 32 * 32 + t.peer;
    u32 bits = 0;
#pragma unroll 1
    for (int row = 0; row < 32; row += Batch) {
      bool passes[Batch];
#pragma unroll
      for (int i = 0; i < Batch; i++) {
        const u32 position = first + 32 * (row + i);
        passes[i] = test(min(position, u32(n - 1))) & (position < n);
      }
#pragma unroll
      for (int i = 0; i < Batch; i++)
        if (const u32 votes = __ballot_sync(WholeWarp, passes[i]); t.peer == row + i) bits = votes;
    }
    const u32 before = sumBefore<u32>(t, __popc(bits));
    subset.words[threadInGrid()] = {bits, before};
    if (threadIdx.x == Threads - 1) subset.pages[blockIdx.x] = before + __popc(bits);
  }
};
