// The vendor's own libraries doing the benchmark's work, on the default stream and on dense device memory.
#pragma once

#include <functional>

namespace bench {

// `run` is empty where the library is not at hand. Set-up and workspace are outside it, and so outside the timing.
struct peer {
  const char* name = "";
  std::function<void()> run;
};

#if defined(BENCH_WITH_CUDA_PEERS)
peer peer_sum(const float* x, int count, float* result);
peer peer_dot(const float* a, const float* b, int count, float* result);
peer peer_column_mean(const float* x, int rows, int columns, float* result);
peer peer_softmax(const float* x, int rows, int columns, float* result);
#else
inline peer peer_sum(const float*, int, float*) { return {}; }
inline peer peer_dot(const float*, const float*, int, float*) { return {}; }
inline peer peer_column_mean(const float*, int, int, float*) { return {}; }
inline peer peer_softmax(const float*, int, int, float*) { return {}; }
#endif

}  // namespace bench
