// One cache for all threads: a block of this size takes far longer to fill than the lock takes to get.
#include "block_cache.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <mutex>
#include <new>
#include <thread>

#include "etl_like/memory/buffer.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

#if defined(__ELF__)
// Weak, since a program may have AddressSanitizer though the library was built without it.
extern "C" __attribute__((weak)) void __asan_init();
#endif

namespace etl_like::detail {
namespace {

constexpr std::size_t least_cached_bytes = std::size_t{32} << 10, most_bytes_in_all = std::size_t{512} << 20;
constexpr std::size_t most_blocks = 256;
// Sizes are rounded up to one of this many between powers of two, so that a tensor that grows a little finds a block.
constexpr std::size_t sizes_an_octave = 8;

// A sanitizer must see every block freed, and at its true size.
bool is_cached(std::size_t bytes) {
#if defined(__ELF__)
  if (__asan_init != nullptr) return false;
#endif
  return least_cached_bytes <= bytes && bytes <= most_bytes_in_all;
}

// Huge pages spare a stream through memory most of its TLB misses and page faults. The advice may be refused.
void ask_for_huge_pages([[maybe_unused]] raw_block block) {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (block.bytes >= 2 * huge_page && std::align(huge_page, huge_page, block.start, block.bytes) != nullptr)
    madvise(block.start, block.bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

class block_cache {
 public:
  // The latest of this size from this thread, which is the likeliest to be in its core's cache; else from any; else the
  // smallest that is up to half as large again; or null.
  raw_block take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    std::size_t found = count_, least = bytes + bytes / 2 + 1;
    for (std::size_t i = count_; i-- > 0;) {
      if (blocks_[i].bytes == bytes && blocks_[i].freed_by == std::this_thread::get_id()) return {remove(i), bytes};
      if (blocks_[i].bytes < bytes || blocks_[i].bytes >= least) continue;
      found = i;
      least = blocks_[i].bytes;
    }
    return {found == count_ ? nullptr : remove(found), least};
  }

  void keep(raw_block block) {
    const std::lock_guard lock(mutex_);
    while (count_ == most_blocks || bytes_ + block.bytes > most_bytes_in_all) ::operator delete(remove(0));
    blocks_[count_++] = {block, std::this_thread::get_id()};
    bytes_ += block.bytes;
  }

  void release() {
    const std::lock_guard lock(mutex_);
    while (count_ > 0) ::operator delete(remove(count_ - 1));
  }

  // It is never destroyed, since a static tensor may be freed at any time. A fork waits for the lock, or its child
  // could inherit it from a thread that is not there.
  static block_cache& get() {
    static block_cache* const cache = new block_cache;
    return *cache;
  }
  static bool guard_forks() {
    const auto unlock = [] { get().mutex_.unlock(); };
    return pthread_atfork([] { get().mutex_.lock(); }, unlock, unlock) == 0;
  }

 private:
  struct kept_block : raw_block {
    std::thread::id freed_by;
  };

  void* remove(std::size_t i) {
    const kept_block block = blocks_[i];
    std::copy(blocks_.begin() + i + 1, blocks_.begin() + count_--, blocks_.begin() + i);
    bytes_ -= block.bytes;
    return block.start;
  }

  std::mutex mutex_;
  std::array<kept_block, most_blocks> blocks_{};  // oldest first
  std::size_t count_ = 0, bytes_ = 0;
};

[[maybe_unused]] const bool forks_are_guarded = block_cache::guard_forks();

}  // namespace

raw_block take_block(std::size_t bytes) {
  if (is_cached(bytes)) {
    const std::size_t step = std::bit_floor(bytes) / sizes_an_octave;
    bytes = (bytes + step - 1) / step * step;
    if (const raw_block kept = block_cache::get().take(bytes); kept.start != nullptr) return kept;
  }
  raw_block fresh{nullptr, bytes};
  try {
    fresh.start = ::operator new(bytes);
  } catch (const std::bad_alloc&) {
    release_cached_memory();
    fresh.start = ::operator new(bytes);
  }
  ask_for_huge_pages(fresh);
  return fresh;
}

void give_back_block(raw_block block) noexcept {
  is_cached(block.bytes) ? block_cache::get().keep(block) : ::operator delete(block.start);
}

}  // namespace etl_like::detail

void etl_like::release_cached_memory() { detail::block_cache::get().release(); }
