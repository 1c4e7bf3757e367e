// ---- The rows of a pass's hash table, in the order that their keys were first seen ----

// Rows are as the pass has left them. The second word of each is the complement of its key's first position.
struct Rows {
  const u8 *rows;
  const u32 *slots;
  u64 n;

  DEVICE const u8 *row(u32 number) const { return rows + u64(slots[number]) * RowBytes; }
  DEVICE u64 first(u32 number) const { return ~((const u64 *)row(number))[1]; }
};

// OrderFew has a warp for each key, which counts the keys before it.
struct OrderFew : Rows {
  u32 *order;

  DEVICE void run(Tile &t) const {
    const u32 number = threadInGrid() / 32;
    if (number >= n) return;
    const u64 own = first(number);
    u32 before = 0;
#pragma unroll 4
    for (u32 other = t.peer; other < n; other += 32) before += first(other) < own;
    for (int d = 1; d < 32; d *= 2) before += __shfl_xor_sync(WholeWarp, before, d);
    if (t.peer == 0) order[before] = number;
  }
};

// ListFirsts is for a sort of many.
struct ListFirsts : Rows {
  u64 *firsts;

  DEVICE void run(Tile &) const {
    if (const u64 number = threadInGrid(); number < n) firsts[number] = first(number);
  }
};

// CopyRows copies the keys' strings to `text`, and gives them their offsets there for addresses.
struct CopyRows : Rows {
  const u32 *order;
  Array<Key> keys;
  Array<Value> folds;
  u8 *text;
  u64 *textUsed;

  DEVICE void run(Tile &) const {
    const u64 rank = threadInGrid();
    if (rank >= n) return;
    const u8 *const from = row(order[rank]);
    Key key = *(const Key *)(from + KeyAt);
#pragma unroll
    for (int at = 0; at + 16 <= sizeof key; at += 8)
      if (Strings >> at / 8 & 1) {
        const u8 *const words = from + KeyAt + at;
        const bool isShort = words[15] >= 0x80; // see keys.cuh
        const u8 *const bytes = isShort ? words : (const u8 *)key.get<u64>(at);
        const u64 size = isShort ? words[15] - 0x80 : key.get<u64>(at + 8), offset = atomicAdd(textUsed, size);
        for (u64 i = 0; i < size; i++) text[offset + i] = bytes[i];
        key.units[at / 8] = offset, key.units[at / 8 + 1] = size;
      }
    keys.set(rank, key), folds.set(rank, *(const Value *)(from + FoldAt));
  }
};
