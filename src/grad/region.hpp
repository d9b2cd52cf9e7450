// Parts of dense arrays, and the few operations on them that the tape needs.
#pragma once

#include <optional>

#include "etl_like/grad/tape.hpp"

namespace etl_like::detail {

// In elements, with the first axis first.
struct region {
  index_t offset;
  std::vector<index_t> shape, strides;

  static region whole(extents_ref shape);

  index_t size() const { return checked_count("variable", shape); }
  region reindexed(const untyped_reindexing& view) const;
  // Nothing if no strides express it.
  std::optional<region> reshaped(extents_ref extents) const;
  bool may_overlap(const region& other) const;

  void push(program& p, const buffer& storage, int element_bytes) const;
  // Writes the last operand here.
  void store(program& p, const buffer& storage, int element_bytes) const;
  void add_and_store(program& p, const storage_kind& kind, const buffer& storage) const;
};

// A region of some storage.
struct place {
  const buffer& storage;
  const region& part;
};

// Both have one shape.
void copy_elements(const storage_kind& kind, place to, place from);
void add_elements(const storage_kind& kind, place to, place from);
void clear_elements(const storage_kind& kind, place to);

}  // namespace etl_like::detail
