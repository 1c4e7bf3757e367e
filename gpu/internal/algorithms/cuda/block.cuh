// ---- What all algorithms share ----
//
// A kernel is a struct of 64-bit arguments with a member run(Tile &). No block
// waits for another: what crosses blocks crosses launches. Positions and counts
// are u32s, which the host keeps a tile short of wrapping.

template <class Step> struct Call {
  Args args;
  Step step;

  DEVICE void run() const {
    Tile t(args, blockIdx.x);
    step.run(t);
  }
};

constexpr u32 None = ~0u; // as a position

DEVICE u64 threadInGrid() { return u64(blockIdx.x) * Threads + threadIdx.x; }

// mix is the finalizer of splitmix64.
DEVICE u64 mix(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// sumBefore adds up the x of the block's earlier threads. A kernel calls it once.
template <class T> DEVICE T sumBefore(const Tile &t, T x) {
  __shared__ T ofWarps[Warps];
  T upTo = x;
#pragma unroll
  for (int d = 1; d < 32; d *= 2)
    if (const T left = __shfl_up_sync(WholeWarp, upTo, d); t.peer >= d) upTo += left;
  if (t.peer == 31) ofWarps[t.warp] = upTo;
  __syncthreads();
#pragma unroll
  for (int w = 0; w < Warps - 1; w++)
    if (w < t.warp) upTo += ofWarps[w];
  return upTo - x;
}
