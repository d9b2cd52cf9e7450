// Threads for code in headers, which must not include TBB.
#pragma once

#include "etl_like/core/element.hpp"

namespace etl_like::detail::cpu {

// Calls body(context, begin, end) on pieces of [0, count), in the caller's task arena.
void parallel_for(index_t count, void (*body)(const void*, index_t, index_t), const void* context);

template <class Body>
void parallel_for(index_t count, const Body& body) {
  parallel_for(
      count, [](const void* context, index_t begin, index_t end) { (*static_cast<const Body*>(context))(begin, end); },
      &body);
}

}  // namespace etl_like::detail::cpu
