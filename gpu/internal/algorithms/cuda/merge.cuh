// ---- Merging, and merge sort ----
//
// A merge of runs a and b is a path through the grid of their elements. Any
// block or thread can find where the path crosses a diagonal, and go on from there.
//
// That holds only if the runs are in order. Otherwise the pieces may not meet,
// and elements would be lost, so each piece checks that they do or else faults.
// Every index is bounded by a length, never by what a comparison says.

// overtakes reports whether `later` goes before `earlier`. A tie doesn't, so the order is stable.
DEVICE bool overtakes(Tile &t, const Element &later, const Element &earlier) {
  return i64(apply<Record<u64, 8>>(t, later, earlier).units[0]) < 0;
}

// crossing returns how many of the first `diagonal` elements of a merge are from a.
template <class Run> DEVICE u32 crossing(Tile &t, Run a, u32 aLen, Run b, u32 bLen, u32 diagonal) {
  u32 low = diagonal - min(diagonal, bLen), high = min(diagonal, aLen);
  while (low < high) {
    const u32 middle = low + (high - low) / 2;
    if (overtakes(t, b[diagonal - 1 - middle], a[middle]))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

// A Stage is a tile in shared memory. Thread k owns the Lanes places from
// k*Lanes on; Lanes is odd, which keeps them in different banks.
struct Stage {
  Element elements[TileLanes];
  u16 starts[Threads]; // where each thread began in its run a

  // merge finds where this thread's elements come from, in the merge of the
  // runs [begin, middle) and [middle, end). It ends with a barrier.
  DEVICE void merge(Tile &t, u32 begin, u32 middle, u32 end, u32 (&from)[Lanes]) {
    const u32 own = min(threadIdx.x * Lanes, end);
    const u32 taken = crossing(t, elements + begin, middle - begin, elements + middle, end - middle, own - begin);
    u32 a = begin + taken, b = middle + (own - begin - taken);
    starts[threadIdx.x] = a;
#pragma unroll
    for (int i = 0; i < Lanes; i++) {
      const bool fromB = a >= middle || (b < end && overtakes(t, elements[b], elements[a]));
      from[i] = fromB ? b++ : a++;
    }
    __syncthreads();
    if (own + Lanes < end && starts[threadIdx.x + 1] != a) fault(t);
  }
};

// SortTiles sorts each tile, and writes the first `keep` of it.
struct SortTiles {
  Array<Element> in;
  u64 n, keep;
  Array<Element> out;

  DEVICE void run(Tile &t) const {
    __shared__ Stage s;
    const u32 first = blockIdx.x * TileLanes, valid = within(first, TileLanes, n);
    const u32 own = threadIdx.x * Lanes, owned = within(own, Lanes, valid);
#pragma unroll
    for (int i = 0; i < Lanes; i++)
      if (const u32 at = i * Threads + threadIdx.x; at < valid) s.elements[at] = in[first + at];
    __syncthreads();
    if constexpr (Lanes > 1) sortOwn(t, s.elements + own, owned);

#pragma unroll 1
    for (u32 team = 2; team / 2 * Lanes < valid; team *= 2) { // of threads, for each merge
      const u32 begin = (threadIdx.x & (0 - team)) * Lanes;
      u32 from[Lanes];
      Element merged[Lanes];
      __syncthreads();
      s.merge(t, min(begin, valid), min(begin + team / 2 * Lanes, valid), min(begin + team * Lanes, valid), from);
#pragma unroll
      for (int i = 0; i < Lanes; i++) merged[i] = s.elements[i < owned ? from[i] : 0];
      __syncthreads();
#pragma unroll
      for (int i = 0; i < Lanes; i++) s.elements[own + i] = merged[i];
    }

    __syncthreads();
    for (u32 at = threadIdx.x; at < min(valid, u32(keep)); at += Threads) out.set(first + at, s.elements[at]);
  }

  // sortOwn is an odd-even transposition sort in registers: stable, since only neighbours swap.
  static DEVICE void sortOwn(Tile &t, Element *own, u32 owned) {
    Element x[Lanes];
#pragma unroll
    for (int i = 0; i < Lanes; i++) x[i] = own[i];
#pragma unroll 1
    for (int round = 0; round < Lanes; round += 2) {
#pragma unroll
      for (int parity = 0; parity < 2; parity++) {
#pragma unroll
        for (int i = 1 + parity; i < Lanes; i += 2)
          if (i < owned && overtakes(t, x[i], x[i - 1])) {
            const Element later = x[i];
            x[i] = x[i - 1], x[i - 1] = later;
          }
      }
    }
#pragma unroll
    for (int i = 0; i < Lanes; i++) own[i] = x[i];
  }
};

// A Round is merges of pairs of runs, each cut into tiles. Pair k has the
// `width` elements from 2*k*width on in each of a and b, or as many as there
// are. Only the first `keep` of any run or merge exist.
struct Round {
  Array<Element> a, b;
  u64 aLen, bLen, width, keep;
  u64 pairTiles;
  u32 *crossings; // at the end of each tile

  struct Piece {
    u64 offset;     // of its pair
    u32 aLen, bLen; // of its pair's runs
    u32 begin, end; // diagonals
  };

  DEVICE Piece piece(u32 tile) const {
    const u64 offset = tile / u32(pairTiles) * 2 * width;
    const u32 inA = within(offset, min(width, keep), aLen), inB = within(offset, min(width, keep), bLen);
    const u32 merged = min(inA + inB, u32(keep)), begin = tile % u32(pairTiles) * TileLanes;
    return {offset, inA, inB, min(begin, merged), min(begin + TileLanes, merged)};
  }
};

// Split finds the crossings. A thread takes a tile.
struct Split : Round {
  u64 tiles;

  DEVICE void run(Tile &t) const {
    if (const u64 tile = threadInGrid(); tile < tiles) {
      const Piece p = piece(tile);
      crossings[tile] = crossing(t, a + p.offset, p.aLen, b + p.offset, p.bLen, p.end);
    }
  }
};

// MergeTiles writes a tile of a merge.
struct MergeTiles : Round {
  Array<Element> out;
  bool *fromB; // or null

  DEVICE void run(Tile &t) const {
    __shared__ Stage s;
    __shared__ u16 sources[TileLanes];
    const Piece p = piece(blockIdx.x);
    const u32 valid = p.end - p.begin;
    if (valid == 0) return;
    const u32 aBegin = p.begin == 0 ? 0 : crossings[blockIdx.x - 1], aEnd = crossings[blockIdx.x], middle = aEnd - aBegin;
    if (aEnd < aBegin || middle > valid) return fault(t);

    const Array<Element> left = a + (p.offset + aBegin), right = b + (p.offset + p.begin - aBegin);
#pragma unroll
    for (int i = 0; i < Lanes; i++)
      if (const u32 at = i * Threads + threadIdx.x; at < valid) s.elements[at] = (at < middle ? left + at : right + (at - middle))[0];
    __syncthreads();

    u32 from[Lanes];
    s.merge(t, 0, middle, valid, from);
#pragma unroll
    for (int i = 0; i < Lanes; i++) sources[threadIdx.x * Lanes + i] = from[i];
    __syncthreads();

    const u64 first = p.offset + p.begin;
#pragma unroll
    for (int i = 0; i < Lanes; i++)
      if (const u32 at = i * Threads + threadIdx.x; at < valid) {
        out.set(first + at, s.elements[sources[at]]);
        if (fromB) fromB[first + at] = sources[at] >= middle;
      }
  }
};
