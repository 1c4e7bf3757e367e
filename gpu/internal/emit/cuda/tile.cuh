// ---- Tiles ----
//
// A block takes one tile. Each thread holds a run of consecutive lanes, and
// keeps a Bool for all of them as one Mask. A warp loads, packs and stores its
// own lanes, so the warps of a block meet only to share a look-back.

constexpr int Warps = Threads / 32;
constexpr int WarpLanes = 32 * Lanes;
constexpr int TileLanes = Threads * Lanes;
constexpr int MaskWords = sizeof(Mask) / 4;
constexpr u32 WholeWarp = ~0u;

extern __shared__ uint4 stagingAreas[];

// A Tile is one thread's view of its block's work.
struct Tile {
  const Args &args;
  const int index; // in this launch
  const int lanes; // fewer than its threads hold, if that makes whole rows
  const int warp = __shfl_sync(WholeWarp, threadIdx.x / 32, 0); // which tells the compiler that it is uniform
  const int peer = threadIdx.x % 32; // this thread's place in its warp
  const u64 warpStart = args.from + u64(index) * lanes + warp * WarpLanes;
  const u64 start = warpStart + peer * Lanes;
  u8 *const staging = (u8 *)stagingAreas + warp * StagingBytes; // the warp's own
  u32 turns = (index * Warps + warp) << 10;                     // of loops; see keepGoing

  DEVICE Tile(const Args &args, int index, int lanes = TileLanes) : args(args), index(index), lanes(lanes) {}
  DEVICE u64 end() const { return min(args.length, args.from + u64(index + 1) * lanes); }
  DEVICE bool last() const { return index == int(args.tiles) - 1; }
};

// takeTicket numbers the blocks as they start, so that a tile only ever waits
// for tiles that are running. The last ticket wraps the counter back to zero.
DEVICE int takeTicket(const Launch &launch) {
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = atomicInc(launch.ticket, gridDim.x - 1);
  __syncthreads();
  return ticket;
}

// ---- Masks ----

DEVICE int count(u32 m) { return __popc(m); }
DEVICE int count(u64 m) { return __popcll(m); }
DEVICE int highest(u32 m) { // or -1
  int bit;
  asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(m));
  return bit;
}
DEVICE int highest(u64 m) { return highest(u32(m >> 32 ? m >> 32 : m)) + (m >> 32 ? 32 : 0); }
DEVICE u32 word(Mask m, int w) { return u32(u64(m) >> 32 * w); }
DEVICE bool has(Mask m, int i) { return m >> i & 1; }
DEVICE Mask below(int i) { return (Mask(1) << i) - 1; }
DEVICE Mask lowestBit(Mask m) { return m & (0 - m); }
DEVICE Mask everywhere(bool b) { return b ? ~Mask(0) : 0; }

// opaque keeps the compiler from reusing its tests of m's bits. To hold a
// predicate for each lane across a look-back costs far more than to test again.
DEVICE u32 opaque(u32 m) {
  asm volatile("" : "+r"(m));
  return m;
}
DEVICE u64 opaque(u64 m) { return u64(opaque(u32(m >> 32))) << 32 | opaque(u32(m)); }

// A Lane is one of the thread's, in the form that sparse loops find cheapest.
// They take a mask a word at a time, since the GPU has no 64-bit logic.
struct Lane {
  int w;     // its word
  u32 lower; // the bits below its own

  DEVICE Lane(int i) : w(i / 32), lower((1u << i % 32) - 1) {}
  DEVICE Lane(int w, u32 rest) : w(w), lower((rest - 1) & ~rest) {} // the lowest in `rest`
  DEVICE operator int() const { return 32 * w + count(lower); }
};

DEVICE bool has(Mask m, Lane i) { return word(m, i.w) & (i.lower + 1); }
DEVICE u32 countBefore(Mask m, Lane i) { return count(word(m, i.w) & i.lower) + (i.w ? count(word(m, 0)) : 0); }

// latestBefore returns -1 if there is none.
DEVICE int latestBefore(Mask m, Lane i) {
  const int near = highest(word(m, i.w) & i.lower), far = highest(word(m, 0));
  return i.w == 0 ? near : near >= 0 ? 32 + near : far;
}

DEVICE int latestBefore(Mask m, u32 i) { return highest(m & below(i)); }

// within counts the lanes below `end` among the n that begin at `start`.
DEVICE u32 within(u64 start, u32 n, u64 end) { return end <= start ? 0 : end - start < n ? u32(end - start) : n; }

DEVICE Mask lanesBefore(const Tile &t, u64 end) {
  const u32 n = within(t.start, Lanes, end);
  return n == 8 * sizeof(Mask) ? ~Mask(0) : below(n);
}

DEVICE Mask laneAt(const Tile &t, u64 lane) { return lane - t.start < Lanes ? Mask(1) << (lane - t.start) : 0; }

// previous gives each live lane the bit of x of the live lane before it. The
// addition's carry takes each bit across the dead lanes in between.
DEVICE Mask previous(Mask live, Mask x, bool before) { return ((x & live) << 1 | before) + ~live; }

