// Things that are found again by a list of words. Each thread keeps its own, so there is no lock to wait for, or to
// lose in a fork.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "etl_like/core/element.hpp"
#include "etl_like/plan/hash_index.hpp"

namespace etl_like::detail {

struct cache_key {
  std::span<const index_t> words;
  std::uint64_t hash = 0;

  // A multiplication for each word would take longer than a small statement does.
  explicit cache_key(std::span<const index_t> all) : words(all) {
    std::uint64_t sum = 0;
    for (const index_t word : words) hash = std::rotl(hash, 7) + (sum += word);
    hash = hash_index::mix(hash, sum);
  }
};

template <class Value, index_t MostBytes>
class thread_cache {
 public:
  // Null once this thread's is destroyed, since a later destructor may still run a statement.
  static thread_cache* of_this_thread() {
    if (is_gone_) return nullptr;
    thread_local thread_cache own;
    return &own;
  }
  ~thread_cache() { is_gone_ = true; }

  // Shared, since a user's function may run statements of its own, which may empty the cache.
  std::shared_ptr<Value> find(const cache_key& key) const {
    const int found = place_of(key);
    return found == hash_index::none ? nullptr : entries_[found].value;
  }

  // A full cache starts afresh, as does one that memory is too short for. What is still in use is made once more.
  void keep(const cache_key& key, std::shared_ptr<Value> made, index_t bytes) noexcept try {
    if (bytes += static_cast<index_t>(key.words.size_bytes()); bytes_ + bytes > MostBytes) clear();
    if (const int old = place_of(key); old != hash_index::none) {
      entries_[old].value = std::move(made);
      return;
    }
    entries_.push_back({{key.words.begin(), key.words.end()}, std::move(made)});
    index_.add(key.hash);
    bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    clear();
  }

 private:
  struct entry {
    std::vector<index_t> words;
    std::shared_ptr<Value> value;
  };

  int place_of(const cache_key& key) const {
    return index_.find(key.hash, [&](int i) { return std::ranges::equal(entries_[i].words, key.words); });
  }

  void clear() noexcept {
    index_ = {};
    entries_.clear();
    bytes_ = 0;
  }

  static inline thread_local bool is_gone_ = false;

  std::vector<entry> entries_;
  hash_index index_;
  index_t bytes_ = 0;
};

}  // namespace etl_like::detail
