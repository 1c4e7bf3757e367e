// ---- A hash table ----
//
// The table has a row for each key, in device memory. A block takes many tiles,
// and keeps the first keys that it meets in shared memory. If the operator
// commutes exactly, threads fold into either by atomics. If not, there must be
// few keys: each warp takes consecutive lanes and has a fold of its own for
// every key, and those are joined in order at the end.
//
// A histogram's rows are its bins, of which there are `room`.

// A Row is all zeros until a thread claims it by its tag. It is ready once `first` is set.
struct alignas(16) Row {
  u64 tag;
  u64 first; // the complement of the key's first position
  alignas(8) Key key;
  u64 fold[FoldWords + InOrder]; // as it lies in Go's memory, and then the key's number, which counts claims
};
static_assert(sizeof(Row) == RowBytes);

DEVICE Row *rowAt(const Table &table, u64 slot) { return (Row *)table.rows + slot; }

// isFull says that the launch is of no more use.
DEVICE bool isFull(const Table &table) { return *(volatile u32 *)&table.counts->keys > table.room; }

DEVICE void begin(const Table &table, u32 slot, Key key, u64 first) {
  Row *const row = rowAt(table, slot);
  const u32 number = atomicAdd(&table.counts->keys, 1);
  if (Strings) atomicAdd(&table.counts->bytes, bytesOfStrings(key));
  if (number < table.room) table.slots[number] = slot;
  if constexpr (InOrder) row->fold[FoldWords] = min(u64(number), table.room - 1);
  row->key = key;
  setFold(row->fold, Fold{});
  __threadfence();
  atomicMax(&row->first, first);
}

// find returns a key's row, or null if the table is full, and notes that the key is at a position.
// It probes linearly. The one key whose tag is 0 has a row past the others.
DEVICE Row *find(const Table &table, Key key, Word tag, u64 position) {
  const u64 slots = 1ull << table.bits, wanted = tag ? tag : 1;
  for (u64 slot = tag ? placeOf(tag, table.bits) : slots, probes = 1;; slot = (slot + 1) & (slots - 1), probes++) {
    Row *const row = rowAt(table, slot);
    u64 seen, first;
    readPair(&row->tag, seen, first);
    if ((seen == 0 || probes % 16 == 0) && isFull(table)) return nullptr;
    if (seen == 0 && (seen = atomicCAS(&row->tag, 0ull, wanted)) == 0) return begin(table, slot, key, ~position), row;
    if (seen != wanted) continue;
    for (; first == 0; __threadfence()) __nanosleep(BackOff), first = *(volatile u64 *)&row->first;
    if (!equal(key, row->key)) continue;
    if (first < ~position) atomicMax(&row->first, ~position);
    return row;
  }
}

__device__ __noinline__ void addToRow(const Table &table, Key key, Word tag, u64 position, Fold x) {
  if (Row *row = find(table, key, tag, position)) accumulate<false>(row->fold, x);
}

// addToTable is addToRow for the threads of a warp that are live. Most find their rows ready, and do that in step.
DEVICE void addToTable(const Table &table, bool live, Key key, Word tag, u64 position, Fold x) {
  if constexpr (Bins) {
    if (live) accumulate<false>((u64 *)table.rows + key.words[0], x);
    return;
  }
  constexpr int Probes = 4;
  u32 slot = placeOf(tag, table.bits);
  u64 seen = 0, first = 0;
  bool searching = live && tag;
#pragma unroll 1
  for (int probes = 0; probes < Probes && __any_sync(WholeWarp, searching); probes++) {
    if (searching) readPair(&rowAt(table, slot)->tag, seen, first);
    if ((searching = searching && seen != 0 && seen != tag)) slot = (slot + 1) & ((1ull << table.bits) - 1);
  }
  if (seen == tag && first >= ~position && equal(key, rowAt(table, slot)->key))
    accumulate<false>(rowAt(table, slot)->fold, x);
  else if (live)
    addToRow(table, key, tag, position, x);
  __syncwarp();
}

