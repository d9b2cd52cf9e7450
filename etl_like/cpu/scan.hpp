// Running sums and products along the middle axis of a dense [outer, length, inner] array.
#pragma once

#include "etl_like/core/element.hpp"

namespace etl_like::detail::cpu {

struct scan_job {
  bool multiplies;
  dtype type;  // floating, complex, or an integer of 64 bits
  void* to;
  const void* from;  // which may be `to`
  index_t outer, length, inner;
};

void scan(const scan_job& job);

// src/lanes/scans.cpp compiles it for each width of register. All give the same bits.
template <int Bytes>
struct compiled_scans {
  static void run(const scan_job& job);
};

extern template struct compiled_scans<16>;
extern template struct compiled_scans<32>;
extern template struct compiled_scans<64>;

}  // namespace etl_like::detail::cpu
