// Chained hashing over a power of two of buckets.
#include "etl_like/plan/hash_index.hpp"

#include <algorithm>
#include <utility>

namespace etl_like::detail {

void hash_index::add(std::uint64_t hash) {
  constexpr int longest_mean_chain = 4;
  int unlinked = entries_.size();
  entries_.push_back({hash, none});
  if (entries_.size() > longest_mean_chain * heads_.size()) {
    heads_.extend(std::max(heads_.size(), 4));
    std::ranges::fill(heads_, none);
    unlinked = 0;
  }
  for (int i = unlinked; i < entries_.size(); ++i)
    entries_[i].next = std::exchange(heads_[bucket_of(entries_[i].hash)], i);
}

}  // namespace etl_like::detail