__device__ __noinline__ u32 numberOf(const Table &table, Key key, Word tag, u64 position) {
  const volatile Row *row = find(table, key, tag, position);
  return row ? row->fold[FoldWords + InOrder - 1] : 0;
}

// A BlockTable is a block's part, in shared memory. Its positions count from the launch's first lane.
class BlockTable {
  static constexpr int Slots = 1 << CacheBits, Numbers = 1 << NumberBits, MostBuckets = 8;
  static constexpr int Ways = BucketBytes / sizeof(Word);
  static constexpr u32 Unclaimed = ~0u;

  // A thread claims a slot by its first position. It is ready once its tag is set.
  // A Bucket is the tags that one load gets. It fills from its first slot on.
  struct alignas(BucketBytes) Bucket {
    Word tags[Ways];
  };
  alignas(Bucket) Word tags[Slots];
  u32 firsts[Slots];
  Key keys[Narrow ? 1 : Slots];
  u64 folds[InOrder ? 1 : Slots][FoldWords];
  u32 numbers[InOrder ? Slots : 1];
  Words<Monoid> ofWarps[InOrder ? Warps * Numbers : 1];
  u32 filled, ticket;

  static DEVICE BlockTable &own() { return *(BlockTable *)((u8 *)stagingAreas + TableOffset); }

  // claim gives an empty slot to a key, unless another thread is there first.
  static __device__ __noinline__ void claim(const Args &args, u32 slot, Key key, Word tag, u32 position) {
    BlockTable &b = own();
    if (atomicCAS(&b.firsts[slot], Unclaimed, position) != Unclaimed) return;
    atomicAdd(&b.filled, 1);
    if (!Narrow) b.keys[slot] = key;
    if (InOrder) b.numbers[slot] = numberOf(args.table, key, tag, args.from + position);
    if (!InOrder) setFold(b.folds[slot], Fold{});
    __threadfence_block();
    *(volatile Word *)&b.tags[slot] = tag;
  }

  // slotOf returns -1 for a key that there is no room for. All of the warp searches in step:
  // threads that left one by one would stay apart, and take the rest of their lanes alone.
  DEVICE int slotOf(const Args &args, bool live, Key key, Word tag, u32 position) {
    int found = -1, left = live && tag ? MostBuckets : 0;
    u32 first = placeOf(tag, CacheBits) & -Ways;
#pragma unroll 1
    do {
      const Bucket bucket = *(const Bucket *)&tags[first];
#pragma unroll
      for (int way = 0; way < Ways; way++)
        if (left && bucket.tags[way] == tag) found = first + way;
      if (found >= 0) left = 0;
      if (!__any_sync(WholeWarp, left)) break;
      if (left && bucket.tags[Ways - 1] != 0) {
        first = (first + Ways) % Slots, left--;
      } else if (left && filled < Slots / 2) {
        int used = 0;
#pragma unroll
        for (int way = 0; way < Ways; way++) used += bucket.tags[way] != 0;
        claim(args, first + used, key, tag, position);
      } else {
        left = 0;
      }
      __syncwarp();
    } while (__any_sync(WholeWarp, left));
    if (!Narrow && found >= 0 && !equal(key, keys[found])) found = -1;
    if (!Narrow) __syncwarp();
    if (!Bins && found >= 0 && position < firsts[found]) atomicMin(&firsts[found], position);
    return found;
  }

  static DEVICE bool holdsAllBins(const Table &table) { return Bins && table.room <= Slots; }

  // isSound is false only on a lane that has faulted, whose strings or bin may lie anywhere.
  static DEVICE bool isSound(Tile &t, Key key) {
    if (Bins) return key.words[0] < t.args.table.room;
    bool sound = true;
#pragma unroll
    for (int w = 1; w < KeyWords; w++)
      if (Strings >> (w - 1) & 1) sound &= key.words[w] == 0 || readable(t.args, key.words[w - 1], key.words[w]);
    if (!sound) fault(t);
    return sound;
  }

