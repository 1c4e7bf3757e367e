// ---- Monoids ----
//
// What crosses from lane to lane is a monoid: T{} stands for no lanes at all,
// and join(t, a, b) for the lanes of a and then those of b. Where settles(b)
// holds, nothing on b's left makes a difference.

// Fields are whole words, without padding, which the compiler would shuffle byte by byte.
// Each has its own initializer. Where one of an aggregate's isn't a constant, as a float's
// identity isn't, NVRTC 13.0 leaves the members that have none unset by T{}.
#pragma pack(push, 4)

struct Count {
  u64 n{};
};

// Last is a value on the latest lane.
template <class T> struct Last {
  T value{};
  u32 some{};
};

// Maybe lends an identity to an operator, which so sees only real operands.
template <class T> struct Maybe {
  T value{};
  u32 some{};
};

// A Segment is the fold since the latest restart.
template <class T> struct Segment {
  T value{};
  u32 restarts{};
};

#pragma pack(pop)

DEVICE Count join(Tile &, Count a, Count b) { return {a.n + b.n}; }
template <class T> DEVICE Last<T> join(Tile &, Last<T> a, Last<T> b) { return b.some ? b : a; }
template <class T> DEVICE Maybe<T> join(Tile &t, Maybe<T> a, Maybe<T> b) {
  if (a.some && b.some) return {join(t, a.value, b.value), true};
  return b.some ? b : a;
}
template <class T> DEVICE Segment<T> join(Tile &t, Segment<T> a, Segment<T> b) {
  if (b.restarts) return b;
  return {join(t, a.value, b.value), a.restarts};
}

template <class T> DEVICE T operand(T x) { return x; }
template <class T> DEVICE T operand(Maybe<T> x) { return x.value; }

// extend adds a lane to a fold, or starts afresh with it.
template <class T> DEVICE T extend(Tile &t, T fold, T lane, bool fresh) {
  if (!fresh) lane = join(t, fold, lane);
  return lane;
}

template <class T> DEVICE bool settles(T) { return false; }
template <class T> DEVICE bool settles(Last<T> x) { return x.some; }
template <class T> DEVICE bool settles(Segment<T> x) { return x.restarts; }

// ---- Across a warp ----

template <class T> struct Words {
  static constexpr int N = (sizeof(T) + 3) / 4;
  static constexpr int Unroll = N <= 16 ? 16 : 1; // a wide T stays in memory, and compiles in good time
  u32 word[N];

  static DEVICE Words of(T x) {
    Words w{};
    memcpy(w.word, &x, sizeof x);
    return w;
  }
  DEVICE T value() const { return bitcast<T>(*this); }
};

// shuffle returns thread `peer`'s x, modulo 32.
template <class T> DEVICE T shuffle(T x, int peer) {
  auto w = Words<T>::of(x);
#pragma unroll(Words<T>::Unroll)
  for (int k = 0; k < w.N; k++) w.word[k] = __shfl_sync(WholeWarp, w.word[k], peer);
  return w.value();
}

// fromLeft returns the x of the thread before, or `first` where there is none.
template <class T> DEVICE T fromLeft(const Tile &t, T x, T first) {
  const T left = shuffle(x, t.peer - 1);
  return t.peer ? left : first;
}

// A Scanned is the fold of the earlier threads of a warp, and of all of them.
template <class T> struct Scanned {
  T earlier, all;
};

// scanWarp scans the first N threads.
template <int N = 32, class T> DEVICE Scanned<T> scanWarp(Tile &t, T x) {
#pragma unroll(Words<T>::Unroll)
  for (int d = 1; d < N; d *= 2)
    if (const T left = shuffle(x, t.peer - d); t.peer >= d && t.peer < N) x = join(t, left, x);
  return {fromLeft(t, x, T{}), shuffle(x, N - 1)};
}

template <class T> DEVICE Scanned<Last<T>> scanWarp(Tile &t, Last<T> x) {
  const u32 all = __ballot_sync(WholeWarp, x.some), earlier = all & ((1u << t.peer) - 1);
  const T left = shuffle(x.value, highest(earlier)), last = shuffle(x.value, highest(all));
  return {{earlier ? left : T{}, earlier != 0}, {all ? last : T{}, all != 0}};
}

// foldWarp folds the first N threads by a fixed tree, and leaves the result in thread 0.
template <int N = 32, class T> DEVICE T foldWarp(Tile &t, T x) {
#pragma unroll(Words<T>::Unroll)
  for (int d = 1; d < N; d *= 2)
    if (const T right = shuffle(x, t.peer + d); t.peer + d < N) x = join(t, x, right);
  return x;
}

DEVICE Count countWarp(const Tile &t, Mask live) {
#if __CUDA_ARCH__ >= 800
  return {__reduce_add_sync(WholeWarp, u32(count(live)))};
#else
  return {ranksInWarp(t, live).count};
#endif
}
