#pragma pack(push, 4)
struct Owner {
  i32 start;
  u32 f0;
};
#pragma pack(pop)

struct Carry1 {
  Count copies1{};
  static constexpr int Offset = 0;
  static constexpr bool Exact = true;
};
static_assert(Words<Carry1>::N <= 4);
DEVICE Carry1 join(Tile &t, Carry1 a, Carry1 b) { return {join(t, a.copies1, b.copies1)}; }
DEVICE bool settles(Carry1 c) { return settles(c.copies1); }

extern "C" __global__ void __launch_bounds__(Threads, 3) pass(const __grid_constant__ Args args) {
  const Piece piece = claimPiece(args, &Carry1::copies1, args.out0);
  if (piece.tile < 0) return;
  Tile t(args, piece.tile);
  Run<4>::fetch(t, t.staging + 0, args.p1, args.p1.address);
  Run<4>::fetch(t, t.staging + 3584, args.p0, args.p0.address);
  if (threadIdx.x == 0) Slot<Carry1>(t, t.index).warm();
  finishCopies();
  Run<4> column0;
  column0.read(t, t.staging + 0);
  Run<4> column1;
  column1.read(t, t.staging + 3584);

  const Mask live0 = lanesBefore(t, args.length);
  u64 tally = 0;
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const u32 v2 = column1.get<u32>(i, 0);
    if (has(live0, i)) tally += tallyOf(v2);
  }
  Expansion<Owner> expansion(t, piece, tally); // "Expand"
  post(t, Carry1{expansion.ofWarp});
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const u32 v3 = column1.get<u32>(i, 0);
    const u32 v4 = column0.get<u32>(i, 0);
    if (has(live0, i)) expansion.add(v3, {0, v4});
  }
  const Carry1 carry1 = receive<Carry1>(t);
  const Count copies1Before = carry1.copies1;

  expansion.spread<4>(t, copies1Before, args.out0, [&](Owner owner, u64 copy, u8 *to) {
    put(to, owner.f0);
  });
  if (args.helped) return;
  if (t.last() && threadIdx.x == Threads - 1) {
    args.report->results[0] = copies1Before.n + expansion.ofWarp.n;
  }
}