  // prepare gives a key the form that it has in a table, and returns its tag.
  static DEVICE Word prepare(Tile &t, bool live, Key &key) {
    if (!Strings) return tagOf(key, t.args.table.seed);
    const Word tag = live ? tagOf(key = shortened(key), t.args.table.seed) : 0;
    __syncwarp();
    return tag;
  }

  // joinWarps leaves the block's folds in its row of partials.
  DEVICE void joinWarps(Tile &t) const {
    for (int n = threadIdx.x; n < Numbers; n += Threads) {
      Monoid fold{};
#pragma unroll 4
      for (int w = 0; w < Warps; w++) fold = join(t, fold, ofWarps[w * Numbers + n].value());
      ((Words<Monoid> *)t.args.table.partials)[(1 + blockIdx.x) * Numbers + n] = Words<Monoid>::of(fold);
    }
  }

  // joinBlocks adds those to row 0, which has what earlier launches have found, and copies that to the table.
  static DEVICE void joinBlocks(Tile &t, u32 keys) {
    const Table &table = t.args.table;
    for (u32 n = threadIdx.x; n < Numbers; n += Threads) {
      auto *const column = (Words<Monoid> *)table.partials + n;
      Monoid fold = t.args.handedIn ? column->value() : Monoid{};
#pragma unroll 8
      for (u32 b = 1; b <= (n < keys ? gridDim.x : 0); b++) {
        Words<Monoid> part;
        for (int k = 0; k < part.N; k++) part.word[k] = __ldcg(column[b * Numbers].word + k);
        fold = join(t, fold, part.value());
      }
      *column = Words<Monoid>::of(fold);
      if (n < keys) setFold(rowAt(table, __ldcg(table.slots + n))->fold, operand(fold));
    }
  }

public:
  static DEVICE BlockTable &open() {
    BlockTable &b = own();
    for (int slot = threadIdx.x; slot < Slots; slot += Threads) b.tags[slot] = 0, b.firsts[slot] = Unclaimed;
    for (int slot = threadIdx.x; Bins && slot < Slots; slot += Threads) setFold(b.folds[slot], Fold{});
    for (int i = threadIdx.x; InOrder && i < Warps * Numbers; i += Threads) b.ofWarps[i] = Words<Monoid>::of({});
    if (threadIdx.x == 0) b.filled = 0;
    __syncthreads();
    return b;
  }

  // nextTile is takeTicket, for a block that takes one tile after another.
  DEVICE u32 nextTile(const Args &args) {
    __syncthreads();
    if (threadIdx.x == 0) ticket = isFull(args.table) ? args.tiles : atomicAdd(args.ticket, 1);
    __syncthreads();
    return ticket;
  }

  // add takes a lane from each thread that is live. It is for an operator that commutes.
  DEVICE void add(Tile &t, bool live, u64 position, Key key, Fold x) {
    live = live && isSound(t, key);
    if (holdsAllBins(t.args.table)) {
      if (live) accumulate<true>(folds[key.words[0]], x);
      return;
    }
    const Word tag = prepare(t, live, key);
    const int slot = slotOf(t.args, live, key, tag, u32(position) - u32(t.args.from));
    if (slot >= 0) accumulate<true>(folds[slot], x);
    if (__any_sync(WholeWarp, live && slot < 0)) addToTable(t.args.table, live && slot < 0, key, tag, position, x);
  }

