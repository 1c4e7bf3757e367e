// ---- Expansion ----
//
// A lane that has copies is their owner. A block lists its tile's owners in
// shared memory, and then gives each copy a thread of its own, so that the work
// is even and the stores coalesce whatever the counts.
//
// A block writes one piece of its tile's copies. If any tile has more, the host
// launches helpers, each of which runs a tile again for another piece.

struct Piece {
  int tile;  // or -1, for a helper that isn't needed
  u64 first; // among the tile's copies
};

// claimPiece gives a helper the piece that begins after a multiple of
// PieceCopies in the output, and belongs to the same tile. The launch that it
// helps has left each tile's inclusive carry behind.
template <class C> DEVICE Piece claimPiece(const Args &args, Count C::*copies, Output out) {
  if (!args.helped) return {takeTicket(args), 0};
  const Tile t(args, 0);
  const auto before = [&](int tile) {
    C c = handedIn<C>(t);
    if (tile > 0) Slot<C>(t, tile - 1).read(c);
    return (c.*copies).n;
  };
  const u64 mark = (args.firstPiece + blockIdx.x) * PieceCopies;
  int tile = 0;
  for (int n = args.helped; n > 1; n -= n / 2)
    if (before(tile + n / 2) <= mark) tile += n / 2;
  const u64 start = before(tile), first = ((mark - start) / PieceCopies + 1) * PieceCopies;
  return {start + first < min(before(tile + 1), out.room) ? tile : -1, first};
}

DEVICE u32 orWarp(u32 x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(WholeWarp, x);
#else
  for (int d = 1; d < 32; d *= 2) x |= __shfl_xor_sync(WholeWarp, x, d);
  return x;
#endif
}

// A tally counts owners above its low TallyBits, and their copies in those.
constexpr int TallyBits = 48;
DEVICE u64 tallyOf(u32 copies) { return u64(copies != 0) << TallyBits | copies; }
DEVICE u64 copiesIn(u64 tally) { return tally % (1ull << TallyBits); }

// An Owner is the values that a lane hands to its copies, after an i32 `start`:
// the place of its first copy in the piece, which may be before the piece.
template <class Owner> class Expansion {
  u32 *const list = (u32 *)stagingAreas; // word by word, so that banks don't conflict
  const u64 first;
  u64 beforeWarp, ofTile; // tallies
  u32 nextOwner;
  i64 nextStart;

  DEVICE int startOf(int owner) const { return list[owner]; }

  DEVICE Owner read(int owner) const {
    Words<Owner> w;
#pragma unroll(Words<Owner>::Unroll)
    for (int k = 0; k < w.N; k++) w.word[k] = list[k * TileLanes + owner];
    return w.value();
  }

public:
  Count ofWarp;

  // Its barrier also frees the staging areas, which every warp has read by then.
  DEVICE Expansion(Tile &t, Piece piece, u64 tally) : first(piece.first) {
    __shared__ u64 tallies[Warps];
    const Scanned<Count> threads = scanWarp(t, Count{tally});
    if (t.peer == 0) tallies[t.warp] = threads.all.n;
    __syncthreads();
    const Scanned<Count> warps = scanWarp<Warps>(t, Count{t.peer < Warps ? tallies[t.peer] : 0});
    beforeWarp = shuffle(warps.earlier.n, t.warp), ofTile = warps.all.n, ofWarp = {copiesIn(threads.all.n)};
    nextOwner = (beforeWarp + threads.earlier.n) >> TallyBits;
    nextStart = copiesIn(beforeWarp + threads.earlier.n) - first;
  }

  // add lists the thread's next lane. Starts that are clamped are of no copy in the piece.
  DEVICE void add(u32 copies, Owner owner) {
    if (copies == 0) return;
    owner.start = max(min(nextStart, i64(PieceCopies)), -(1ll << 31));
    const auto w = Words<Owner>::of(owner);
#pragma unroll(Words<Owner>::Unroll)
    for (int k = 0; k < w.N; k++) list[k * TileLanes + nextOwner] = w.word[k];
    nextOwner++, nextStart += copies;
  }

  // spread calls write(owner, copy, address) for each copy in the piece that has
  // room. `earlier` counts the copies before this warp's lanes.
  template <int Size, class Write> DEVICE void spread(const Tile &t, Count earlier, Output out, Write write) const {
    const u64 at = earlier.n - copiesIn(beforeWarp) + first;
    const u64 end = min(at - first + copiesIn(ofTile), out.room);
    if (threadIdx.x == 0 && first == 0 && end > at + PieceCopies) t.args.report->needsHelp = 1;

    // Each warp takes an equal stretch, in rounds that are whole sectors of the output.
    const int n = within(at, PieceCopies, end), owners = ofTile >> TallyBits, skew = at % 32;
    const int stretch = (n + skew + Threads - 1) / Threads * 32;
    const int from = t.warp * stretch - skew, to = min(n, from + stretch);
    u8 *const piece = out.begin + at * Size;

    int owner = 0; // of the round's first copy
    for (int left = owners; left > 1; left -= left / 2)
      if (startOf(owner + left / 2) <= max(from, 0)) owner += left / 2;
#pragma unroll 2
    for (int round = from; round < to; round += 32) {
      const int next = owner + 1 + t.peer, copy = round + t.peer;
      const u32 gap = next < owners ? startOf(next) - round - 1 : 32;
      const u32 lasts = orWarp(gap < 32 ? 1u << gap : 0); // the copies that are their owners' last
      if (u32(copy) < u32(to)) {
        const Owner own = read(owner + count(lasts & ((1u << t.peer) - 1)));
        write(own, u64(u32(copy) - u32(own.start)), piece + u64(u32(copy)) * Size);
      }
      owner += count(lasts);
    }
  }
};
