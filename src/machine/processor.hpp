// What the processor can do, for choosing among the widths that src/lanes is compiled for.
#pragma once

#include <algorithm>

#include "etl_like/core/config.hpp"
#include "etl_like/core/element.hpp"

// Whether Arm's `sdot` is known to be there, or Linux can be asked for it.
#if defined(__aarch64__) && (defined(__ARM_FEATURE_DOTPROD) || defined(__linux__))
#define ETL_LIKE_ARM_DOTS 1
#else
#define ETL_LIKE_ARM_DOTS 0
#endif

namespace etl_like::detail::cpu {

// At most what the environment's ETL_LIKE_WIDEST names. Throws std::invalid_argument if that names nothing.
int widest_register_bytes();
// Lowers that for the whole program, and returns it. The code that cmake/dispatch_link.cmake writes calls it.
int cap_register_bytes(int most);

// Whether it has instructions for the dot products of these, on registers of a width that it runs.
struct dot_instructions {
  bool bytes = false, bfloat16s = false;
};
dot_instructions dot_instructions_on(int register_bytes);

// Calls `f` with the widest Compiled<Bytes> that this processor runs, up to `most_bytes`.
template <template <int> class Compiled, class F>
decltype(auto) with_widest([[maybe_unused]] index_t most_bytes, F f) {
#if defined(ETL_LIKE_ONE_WIDTH)
  return f(Compiled<ETL_LIKE_VECTOR_BYTES>{});
#else
#if defined(__x86_64__)
  const index_t bytes = std::min<index_t>(most_bytes, widest_register_bytes());
  if (bytes >= 64) return f(Compiled<64>{});
  if (bytes >= 32) return f(Compiled<32>{});
#endif
  return f(Compiled<16>{});
#endif
}

}  // namespace etl_like::detail::cpu
