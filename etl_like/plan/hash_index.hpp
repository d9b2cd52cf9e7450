// Finds numbered things by their hash. A short program's stay off the heap, which a standard container's would not.
#pragma once

#include <cstdint>

#include "etl_like/core/inline_vector.hpp"

namespace etl_like::detail {

class hash_index {
 public:
  static constexpr int none = -1;

  // The next thing, counting from 0, has this hash.
  void add(std::uint64_t hash);

  template <class Matches>
  int find(std::uint64_t hash, Matches matches) const {
    int i = heads_.empty() ? none : heads_[bucket_of(hash)];
    while (i != none && !(entries_[i].hash == hash && matches(i))) i = entries_[i].next;
    return i;
  }

  static std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 32);
  }

 private:
  struct entry {
    std::uint64_t hash;
    int next;
  };

  int bucket_of(std::uint64_t hash) const { return static_cast<int>(hash & static_cast<unsigned>(heads_.size() - 1)); }

  inline_vector<entry, 16> entries_;
  inline_vector<int, 4> heads_;
};

}  // namespace etl_like::detail
