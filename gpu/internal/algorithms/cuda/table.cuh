// ---- A hash table of first positions ----
//
// Insert, Mark<IsFirst> and Classify give each element its class: the rank of
// its key among the distinct keys, in the order that they were first seen.

// A Field is a T, whose bits are a U, that == looks at.
template <class T, class U, int Offset> struct Field {
  static DEVICE T of(const Key &key) { return bitcast<T>(key.get<U>(Offset)); }
  static DEVICE u64 bits(const Key &key) { return of(key) == T(0) ? 0 : key.get<U>(Offset); } // -0 is +0
};

template <class... Fields> struct Equality {
  static DEVICE bool equal(const Key &a, const Key &b) { return (true & ... & (Fields::of(a) == Fields::of(b))); }
  static DEVICE u64 hash(const Key &key, u64 seed) { return ((seed = mix(seed ^ Fields::bits(key))), ..., seed); }
};

// Insert finds the slot of each key from `begin` to `end`, by linear probing.
// A slot holds the least position yet seen of one key, and never changes key.
template <class Keys> struct Insert {
  Array<Key> keys;
  u64 begin, end;
  u32 *table; // with more slots than keys
  u64 mask, seed;
  u32 *slots;

  DEVICE void run(Tile &) const {
    if (const u64 position = begin + threadInGrid(); position < end) slots[position] = insert(position);
  }

  DEVICE u32 insert(u32 position) const {
    const Key key = keys[position];
    // A key with a NaN equals nothing, so its copies mustn't all probe the same slots.
    const u64 hash = Keys::equal(key, key) ? Keys::hash(key, seed) : mix(seed ^ position);
    for (u32 slot = hash & mask;; slot = (slot + 1) & mask) {
      // A common key is answered by the SM's cache. A stale answer only costs an atomic.
      u32 holder = __ldca(table + slot);
      if (holder == None) holder = atomicCAS(table + slot, None, position);
      if (holder == None) return slot;
      if (Keys::equal(key, keys[holder])) {
        if (position < holder) atomicMin(table + slot, position);
        return slot;
      }
    }
  }
};

struct IsFirst {
  const u32 *table, *slots;

  DEVICE bool operator()(u32 position) const { return table[slots[position]] == position; }
};

// Classify replaces each slot by its class, and writes out each class's first key.
struct Classify {
  Array<Key> keys;
  u64 n;
  const u32 *table;
  Subset firsts;
  u32 *slots;
  Array<Key> out;

  DEVICE void run(Tile &) const {
    if (const u64 position = threadInGrid(); position < n) {
      const u32 first = table[slots[position]], rank = firsts.rank(first);
      slots[position] = rank;
      if (first == position) out.set(rank, keys[position]);
    }
  }
};