  // addInOrder is for any other, and takes the warp's next lanes.
  DEVICE void addInOrder(Tile &t, bool live, u64 position, Key key, Fold x) {
    live = live && isSound(t, key);
    const Word tag = prepare(t, live, key);
    const int slot = slotOf(t.args, live, key, tag, u32(position) - u32(t.args.from));
    u32 number = slot >= 0 ? numbers[slot] : 0;
    if (slot < 0 && live) number = numberOf(t.args.table, key, tag, position);
    u32 peers = __ballot_sync(WholeWarp, live); // the threads that have this one's key
#pragma unroll
    for (int bit = 0; bit < NumberBits; bit++) {
      const bool set = number >> bit & 1;
      peers &= __ballot_sync(WholeWarp, set) ^ (set ? 0 : ~0u);
    }
    // They fold by a tree: in each round, every other one that is left takes the next one's.
    const u32 rank = count(peers & ((1u << t.peer) - 1));
    u32 later = live ? peers & ~1u << t.peer : 0;
    for (u32 step = 1; __any_sync(WholeWarp, later); step *= 2) {
      const Fold next = shuffle(x, __ffs(later) - 1);
      if (later && !(rank & step)) x = join(t, x, next);
      later &= __ballot_sync(WholeWarp, !(rank & step));
      if (rank & step) later = 0;
    }
    Words<Monoid> &own = ofWarps[t.warp * Numbers + number];
    if (live && rank == 0) own = Words<Monoid>::of(join(t, own.value(), monoid(x)));
    __syncwarp();
  }

  // close hands the block's keys to the table. The last block to do so ends the launch.
  DEVICE void close(const Args &args, int result) {
    Tile t(args, 0);
    const Table &table = args.table;
    __syncthreads();
    for (int slot = threadIdx.x; slot < Slots; slot += Threads) {
      const Word tag = tags[slot];
      const Key key = holdsAllBins(table) ? Key{{Word(slot)}} : Narrow ? Key{{Word(tag ^ table.seed)}} : keys[slot];
      if constexpr (Bins) {
        if (folds[slot][0] != 0) accumulate<false>((u64 *)table.rows + key.words[0], getFold(folds[slot]));
      } else if (tag != 0 && InOrder) {
        numberOf(table, key, tag, args.from + firsts[slot]);
      } else if (tag != 0) {
        addToRow(table, key, tag, args.from + firsts[slot], getFold(folds[slot]));
      }
    }
    if constexpr (InOrder) joinWarps(t);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) ticket = atomicInc(&table.counts->closed, gridDim.x - 1);
    __syncthreads();
    if (ticket != gridDim.x - 1) return;
    __threadfence();
    const u32 found = __ldcg(&table.counts->keys);
    if (threadIdx.x == 0) *args.ticket = 0, args.report->results[result] = found, args.report->results[result + 1] = __ldcg(&table.counts->bytes);
    if constexpr (InOrder)
      if (found <= table.room) joinBlocks(t, found);
  }
};
static_assert(sizeof(BlockTable) <= TableBytes);

// A Span takes a warp through consecutive lanes. It is for kernels in which warps never meet.
class Span {
  const Args &args;
  u32 stretch = (blockIdx.x * Warps + threadIdx.x / 32) * u32(args.table.rounds) - 1;
  const u32 end = min(stretch + 1 + u32(args.table.rounds), u32(args.tiles) * Warps);

public:
  DEVICE Span(const Args &args) : args(args) {}
  DEVICE bool next() { return ++stretch < end && (stretch % 16 != 0 || !__any_sync(WholeWarp, isFull(args.table))); }
  DEVICE Tile tile() const { return Tile(args, stretch - threadIdx.x / 32, WarpLanes); }
};

// Queued values are in the warp's staging area, in order, a word to a plane. The gaps keep threads in different banks.
DEVICE u32 *queued(const Tile &t, int plane, u32 rank) { return (u32 *)t.staging + plane * 33 * Lanes + rank + rank / 32; }

template <class T> DEVICE void enqueue(const Tile &t, int plane, u32 rank, T x) {
  const auto w = Words<T>::of(x);
#pragma unroll
  for (int k = 0; k < w.N; k++) *queued(t, plane + k, rank) = w.word[k];
}

template <class T> DEVICE T dequeue(const Tile &t, int plane, u32 rank) {
  Words<T> w;
#pragma unroll
  for (int k = 0; k < w.N; k++) w.word[k] = *queued(t, plane + k, rank);
  return w.value();
}
