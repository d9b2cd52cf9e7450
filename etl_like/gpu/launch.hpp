// Runs a function object as a kernel on the current stream.
#pragma once

#include <cstddef>
#include <type_traits>

#include "etl_like/gpu/runtime.hpp"
#include "etl_like/gpu/vendor.hpp"

namespace etl_like::detail::device {

// Both vendors pass at least this much to a kernel.
inline constexpr std::size_t max_body_bytes = 4096 - 64;

// A Body has `static constexpr int max_threads` and `ETL_LIKE_DEVICE void operator()() const`, which every thread
// calls.
template <class Body>
void launch(const Body& body, unsigned blocks, int threads, std::size_t shared_bytes = 0) {
  static_assert(std::is_trivially_copyable_v<Body>,
                "etl_like: a function or reducer that runs on the GPU must be trivially copyable: capture by value");
  static_assert(sizeof(Body) <= max_body_bytes,
                "etl_like: this formula is too large for one GPU kernel: evaluate a part of it first with eval");
  const auto* entry = reinterpret_cast<const void*>(&kernel<Body>);
  launch_kernel(entry, blocks, static_cast<unsigned>(threads), shared_bytes, &body);
}

}  // namespace etl_like::detail::device
