// An array as any of the formats stores it, and how it gets from there into memory.
#pragma once

#include "etl_like/io/formats.hpp"
#include "file.hpp"

namespace etl_like::detail::io {

inline constexpr std::size_t max_stored_rank = 64;
inline constexpr int max_nesting = 32;

struct stored_array {
  array_info info;
  bool big_endian = false;
  bool column_major = false;
};

// Throws if the extents overflow, as a tensor's would, even when one of them is 0.
std::uint64_t byte_count(extents_ref shape, dtype type);

// Throws unless the array can be loaded as the target's type and rank.
void check_loadable(const array_info& info, const load_target& target);

// Reads the elements that come next in `source`, with a fixed amount of memory besides the target's.
void read_array(byte_source& source, const stored_array& array, const load_target& target);

// Throws if two of the arrays have one name.
void check_distinct_names(std::span<const save_source> arrays);

}  // namespace etl_like::detail::io
