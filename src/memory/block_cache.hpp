// Large blocks of host memory, kept when they are freed. malloc hands such blocks back to the system, and a loop would
// then pay a page fault for every page of every temporary.
#pragma once

#include <cstddef>

namespace etl_like::detail {

struct raw_block {
  void* start;
  std::size_t bytes;
};

// At least this many bytes, aligned as `operator new` aligns them.
raw_block take_block(std::size_t bytes);
void give_back_block(raw_block block) noexcept;

}  // namespace etl_like::detail
