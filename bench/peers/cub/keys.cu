// Sums by key, and histograms. CUB has no hash table, so it sorts.
#include "bench.cuh"

#include <algorithm>

namespace {
constexpr unsigned Spreading = 0x7f4a7c15;
HD unsigned idAt(u64 i, unsigned keys) { return (rnd(i) >> 8) % keys; }
HD unsigned valueAt(u64 i) { return rnd(i) & 0xff; }

__global__ void generate(unsigned *keys, unsigned *values, unsigned distinct, unsigned spreading) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  keys[i] = idAt(i, distinct) * spreading, values[i] = valueAt(i);
}

// The inputs of the other workloads are no longer needed, so these take their place.
unsigned *ids() { return (unsigned *)d.keys; }
unsigned *values() { return (unsigned *)d.x; }

void sumsByKey(unsigned distinct) {
  generate<<<N / 256, 256>>>(ids(), values(), distinct, Spreading);
  std::vector<std::pair<unsigned, unsigned>> rows(distinct);
  for (unsigned id = 0; id < distinct; id++) rows[id].first = id * Spreading;
  for (int i = 0; i < N; i++) rows[idAt(i, distinct)].second += valueAt(i);
  std::sort(rows.begin(), rows.end());
  Digest keys, sums;
  for (auto [key, sum] : rows) keys.add(key), sums.add(sum);

  workload(("11 uint32_by_" + std::to_string(distinct)).c_str(), 8. * N);
  variant(Expert, "RadixSort::SortPairs, ReduceByKey", [] {
    auto *sortedKeys = (unsigned *)d.tmp[0], *sortedValues = (unsigned *)d.tmp[1];
    CUB(cub::DeviceRadixSort::SortPairs, ids(), sortedKeys, values(), sortedValues, N);
    CUB(cub::DeviceReduce::ReduceByKey, sortedKeys, d.out, sortedValues, d.out2, d.outLen, cuda::std::plus<>{}, N);
  }, [&] { return keys.matches(d.out, fetch<int>(d.outLen)) && sums.matches(d.out2, distinct); });
}

void histogram(int bins) {
  generate<<<N / 256, 256>>>(ids(), values(), bins, 1);
  std::vector<int> counts(bins);
  for (int i = 0; i < N; i++) counts[idAt(i, bins)]++;
  Digest want;
  for (int count : counts) want.add(count);

  workload(("12 histogram_of_" + std::to_string(bins)).c_str(), 4. * N);
  variant(Expert, "Histogram::HistogramEven", [=] {
    CUB(cub::DeviceHistogram::HistogramEven, d.keys, d.out, bins + 1, 0, bins, N);
  }, [&] { return want.matches(d.out, bins); });
}
} // namespace

void keys() {
  for (unsigned distinct : {16, 1000, 100000}) sumsByKey(distinct);
  for (int bins : {256, 100000}) histogram(bins);
}
