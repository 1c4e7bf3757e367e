#pragma pack(push, 4)
struct Op0 {
  float f0 = bitcast<float>(u32(0xff800000ull));
};
#pragma pack(pop)

DEVICE Op0 join(Tile &t, Op0 a, Op0 b) {
  const float v3 = maxF<u32>(a.f0, b.f0);
  return {v3};
}

#pragma pack(push, 4)
struct Op1 {
  float f0 = bitcast<float>(u32(0x80000000ull));
};
#pragma pack(pop)

DEVICE Op1 join(Tile &t, Op1 a, Op1 b) {
  const float v10 = a.f0 + b.f0;
  return {v10};
}

extern "C" __global__ void __launch_bounds__(Threads, 5) pass(const __grid_constant__ Args args) {
  Tile t(args, blockIdx.x, 8192);
  Run<4>::fetch(t, t.staging + 0, args.p0, args.p0.address);
  finishCopies();
  Run<4> column0;
  column0.read(t, t.staging + 0);

  const Mask live0 = lanesBefore(t, t.end());
  RowFolds<Op0> rows2(32768);
  const Mask ends5 = lanesInColumn(RowWidth - 1);
  Op0 fold4{};
  const Mask fold4Fresh = lanesInColumn(0);
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const float v6 = bitcast<float>(column0.get<u32>(i, 0));
    if (has(live0, i)) fold4 = extend(t, fold4, Op0{v6}, has(fold4Fresh, i));
    if (has(ends5, i)) rows2.note(i, fold4);
  }
  rows2.mend(t, Segment<Op0>{fold4, (live0 & lanesInColumn(0)) != 0}, live0);

  RowFolds<Op1> rows9(32896);
  const Mask ends12 = lanesInColumn(RowWidth - 1);
  Op1 fold11{};
  const Mask fold11Fresh = lanesInColumn(0);
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const float v13 = bitcast<float>(column0.get<u32>(i, 0));
    const float v14 = rows2.of(i).f0;
    const float v15 = v13 - v14;
    if (has(live0, i)) fold11 = extend(t, fold11, Op1{v15}, has(fold11Fresh, i));
    if (has(ends12, i)) rows9.note(i, fold11);
  }
  rows9.mend(t, Segment<Op1>{fold11, (live0 & lanesInColumn(0)) != 0}, live0);

  Run<4> run0{};
  #pragma unroll
  for (int i = 0; i < Lanes; i++) {
    const float v1 = bitcast<float>(column0.get<u32>(i, 0));
    const float v7 = rows2.of(i).f0;
    const float v8 = v1 - v7;
    const float v16 = rows9.of(i).f0;
    const float v17 = v8 + v16;
    run0.set(i, 0, bitcast<u32>(v17));
  }
  run0.store<u32>(t, args.out0, t.end());
  const Ranks ranks0 = ranksBefore(t, t.end());
  if (t.last() && threadIdx.x == Threads - 1) {
    args.report->results[0] = ranks0.warp + ranks0.count;
  }
}
