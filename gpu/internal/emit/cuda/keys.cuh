// ---- Keys ----
//
// A Key is the memory of a Go value, in Words, with zeros where == doesn't look.
// Strings has a bit for each word that is a string's address. The next is its length.
// In a table, a string of up to 15 bytes is those instead, and then Short plus its length.

struct Key {
  Word words[KeyWords];
};

constexpr u64 Short = 0x80;

// A narrow key is its own tag. Any other's is its hash, so equal tags prove nothing.
constexpr bool Narrow = KeyWords == 1;

DEVICE u32 scramble(u32 x) { return x *= 0x7feb352d, (x ^ x >> 15) * 0x846ca68b; }
DEVICE u64 scramble(u64 x) { return x *= 0xbf58476d1ce4e5b9, (x ^ x >> 32) * 0x94d049bb133111eb; }

// firstBytes returns up to 8 of the n bytes at an address. It reads only aligned words that hold one of them.
DEVICE u64 firstBytes(u64 address, u64 n) {
  const u32 skew = address % 8;
  u64 x = loadAligned<u64>(address - skew) >> 8 * skew;
  if (skew > 0 && n > 8 - skew) x |= loadAligned<u64>(address - skew + 8) << (64 - 8 * skew);
  return n < 8 ? x & ((1ull << 8 * n) - 1) : x;
}

DEVICE Key shortened(Key key) {
#pragma unroll
  for (int w = 0; w + 1 < KeyWords; w++)
    if (const u64 address = key.words[w], n = key.words[w + 1]; Strings >> w & 1 && n < 16) {
      key.words[w] = n > 0 ? firstBytes(address, n) : 0;
      key.words[w + 1] = (n > 8 ? firstBytes(address + 8, n - 8) : 0) | (Short + n) << 56;
    }
  return key;
}

// isLong says that a word is the address of a string that hasn't been shortened.
DEVICE bool isLong(Key key, int w) { return Strings >> w & 1 && key.words[(w + 1) % KeyWords] < Short << 56; }

// tagOf depends on a seed that is new for each run, so that no input is always slow. Only a narrow key's can be 0.
DEVICE Word tagOf(Key key, u64 seed) {
  if constexpr (Narrow) return key.words[0] ^ seed;
  const auto add = [&](u64 x) { seed = scramble(seed ^ x), seed ^= seed >> 32; };
#pragma unroll
  for (int w = 0; w < KeyWords; w++)
    if (isLong(key, w))
      for (u64 at = 0, n = key.words[(w + 1) % KeyWords]; at < n; at += 8) add(firstBytes(key.words[w] + at, n - at));
    else
      add(key.words[w]);
  return seed | 1;
}

// placeOf returns where the search for a tag starts, among 2^bits slots.
DEVICE u32 placeOf(Word tag, int bits) { return (Narrow ? scramble(tag) : tag) >> (8 * sizeof tag - bits); }

// equal takes two keys that have one tag. Another thread has written the second.
DEVICE bool equal(Key a, const volatile Key &b) {
  if constexpr (Narrow) return true;
#pragma unroll
  for (int w = KeyWords - 1; w >= 0; w--) // so lengths come before bytes
    if (const u64 other = b.words[w]; isLong(a, w)) {
      for (u64 at = 0, n = a.words[(w + 1) % KeyWords]; at < n; at += 8)
        if (firstBytes(a.words[w] + at, n - at) != firstBytes(other + at, n - at)) return false;
    } else if (a.words[w] != other) {
      return false;
    }
  return true;
}

DEVICE u64 bytesOfStrings(Key key) {
  u64 bytes = 0;
#pragma unroll
  for (int w = 0; w + 1 < KeyWords; w++)
    if (Strings >> w & 1) bytes += isLong(key, w) ? key.words[w + 1] : (u64(key.words[w + 1]) >> 56) - Short;
  return bytes;
}

// ---- Folding one field, from many threads at once ----

// update sets a field to f of itself. A minimum or a maximum seldom changes, and so is only read.
template <class T, class F> DEVICE void update(T *field, F f) {
  using Cell = decltype(T() + 0u);
  Cell *const cell = (Cell *)((u8 *)field - u64(field) % sizeof(Cell));
  const int shift = u64(field) % sizeof(Cell) * 8;
  for (Cell old = *(volatile Cell *)cell;;) {
    const Cell changed = Cell(T(old >> shift) ^ f(T(old >> shift))) << shift;
    if (changed == 0) return;
    const Cell seen = atomicCAS(cell, old, old ^ changed);
    if (seen == old) return;
    old = seen;
  }
}

// increase adds to a field. Shared memory would add 64 bits by a loop, so there it adds the halves.
template <bool Shared, class T> DEVICE void increase(T *field, T x) {
  if constexpr (Shared && sizeof(T) == 8) {
    const u32 low = x, high = u32(x >> 32) + (atomicAdd((u32 *)field, low) > ~low);
    if (high) atomicAdd((u32 *)field + 1, high);
  } else {
    atomicAdd(field, x);
  }
}
