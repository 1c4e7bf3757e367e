// ---- Go values ----

// A Record is Size bytes, held and moved as the Units that its Go type is aligned to.
template <class Unit, int Size> struct Record {
  static constexpr bool Empty = Size == 0;
  static constexpr int UnitBytes = sizeof(Unit);
  Unit units[Empty ? 1 : Size / UnitBytes];

  // get returns the unsigned T at `offset`.
  template <class T> DEVICE T get(int offset) const { return T(units[offset / UnitBytes] >> offset % UnitBytes * 8); }

  // set fills in a field, which was zero.
  template <class T> DEVICE void set(int offset, T x) { units[offset / UnitBytes] |= Unit(x) << offset % UnitBytes * 8; }
};

// An Array of empty records has no memory behind it.
template <class R> struct Array {
  R *begin;

  DEVICE Array operator+(u64 i) const { return {R::Empty ? begin : begin + i}; }
  DEVICE R operator[](u64 i) const { return R::Empty ? R{} : begin[i]; }
  DEVICE void set(u64 i, const R &x) const {
    if (!R::Empty) begin[i] = x;
  }
};
