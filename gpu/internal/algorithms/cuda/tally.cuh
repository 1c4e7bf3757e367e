// ---- Tallies ----

// A Tally reads n integers, each of which names one of `size` bins.
struct Tally {
  const Index *indices;
  u64 n, size;

  // visit calls f(bin, position) for the thread's share of a tile. Any other integer is a fault.
  template <class F> DEVICE void visit(const Tile &t, u64 tile, F f) const {
    const u64 first = tile * TileLanes + threadIdx.x;
    const u32 left = within(first, TileLanes, n);
    Index index[Lanes];
#pragma unroll
    for (int i = 0; i < Lanes; i++) index[i] = i * Threads < left ? __ldg(indices + first + i * Threads) : 0;
    bool strayed = false;
#pragma unroll
    for (int i = Lanes - 1; i >= 0; i--) {
      if (i * Threads >= left) continue;
      if (u64(index[i]) < size)
        f(u32(index[i]), first + i * Threads);
      else
        strayed = true;
    }
    if (strayed) fault(t);
  }
};

// PrivateBins are a block's own copy of all the bins.
struct PrivateBins {
  static constexpr int Slots = MaxPrivateBins;
  u32 counts[Slots];

  static DEVICE u32 used(u64 size) { return size; }
  DEVICE void clear(u32 slot) { counts[slot] = 0; }
  DEVICE u32 binOf(u32 slot) const { return slot; }
  DEVICE void add(u32 bin, u64 *) { atomicAdd(&counts[bin], 1); }
};

// CachedBins are for more bins than fit. A slot goes to the first bin that asks
// for it, which a common one is likely to be, and the rest go to global memory.
// Each block hashes in its own way, so two common bins seldom meet.
struct CachedBins {
  static constexpr int SlotBits = 11, Slots = 1 << SlotBits;
  u32 counts[Slots], bins[Slots];

  static DEVICE u32 used(u64) { return Slots; }
  DEVICE void clear(u32 slot) { counts[slot] = 0, bins[slot] = None; }
  DEVICE u32 binOf(u32 slot) const { return bins[slot]; }

  DEVICE void add(u32 bin, u64 *out) {
    const u32 slot = bin * (u32(mix(blockIdx.x + 1)) | 1) >> (32 - SlotBits);
    u32 holder = *(volatile u32 *)&bins[slot];
    if (holder == None) holder = atomicCAS(&bins[slot], None, bin);
    if (holder == None || holder == bin)
      atomicAdd(&counts[slot], 1);
    else
      atomicAdd(out + bin, 1ull);
  }
};

// Histogram adds to counts that start at zero.
template <class Bins> struct Histogram : Tally {
  u64 *out;

  DEVICE void run(Tile &t) const {
    __shared__ Bins bins;
    for (u32 slot = threadIdx.x; slot < Bins::used(size); slot += Threads) bins.clear(slot);
    __syncthreads();
    for (u64 tile = blockIdx.x; tile * TileLanes < n; tile += gridDim.x) visit(t, tile, [&](u32 bin, u64) { bins.add(bin, out); });
    __syncthreads();
    for (u32 slot = threadIdx.x; slot < Bins::used(size); slot += Threads)
      if (const u64 count = bins.counts[slot]) atomicAdd(out + bins.binOf(slot), count);
  }
};

// LastPosition raises positions that start at -1. It works from the end, so a
// common bin soon has its answer and is only read. A stale read only costs an atomic.
struct LastPosition : Tally {
  i64 *out;

  DEVICE void run(Tile &t) const {
    visit(t, gridDim.x - 1 - blockIdx.x, [&](u32 bin, i64 position) {
      if (__ldca(out + bin) < position) atomicMax(out + bin, position);
    });
  }
};
