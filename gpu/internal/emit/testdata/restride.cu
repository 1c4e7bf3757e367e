struct Carry1 {
  Count count1{};
  static constexpr int Offset = 0;
  static constexpr bool Exact = true;
};
static_assert(Words<Carry1>::N <= 4);
DEVICE Carry1 join(Tile &t, Carry1 a, Carry1 b) { return {join(t, a.count1, b.count1)}; }
DEVICE bool settles(Carry1 c) { return settles(c.count1); }

extern "C" __global__ void __launch_bounds__(Threads, 3) pass(const __grid_constant__ Args args) {
  Tile t(args, takeTicket(args));
  Run<4>::fetch(t, t.staging + 0, args.p0, args.p0.address);
  if (threadIdx.x == 0) Slot<Carry1>(t, t.index).warm();
  finishCopies();
  Run<4> column0;
  column0.read(t, t.staging + 0);

  const Mask live0 = lanesBefore(t, args.length);
  Mask m2 = 0;
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const u32 v3 = column0.get<u32>(i, 0);
    const u32 v4 = v3 * 5u;
    const u32 v5 = v4 + 1u;
    const u32 v6 = remS<i32>(v5, 3u);
    const bool v7 = v6 == 0u;
    if (v7) m2 |= Mask(1) << i;
  }
  const Mask m8 = ~m2;
  const Mask live1 = live0 & m8; // "Filter"
  Ranks ranks1 = ranksInWarp(t, live1);
  post(t, Carry1{{ranks1.count}});
  u8 *to0 = t.staging + ranks1.thread * 4;
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const u32 v9 = column0.get<u32>(i, 0);
    const u32 v10 = v9 * 5u;
    const u32 v11 = v10 + 1u;
    const u32 v12 = i32(v11) >> 1u % 32;
    if (has(live1, i)) {
      put(to0, v12);
      to0 += 4;
    }
  }
  const Carry1 carry1 = receive<Carry1>(t);
  ranks1.warp = carry1.count1.n;

  Packer<u32, 4>::copySlice(t, args.out0, ranks1, Slice{0ull, 3, ~0ull});
  const Ranks ranks2 = Slice{0ull, 3, ~0ull}.ranks(ranks1);
  if (t.last() && threadIdx.x == Threads - 1) {
    args.report->results[0] = ranks2.warp + ranks2.count;
  }
}
