// ---- Loads and stores ----

template <class T> __device__ __noinline__ T loadBytes(u64 address) {
  T x;
  for (u32 k = 0; k < sizeof x; k++) ((u8 *)&x)[k] = __ldg((const u8 *)address + k);
  return x;
}

template <class T> DEVICE T loadAligned(u64 address) { return __ldg((const T *)address); }
template <class T> DEVICE T load(u64 address) { return address % sizeof(T) ? loadBytes<T>(address) : loadAligned<T>(address); }

// peek gives zero for what lies outside m.
template <class T> DEVICE T peek(Memory m, u64 address) { return m.holds(address, sizeof(T)) ? load<T>(address) : 0; }

template <class T> DEVICE void put(u8 *to, T x) { *(T *)to = x; }

// These move two words that other blocks read or write meanwhile.
DEVICE void writePair(u64 *to, u64 a, u64 b) {
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(a), "l"(b) : "memory");
}
DEVICE void readPair(const u64 *from, u64 &a, u64 &b) {
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];" : "=l"(a), "=l"(b) : "l"(from) : "memory");
}

// startCopy copies a T from global to shared memory, by the time of finishCopies.
template <class T> DEVICE void startCopy(u8 *to, u64 from) {
#if __CUDA_ARCH__ >= 800
  const u32 shared = __cvta_generic_to_shared(to);
  if constexpr (sizeof(T) == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared), "l"(from) : "memory");
#else
  put(to, loadAligned<T>(from));
#endif
}

DEVICE void finishCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncwarp();
}

// prefetch asks the L2 cache for memory that a later tile will fetch. The bus
// then stays busy while tiles wait for one another.
DEVICE void prefetch(const Tile &t, Memory m, u64 from, u32 bytes) {
#if __CUDA_ARCH__ >= 900
  if (Ahead > 0 && t.peer == 0 && m.holds(from, bytes))
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
#endif
}

// staged is where a byte of a warp's stretch lies in shared memory. If runs are
// an even number of 16-byte vectors, a swizzle keeps them in different banks.
DEVICE u32 staged(u32 byte, u32 runBytes) { return runBytes % 32 ? byte : byte ^ (byte >> 3 & 0x70); }

// fetchUneven stages a stretch that is not aligned to a vector, or not all inside m.
__device__ __noinline__ void fetchUneven(u8 *to, Memory m, u64 from, u32 runBytes) {
  const u32 first = threadIdx.x % 32 * 4, end = 32 * runBytes, skew = from % 4;
  if (from - m.begin >= m.size && m.begin - from >= end) return; // no lane here uses it
  if (skew == 0 && m.holds(from, end)) {
#pragma unroll 4
    for (u32 b = first; b < end; b += 128) startCopy<u32>(to + staged(b, runBytes), from + b);
  } else if (m.holds(from - skew, end + 4)) {
#pragma unroll 4
    for (u32 b = first; b < end; b += 128) {
      const u64 word = from - skew + b;
      put(to + staged(b, runBytes), __funnelshift_r(loadAligned<u32>(word), loadAligned<u32>(word + 4), 8 * skew));
    }
  } else {
#pragma unroll 4
    for (u32 b = first / 4; b < end; b += 32) to[staged(b, runBytes)] = peek<u8>(m, from + b);
  }
}

// extract returns the unsigned T at some byte of registers.
template <class T> DEVICE T extract(const u32 *words, int byte) {
  const int w = byte / 4, skew = byte % 4;
  if constexpr (sizeof(T) == 8)
    return u64(extract<u32>(words, byte + 4)) << 32 | extract<u32>(words, byte);
  else
    return T(skew + sizeof(T) <= 4 ? words[w] >> 8 * skew : __funnelshift_r(words[w], words[w + 1], 8 * skew));
}

