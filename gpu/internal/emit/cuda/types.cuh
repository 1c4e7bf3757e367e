// ---- Types, and the arguments that every kernel takes ----

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;

#define DEVICE __device__ __forceinline__

// Memory is an array that the kernel may read.
struct Memory {
  u64 address;     // of its first byte
  u64 begin, size; // the part of it that is on the device
  DEVICE bool holds(u64 at, u64 bytes) const { return size >= bytes && at - begin <= size - bytes; }
};

// An Output has room for `room` elements.
struct Output {
  u8 *begin;
  u64 room;
};

// A Table is the memory of a hash table, which starts as zeros.
struct Table {
  struct Counts {
    u64 bytes; // of the keys' strings
    u32 keys, closed; // blocks of this launch
  };
  void *rows;
  u32 *slots; // of each key, by its number
  Counts *counts;
  void *partials; // each block's folds, if order matters
  u64 bits, room; // it has 2^bits slots, for so many keys
  u64 rounds;     // the tiles that a block takes
  u64 seed;
};

// A Report is in the host's memory.
struct Report {
  u64 cancelled; // the host's word to the kernel
  u64 faulted;
  u64 needsHelp; // a tile has left some of its copies unwritten
  u64 results[MaxResults];
};

// A Launch runs so many tiles, starting at lane `from`. Each has a block of its own, unless there is a Table.
struct Launch {
  u64 from, tiles;
  u64 length;          // of the root; the lanes that close domains come after
  u64 epoch;           // marks what this launch writes to `stop` and `status`, so they are never cleared
  u64 helped;          // if not 0, the blocks are helpers of the previous launch, which had so many tiles
  u64 firstPiece;      // of the output, for helpers
  u32 *ticket;         // zero between launches
  u32 *stop;           // equal to the epoch once loops are to give up
  u64 *status;         // where tiles publish their carries
  const u32 *handedIn; // the carries out of the previous launch, if there was one
  u32 *handedOut;
  volatile Report *report;
};
