// ---- Fills and scans ----

// Fill sets n words.
struct Fill {
  u64 *words;
  u64 n, value;

  DEVICE void run(Tile &) const {
    for (u64 i = threadInGrid(); i < n; i += u64(gridDim.x) * Threads) words[i] = value;
  }
};

// ScanColumns replaces each count in a table by the sum of those above it. A block takes a column.
struct ScanColumns {
  u32 *table;
  u64 rows;
  u32 *totals;

  DEVICE void run(Tile &t) const {
    const u32 share = (rows + Threads - 1) / Threads, first = threadIdx.x * share, end = first + within(first, share, rows);
    u32 *const column = table + blockIdx.x;
    u32 own = 0;
    for (u32 row = first; row < end; row++) own += column[row * gridDim.x];
    u32 sum = sumBefore(t, own);
    for (u32 row = first; row < end; row++) {
      const u32 count = column[row * gridDim.x];
      column[row * gridDim.x] = sum;
      sum += count;
    }
    if (threadIdx.x == Threads - 1) totals[blockIdx.x] = sum;
  }
};
