// Host allocation.
#include "etl_like/memory/buffer.hpp"

#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace etl_like {
namespace {

constexpr std::size_t alignment = 64;

// Huge pages spare a stream through memory most of its TLB misses and page faults. The advice may be refused.
void ask_for_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

detail::buffer::control* detail::buffer::retain(control* block) noexcept {
  if (block != nullptr) block->owners.fetch_add(1, std::memory_order_relaxed);
  return block;
}

void detail::buffer::release(control* block) noexcept {
  if (block->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) block->destroy(block);
}

detail::buffer detail::buffer::watcher() const {
  buffer handle = adopt(control_, [kept = *this] { --kept.control_->watchers; });
  ++control_->watchers;
  control_->lost_by = nullptr;
  return handle;
}

// Aligned by hand: glibc's aligned allocation leaves fragments that stop it from reusing a freed block of the same
// size.
detail::buffer host::allocate(std::size_t bytes) {
  using control = detail::buffer::control;
  std::size_t room = bytes + alignment;
  auto* block = static_cast<control*>(::operator new(sizeof(control) + room));
  void* data = block + 1;
  std::align(alignment, bytes, data, room);
  ask_for_huge_pages(data, bytes);
  return detail::buffer(new (block) control{data, [](control* self) noexcept { ::operator delete(self); }});
}

void host::clear(void* to, std::size_t bytes) {
  if (bytes != 0) std::memset(to, 0, bytes);
}

void host::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) std::memcpy(to, from, bytes);
}

}  // namespace etl_like
