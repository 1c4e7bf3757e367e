// ---- Folding runs of one class ----

// Fold folds values, sorted by class, into out[class]. A thread takes Lanes of
// them. If its first run began in an earlier thread, it spills the fold of that
// for another launch, Lanes times shorter, to join on the right:
//
//   classes  a a a b | b b b b | b c c d | e e e e
//   to out   aaa, b              cc, d     eeee
//   spilled  nothing   bbbb      b         nothing
//
// So the operator needs no identity and needn't commute, and how it is grouped
// depends on nothing but the classes.
struct Fold {
  struct alignas(16) Row {
    u32 at[Lanes];
  };
  const Row *classes;   // None where a thread spilled nothing
  const Row *positions; // of the values; null once they are spills, which are in order
  Array<Value> values;
  u64 n;
  Array<Value> out;
  u32 *spilledClasses;
  Array<Value> spilled;

  DEVICE void run(Tile &t) const {
    const u64 thread = threadInGrid(), first = thread * Lanes;
    if (first >= n) return;
    const Row own = classes[thread], position = positions ? positions[thread] : Row{};
    const u32 owned = within(first, Lanes, n), carried = thread ? classes[thread - 1].at[Lanes - 1] : None;
    spilledClasses[thread] = own.at[0] == carried ? carried : None;

    Value sum = {};
#pragma unroll
    for (int i = 0; i < Lanes; i++) {
      const u32 c = own.at[i];
      if (i >= owned || c == None) continue;
      const bool opens = i == 0 || own.at[max(i - 1, 0)] != c, closes = i + 1 == owned || own.at[min(i + 1, Lanes - 1)] != c;
      const bool resumes = opens && !positions && c != carried; // what earlier launches have folded
      const Value x = values[positions ? position.at[i] : first + i];
      if (resumes) sum = out[c];
      sum = opens && !resumes ? x : apply<Value>(t, sum, x);
      if (closes) (c == carried ? spilled + thread : out + c).set(0, sum);
    }
  }
};
