// Each thread keeps its last few blocks, since the lock of the common cache would have to come from another core.
#include "scratch_memory.hpp"

#include <algorithm>
#include <array>

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_spare_bytes = 1 << 20;  // of one block

struct spare_blocks {
  struct block {
    buffer memory;
    index_t bytes = 0;
  };
  std::array<block, 3> all;

  // Null once this thread's are destroyed, since a later destructor may still run a statement.
  static spare_blocks* of_this_thread() {
    if (are_gone) return nullptr;
    thread_local spare_blocks own;
    return &own;
  }
  ~spare_blocks() { are_gone = true; }

  static inline thread_local bool are_gone = false;
};

}  // namespace

void scratch_memory::grow(index_t bytes) {
  spare_blocks::block* best = nullptr;
  if (spare_blocks* const spares = spare_blocks::of_this_thread()) {
    for (spare_blocks::block& own : spares->all) {
      if (own.bytes >= bytes && (best == nullptr || own.bytes < best->bytes)) best = &own;
    }
  }
  heap_ = best == nullptr ? host::allocate(static_cast<std::size_t>(bytes)) : std::move(best->memory);
  capacity_ = best == nullptr ? bytes : std::exchange(best->bytes, 0);
}

void scratch_memory::put_by() noexcept {
  spare_blocks* const spares = spare_blocks::of_this_thread();
  if (spares == nullptr || capacity_ > most_spare_bytes) return;
  spare_blocks::block& least = *std::ranges::min_element(spares->all, {}, &spare_blocks::block::bytes);
  if (least.bytes < capacity_) least = {std::move(heap_), capacity_};
}

}  // namespace etl_like::detail::cpu
