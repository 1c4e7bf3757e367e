struct Carry1 {
  Last<u32> last1{};
  Last<u64> last2{};
  static constexpr int Offset = 0;
  static constexpr bool Exact = true;
};
static_assert(Words<Carry1>::N <= 8);
DEVICE Carry1 join(Tile &t, Carry1 a, Carry1 b) { return {join(t, a.last1, b.last1), join(t, a.last2, b.last2)}; }
DEVICE bool settles(Carry1 c) { return settles(c.last1) && settles(c.last2); }

struct Carry2 {
  Count count3{};
  static constexpr int Offset = 8;
  static constexpr bool Exact = true;
};
static_assert(Words<Carry2>::N <= 4);
DEVICE Carry2 join(Tile &t, Carry2 a, Carry2 b) { return {join(t, a.count3, b.count3)}; }
DEVICE bool settles(Carry2 c) { return settles(c.count3); }

extern "C" __global__ void __launch_bounds__(Threads, 4) pass(const __grid_constant__ Args args) {
  Tile t(args, takeTicket(args));
  Run<1>::fetch(t, t.staging + 0, args.p0, args.p0.address);
  __shared__ u8 table5[256];
  #pragma unroll 1
  for (int byte = threadIdx.x; byte < 256; byte += Threads) {
    const bool v6 = u8(byte) == u8(32);
    const bool v7 = u8(byte) == u8(10);
    const bool v8 = v6 | v7;
    table5[byte] = v8;
  }
  bool halo9{};
  if (t.peer == 0) {
    const u64 v11 = t.start + 0xffffffffffffffffull;
    const u8 v12 = peek<u8>(args.p0, args.p0.address + v11);
    const bool v13 = v12 == u8(32);
    const bool v14 = v12 == u8(10);
    const bool v15 = v13 | v14;
    const bool v16 = t.start == 0ull;
    const bool v17 = !v16;
    const bool v18 = v15 & v17;
    halo9 = v18;
  }
  if (threadIdx.x == 0) Slot<Carry1>(t, t.index).warm();
  if (threadIdx.x == 0) Slot<Carry2>(t, t.index).warm();
  finishCopies();
  Run<1> column0;
  column0.read(t, t.staging + 0);
  __syncthreads(); // the tables are full

  const Mask live1 = lanesBefore(t, args.length + 1); // "ChunkBy"
  const Mask m4 = column0.lookUp(table5, 0);
  const bool before10 = fromLeft(t, has(m4, Lanes - 1), halo9);
  const Mask m19 = m4 << 1 | before10;
  const Mask m20 = m4 ^ m19;
  const Mask m21 = laneAt(t, args.length);
  const Mask m22 = t.start == 0;
  const Mask m23 = m21 | m22;
  const Mask m24 = m20 | m23;
  const Mask live2 = live1 & m24; // "Filter"
  const Last<u32> last1{has(m4, highest(live2 | 1)), live2 != 0};
  const auto last1InWarp = scanWarp(t, last1);
  const int latest25 = highest(live2 | 1);
  const u64 v26 = t.start + latest25;
  const Last<u64> last2{v26, live2 != 0};
  const auto last2InWarp = scanWarp(t, last2);
  post(t, Carry1{last1InWarp.all, last2InWarp.all});
  const Carry1 carry1 = receive<Carry1>(t);
  const auto last1Before = join(t, carry1.last1, last1InWarp.earlier);
  const auto last2Before = join(t, carry1.last2, last2InWarp.earlier);

  const Mask m27 = ~m22;
  const Mask live3 = live2 & m27; // "Filter"
  const Mask m28 = previous(live2, m4, bool(last1Before.value));
  const Mask m29 = ~m28;
  const Mask live4 = live3 & m29; // "Filter"
  Ranks ranks4 = ranksInWarp(t, live4);
  post(t, Carry2{{ranks4.count}});
  const auto pack0 = [&](u32 first) {
    u32 at = (ranks4.thread - first) * 4;
    #pragma unroll
    for (int w = 0; w < MaskWords; w++)
    for (u32 rest = word(live4, w); rest; rest &= rest - 1) {
      const Lane i(w, rest);
      const u64 v30 = t.start + i;
      const u32 v31 = u32(v30);
      u64 v32 = last2Before.value;
      if (const int earlier33 = latestBefore(live2, i); earlier33 >= 0) {
        const u64 v34 = t.start + earlier33;
        v32 = v34;
      }
      const u32 v35 = u32(v32);
      const u32 v36 = v31 - v35;
      if (at <= StagingBytes - 4) put(t.staging + at, v36);
      at += 4;
    }
  };
  pack0(0);
  const Carry2 carry2 = receive<Carry2>(t);
  ranks4.warp = carry2.count3.n;

  Packer<u32, 4>::drain(t, args.out0, ranks4, pack0);
  if (t.last() && threadIdx.x == Threads - 1) {
    args.report->results[0] = ranks4.warp + ranks4.count;
  }
}
