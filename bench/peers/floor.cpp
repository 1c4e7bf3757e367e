// The memory's limit: `floor READ WRITTEN` streams so many bytes in and out on
// all cores and computes nothing. It prints the least time in ms of several ways
// to do so, and 0 where other peers print a checksum.
#include <immintrin.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __AVX512F__
using Vec = __m512i;
static void stream(Vec* p, Vec v) { _mm512_stream_si512(p, v); }
#else
using Vec = __m256i;
static void stream(Vec* p, Vec v) { _mm256_stream_si256(p, v); }
#endif

constexpr size_t PREFETCH = 4096;
static volatile long long sink;

// Each thread walks its share as Streams interleaved sequential streams.
template <int Streams, bool NonTemporal, bool Prefetch> void move(const void* from, size_t reads, void* to, size_t writes) {
#pragma omp parallel
  {
    auto src = static_cast<const Vec*>(from);
    auto dst = static_cast<Vec*>(to);
    size_t parts = Streams * omp_get_num_threads(), first = Streams * omp_get_thread_num();
    size_t r = reads / parts, w = writes / parts, written = 0;
    constexpr size_t STEP = 8;
    size_t ratio = (w << 32) / r;
    Vec acc{};
    for (size_t i = 0; i + STEP <= r; i += STEP) {
      size_t due = (i + STEP) * ratio >> 32;
      for (size_t s = first; s < first + Streams; s++) {
        for (size_t j = i; j < i + STEP; j++) {
          if (Prefetch) __builtin_prefetch(reinterpret_cast<const char*>(src + s * r + j) + PREFETCH);
          acc ^= src[s * r + j];
        }
        for (size_t j = written; j < due; j++) {
          if (NonTemporal) stream(dst + s * w + j, acc);
          else dst[s * w + j] = acc;
        }
      }
      written = due;
    }
    _mm_sfence();
    for (size_t lane = 0; lane < sizeof(Vec) / 8; lane++) sink = acc[lane];
  }
}

// Filled with noise, so that what is stored is never all zeros.
static void* allocate(size_t bytes) {
  bytes = (bytes + 2 * PREFETCH) & -PREFETCH;
  auto words = static_cast<uint64_t*>(std::aligned_alloc(PREFETCH, bytes));
  std::generate_n(words, bytes / 8, [x = uint64_t{1}]() mutable { return x = x * 0x9e3779b97f4a7c15 + 1; });
  return words;
}

int main(int argc, char** argv) {
  size_t in = argc == 3 ? std::strtoull(argv[1], nullptr, 10) : 0;
  if (in < 1 << 20) {
    std::fprintf(stderr, "usage: %s READ WRITTEN, in bytes, of which at least a MiB are read\n", argv[0]);
    return 2;
  }
  size_t out = std::strtoull(argv[2], nullptr, 10);
  void *src = allocate(in), *dst = allocate(out);
  using Way = void (*)(const void*, size_t, void*, size_t);
  std::vector<Way> ways = {move<1, false, false>, move<1, false, true>, move<4, false, false>};
  if (out > 0) ways.insert(ways.end(), {move<1, true, false>, move<1, true, true>, move<4, true, false>});
  double least = 1e9;
  for (Way way : ways) {
    for (int run = 0; run < 8; run++) {
      double start = omp_get_wtime();
      way(src, in / sizeof(Vec), dst, out / sizeof(Vec));
      least = std::min(least, omp_get_wtime() - start);
    }
  }
  std::printf("%g 0\n", 1000 * least);
}