// A Run is a thread's elements of an array, Step bytes apart, in registers.
// It travels through shared memory, so that the warp's accesses coalesce.
// Every index must be a constant once loops are unrolled.
template <int Step> struct Run {
  static constexpr bool Backward = Step < 0;
  static constexpr int Size = Backward ? -Step : Step, Bytes = Size * Lanes;
  static constexpr bool Vectors = Bytes % 16 == 0;
  u32 words[Bytes / 4];

  static DEVICE int byteOf(int i, int offset) { return (Backward ? Lanes - 1 - i : i) * Size + offset; }

  // fetch starts to copy the warp's stretch of the array whose element 0 is at `origin`.
  static DEVICE void fetch(const Tile &t, u8 *to, Memory m, u64 origin) {
    const u64 from = origin + (t.warpStart + (Backward ? WarpLanes - 1 : 0)) * Step;
    if (from % 16 == 0 && m.holds(from, 32 * Bytes)) {
      const u64 own = from + 16 * t.peer;
#pragma unroll
      for (int row = 0; row < 32 * Bytes; row += 512)
        if (Vectors || row + 16 * t.peer < 32 * Bytes) startCopy<uint4>(to + staged(row | 16 * t.peer, Bytes), own + row);
    } else {
      fetchUneven(to, m, from, Bytes);
    }
    prefetch(t, m, (from + Ahead * Step) / 16 * 16, 32 * Bytes);
  }

  DEVICE void read(const Tile &t, const u8 *from) {
#pragma unroll
    for (int w = 0; w < Bytes / 4; w += Vectors ? 4 : 1) {
      const u8 *at = from + staged((Backward ? 31 - t.peer : t.peer) * Bytes + 4 * w, Bytes);
      if constexpr (Vectors) {
        const uint4 v = *(const uint4 *)at;
        words[w] = v.x, words[w + 1] = v.y, words[w + 2] = v.z, words[w + 3] = v.w;
      } else {
        words[w] = *(const u32 *)at;
      }
    }
    __syncwarp();
  }

  // get returns the unsigned T at `offset` in element i.
  template <class T> DEVICE T get(int i, int offset) const { return extract<T>(words, byteOf(i, offset)); }

  // lookUp returns the lanes whose byte at `offset` has a 1 in the table.
  DEVICE Mask lookUp(const u8 *table, int offset) const {
    u32 bits[2] = {};
#pragma unroll
    for (int i = Lanes - 1; i >= 0; i--) {
      const int byte = byteOf(i, offset);
      bits[i / 32] = 2 * bits[i / 32] + table[__byte_perm(words[byte / 4], 0, 0x4440 + byte % 4)];
    }
    return Mask(u64(bits[1]) << 32 | bits[0]);
  }

  // set fills in an aligned field, which was zero.
  template <class T> DEVICE void set(int i, int offset, T x) {
    const int byte = byteOf(i, offset);
    words[byte / 4] |= u32(x) << 8 * (byte % 4);
    if constexpr (sizeof(T) == 8) words[byte / 4 + 1] = x >> 32;
  }

  // store writes the lanes below `end`. The output is aligned to a Unit.
  template <class Unit> DEVICE void store(const Tile &t, Output out, u64 end) const {
#pragma unroll
    for (int w = 0; w < Bytes / 4; w += Vectors ? 4 : 1) {
      u8 *at = t.staging + staged(t.peer * Bytes + 4 * w, Bytes);
      if constexpr (Vectors)
        put(at, uint4{words[w], words[w + 1], words[w + 2], words[w + 3]});
      else
        put(at, words[w]);
    }
    __syncwarp();
    u8 *to = out.begin + t.warpStart * Size;
    const u32 bytes = Size * within(t.warpStart, WarpLanes, min(end, out.room));
    if (bytes == 32 * Bytes && u64(to) % 16 == 0) {
#pragma unroll
      for (int row = 0; row < 32 * Bytes; row += 512)
        if (const u32 b = row + 16 * t.peer; Vectors || b < 32 * Bytes) put(to + b, *(const uint4 *)(t.staging + staged(b, Bytes)));
    } else {
#pragma unroll 4
      for (u32 b = t.peer * sizeof(Unit); b < bytes; b += 32 * sizeof(Unit)) put(to + b, *(const Unit *)(t.staging + staged(b, Bytes)));
    }
    __syncwarp();
  }
};

// A Packer is a compacting store of elements of Size bytes, aligned to a Unit.
// A warp packs its survivors in its staging area and then copies them out.
template <class Unit, int Size> struct Packer {
  static constexpr u32 Units = Size / sizeof(Unit), Room = StagingBytes / Size;

  // copy writes packed elements skip, skip + step, ... to out[first : first + n].
  static DEVICE void copy(const Tile &t, Output out, u64 first, u32 n, u32 skip = 0, u32 step = 1) {
    __syncwarp();
    const Unit *from = (const Unit *)t.staging + skip * Units;
    Unit *to = (Unit *)out.begin + first * Units;
    const u32 units = Units * within(first, n, out.room);
    // Threads start short of the first unit, so that each round writes whole sectors.
    const auto move = [&](u32 u) { to[u] = from[u / Units * step * Units + u % Units]; };
    const u32 head = t.peer - u32(u64(to) / sizeof(Unit) % 32);
    if (head < units) move(head);
#pragma unroll 4
    for (u32 u = head + 32; u < units; u += 32) move(u);
    __syncwarp();
  }

  // copySlice applies a slice to its parent's packed lanes.
  static DEVICE void copySlice(const Tile &t, Output out, Ranks parent, Slice s) {
    const Ranks r = s.ranks(parent);
    copy(t, out, r.warp, r.count, r.count ? s.start + r.warp * s.step - parent.warp : 0, s.step);
  }

  // drain is for survivors that may not all fit. pack(k) packs those from the
  // warp's k'th on that do, and has been called for 0.
  template <class Pack> static DEVICE void drain(const Tile &t, Output out, Ranks r, Pack pack) {
    for (u32 k = 0;; pack(k)) {
      copy(t, out, r.warp + k, min(r.count - k, Room));
      if ((k += Room) >= r.count) return;
    }
  }
};
