// Runs a function object in every thread of one block, and brings back what each returns.
#pragma once

#include <vector>

#include "etl_like/gpu/launch.hpp"

namespace test {

namespace device = etl_like::detail::device;

template <class T, class Function>
struct per_thread_body {
  static constexpr int max_threads = 256;
  Function function;
  T* results;

  ETL_LIKE_DEVICE void operator()() const { results[device::thread_index()] = function(device::thread_index()); }
};

template <class T, class Function>
std::vector<T> per_thread(int threads, const Function& function, std::size_t shared_bytes = 0) {
  std::vector<T> results(threads);
  const device::scratch memory(threads * sizeof(T));
  device::launch(per_thread_body<T, Function>{function, memory.get<T>()}, 1, threads, shared_bytes);
  device::copy_to_host(results.data(), memory.get(), threads * sizeof(T));
  return results;
}

inline int lanes() { return device::current_properties().lanes; }

}  // namespace test