// withGaps returns the live lanes, the first excepted, whose distance from the
// live lane before is in the set `gaps`. Any beyond `settled` counts as that.
DEVICE Mask withGaps(Mask live, u32 gaps, int settled) {
  Mask found = 0, nearer = 0;
#pragma unroll
  for (int gap = 1; gap < settled; nearer |= live << gap++)
    if (gaps >> gap & 1) found |= live << gap & ~nearer;
  if (gaps >> settled & 1) found |= ~nearer;
  return found & live & (live - 1);
}

DEVICE u32 reversed(u32 m) { return __brev(m); }
DEVICE u64 reversed(u64 m) { return __brevll(m); }

// gapsOf folds the live lanes as the operator that measures gaps does, all at
// once. In a reversed mask, a carry runs back from an edge over the gap that it closes.
template <class Gaps> DEVICE Gaps gapsOf(Mask live, Mask edges, Mask closes, Mask opens) {
  edges &= live, closes &= edges, opens &= edges;
  const Mask inside = live & ~edges, kept = previous(edges, opens, false) & closes;
  const Mask edgesBack = reversed(edges), insideBack = reversed(inside);
  const u64 head = count(inside & (lowestBit(edges) - 1)), tail = count(insideBack & (lowestBit(edgesBack) - 1));
  const u64 lanes = count(insideBack & ~previous(edgesBack, reversed(kept), false));
  return {edges != 0, (closes & lowestBit(edges)) != 0, opens > (edges ^ opens), head, tail, u64(count(kept)), lanes};
}

// ---- Ranks ----

// Ranks count the lanes of a domain.
struct Ranks {
  u64 warp;   // before this warp
  u32 thread; // in this warp, before this thread
  u32 count;  // in this warp
};

// ranksBefore is for the domain of all lanes below `end`.
DEVICE Ranks ranksBefore(const Tile &t, u64 end) {
  return {min(t.warpStart, end), within(t.warpStart, t.peer * Lanes, end), within(t.warpStart, WarpLanes, end)};
}

// ranksWith adds one lane to a domain.
DEVICE Ranks ranksWith(const Tile &t, Ranks r, u64 lane) {
  const u64 inWarp = lane - t.warpStart;
  return {r.warp + (lane < t.warpStart), r.thread + (inWarp < u64(t.peer * Lanes)), r.count + (inWarp < WarpLanes)};
}

// ranksInWarp leaves it to a look-back to fill in `warp`.
DEVICE Ranks ranksInWarp(const Tile &t, Mask live) {
  u32 upTo = count(live);
#pragma unroll
  for (int d = 1; d < 32; d *= 2)
    if (const u32 left = __shfl_up_sync(WholeWarp, upTo, d); t.peer >= d) upTo += left;
  return {0, upTo - count(live), __shfl_sync(WholeWarp, upTo, 31)};
}

// A Slice takes its parent's lanes of rank start + k*step, for k below limit.
// Its ranks follow from its parent's, so it needs no carry.
struct Slice {
  u64 start, step, limit;

  DEVICE u64 takenBelow(u64 rank) const { return rank <= start ? 0 : min(limit, (rank - start - 1) / step + 1); }

  DEVICE Ranks ranks(Ranks parent) const {
    const u64 warp = takenBelow(parent.warp);
    return {warp, u32(takenBelow(parent.warp + parent.thread) - warp), u32(takenBelow(parent.warp + parent.count) - warp)};
  }

  DEVICE Mask live(Mask parent, Ranks ranks) const {
    const u64 rank = ranks.warp + ranks.thread, taken = takenBelow(rank);
    u32 skip = min(start + taken * step - rank, u64(Lanes)), wanted = min(limit - taken, u64(Lanes));
    const u32 stride = min(step, u64(Lanes));
    if (step == 1 && skip == 0 && wanted == Lanes) return parent;
    Mask live = 0;
    if ((parent & (parent + 1)) == 0) { // it has no holes to count past
      for (; skip < Lanes && wanted; skip += stride, wanted--) live |= Mask(1) << skip;
      return live & parent;
    }
    for (; parent && wanted; parent &= parent - 1)
      if (skip-- == 0) live |= lowestBit(parent), skip = stride - 1, wanted--;
    return live;
  }
};

// ---- Faults and cancellation ----

__device__ __noinline__ void raiseFault(u32 *stop, u32 epoch, volatile Report *report) {
  if (*(volatile u32 *)stop != epoch && atomicExch(stop, epoch) != epoch) report->faulted = 1;
}

// fault spoils the run. The tile goes on, since later tiles are waiting for it.
DEVICE void fault(const Tile &t) { raiseFault(t.args.stop, t.args.epoch, t.args.report); }

constexpr u32 PollTurns = 1 << 10, HostTurns = 1 << 18;

// keepGoing counts turns of a user's loop. Now and then it looks at the stop
// word, and far more seldom at the host's word, which is across the bus; warps
// start out of phase, so that some do even where every loop is short.
DEVICE bool keepGoing(Tile &t, u32 turns = 1) {
  const u32 before = t.turns, changed = before ^ (t.turns += turns);
  if (changed < PollTurns) return true;
  if (changed >= HostTurns && t.args.report->cancelled) fault(t);
  if (*(volatile u32 *)t.args.stop != u32(t.args.epoch)) return true;
  t.turns = before | (PollTurns - 1); // so the thread's next loop looks at once
  return false;
}
