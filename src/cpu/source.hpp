// An operand that is not stored, traced back to memory. All of it is over the axes of the stage that reads it.
#pragma once

#include <vector>

#include "../plan/dependence.hpp"

namespace etl_like::detail::cpu {

struct source {
  enum class is { plain, join, take, map };

  is kind = is::plain;
  // Where a plain source's elements are, or a take's at index 0. Of a join, the counter that chooses a part.
  access at{};
  int bytes = 0;        // of an element
  axis_set moving = 0;  // the axes along which it may vary
  index_t end = 0;      // as a part of a join: the first value of the counter that is past it
  // A join's parts, a map's operands, or a take's indices.
  std::vector<source> parts;

  const stage* own = nullptr;     // of a map or take
  const void* payload = nullptr;  // of a map
  index_t step = 0, extent = 0;   // of the axis that a take indexes

  // The most scratch memory that fetching one element takes.
  index_t scratch_bytes() const;
};

source trace(const program& segment, const stage& reader, const access& operand);

}  // namespace etl_like::detail::cpu
