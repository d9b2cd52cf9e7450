// Host allocation.
#include "etl_like/memory/buffer.hpp"

#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

#include "block_cache.hpp"
#include "etl_like/memory/watchers.hpp"

namespace etl_like {

detail::control_block* detail::buffer::retain(control_block* block) noexcept {
  if (block != nullptr) block->owners.fetch_add(1, std::memory_order_relaxed);
  return block;
}

void detail::buffer::release(control_block* block) noexcept {
  // Nobody can race with the only owner, and a load is far cheaper than a locked subtraction.
  if (block->owners.load(std::memory_order_acquire) == 1 || block->owners.fetch_sub(1, std::memory_order_acq_rel) == 1)
    block->destroy(block);
}

buffer detail::watcher_of(const buffer& storage) {
  buffer handle = buffer::adopt(control_of(storage), [kept = storage] { --control_of(kept)->watchers; });
  control_of(handle)->before_write = [](control_block* self) {
    auto* const own = static_cast<control_block*>(self->data);
    if (own->before_write != nullptr) own->before_write(own);
  };
  ++control_of(storage)->watchers;
  control_of(storage)->lost_by = nullptr;
  return handle;
}

// Aligned by hand: glibc's aligned allocation leaves fragments that stop it from reusing a freed block of the same
// size.
buffer host::allocate(std::size_t bytes) {
  struct header : detail::control_block {
    std::size_t block_bytes;
  };
  constexpr std::size_t alignment = 64;
  std::size_t room = bytes + alignment;
  const detail::raw_block block = detail::take_block(sizeof(header) + room);
  void* data = static_cast<header*>(block.start) + 1;
  std::align(alignment, bytes, data, room);
  const auto destroy = [](detail::control_block* self) noexcept {
    detail::give_back_block({self, static_cast<header*>(self)->block_bytes});
  };
  return detail::owning(new (block.start) header{{data, destroy}, block.bytes});
}

void host::clear(void* to, std::size_t bytes) {
  if (bytes != 0) std::memset(to, 0, bytes);
}

void host::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) std::memcpy(to, from, bytes);
}

}  // namespace etl_like
