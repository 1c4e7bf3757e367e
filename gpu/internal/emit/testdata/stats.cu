#pragma pack(push, 4)
struct Op0 {
  u64 f0 = 0ull;
  float f1 = bitcast<float>(u32(0x7f800000ull));
  float f2 = bitcast<float>(u32(0xff800000ull));
  double f3 = bitcast<double>(u64(0x8000000000000000ull));
  double f4 = bitcast<double>(u64(0x8000000000000000ull));
};
#pragma pack(pop)

DEVICE Op0 join(Tile &t, Op0 a, Op0 b) {
  const u64 v5 = a.f0 + b.f0;
  const float v6 = minF<u32>(a.f1, b.f1);
  const float v7 = maxF<u32>(a.f2, b.f2);
  const double v8 = a.f3 + b.f3;
  const double v9 = a.f4 + b.f4;
  return {v5, v6, v7, v8, v9};
}

struct Totals {
  Count count1{};
  Op0 total10{};
  static constexpr int Offset = 0;
  static constexpr bool Exact = false;
};
static_assert(Words<Totals>::N <= 12);
DEVICE Totals join(Tile &t, Totals a, Totals b) { return {join(t, a.count1, b.count1), join(t, a.total10, b.total10)}; }
DEVICE bool settles(Totals c) { return settles(c.count1) && settles(c.total10); }

extern "C" __global__ void __launch_bounds__(Threads, 3) pass(const __grid_constant__ Args args) {
  Tile t(args, takeTicket(args));
  Run<4>::fetch(t, t.staging + 0, args.p0, args.p0.address);
  if (threadIdx.x == 0) Slot<Totals>(t, t.index).warm();
  finishCopies();
  Run<4> column0;
  column0.read(t, t.staging + 0);

  const Mask live0 = lanesBefore(t, args.length);
  Mask m2 = 0;
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const float v3 = bitcast<float>(column0.get<u32>(i, 0));
    const bool v4 = float(0) < v3;
    if (v4) m2 |= Mask(1) << i;
  }
  const Mask live1 = live0 & m2; // "Filter"
  Op0 fold11{};
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const float v12 = bitcast<float>(column0.get<u32>(i, 0));
    const double v13 = double(v12);
    const double v14 = v13 * v13;
    if (has(live1, i)) fold11 = join(t, fold11, Op0{1ull, v12, v12, v13, v14});
  }
  const Op0 total10 = fold11;
  Totals totals{countWarp(t, live1), foldWarp(t, total10)};
  if (foldLaunch(t, totals)) {
    args.report->results[0] = totals.count1.n;
    args.report->results[1] = totals.total10.f0;
    args.report->results[2] = bitcast<u32>(totals.total10.f1);
    args.report->results[3] = bitcast<u32>(totals.total10.f2);
    args.report->results[4] = bitcast<u64>(totals.total10.f3);
    args.report->results[5] = bitcast<u64>(totals.total10.f4);
  }
}
