// Where a sparse matrix has entries. Nothing changes it once it is checked, so anything may share it.
#pragma once

#include "etl_like/core/erased_array.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail {

// Row i has the entries from starts[i] up to starts[i + 1], and places[entry] is an entry's column.
struct sparse_pattern {
  index_t rows = 0, columns = 0, entries = 0;
  bool is_wide = false;  // the indices have 64 bits, and not 32
  const void *starts = nullptr, *places = nullptr;
  buffer owner{};
  buffer sources{};  // for each entry, an index_t that says which value is its; with none, the values are in order

  template <class F>
  void with_indices(const F& f) const {
    is_wide ? f(static_cast<const std::int64_t*>(starts), static_cast<const std::int64_t*>(places))
            : f(static_cast<const std::int32_t*>(starts), static_cast<const std::int32_t*>(places));
  }
};

// Some triplets in the order of their rows and then their columns. Repeats keep their order, and share an entry.
struct sorted_triplets {
  sparse_pattern pattern;
  buffer entry_of;  // an index_t for each triplet
};

// These throw shape_error for a negative extent, and index_error for an index that does not fit.
sorted_triplets sort_triplets(index_t rows, index_t columns, extents_ref row_of, extents_ref column_of);
void check_pattern(const sparse_pattern& pattern);

// Its sources lead to the same values as the pattern's own entries.
sparse_pattern transposed_pattern(const sparse_pattern& pattern);

}  // namespace etl_like::detail
