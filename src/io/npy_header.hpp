// The header of a .npy file: a signature, a version, a length and a Python dictionary.
#pragma once

#include "array.hpp"

namespace etl_like::detail::io {

inline constexpr std::uint64_t max_npy_header_bytes = 1 << 20;

// Leaves `source` at the first element, having checked that all of them are there.
stored_array read_npy_header(byte_source& source);

// Everything that goes before the elements.
std::string make_npy_header(dtype type, extents_ref shape);

}  // namespace etl_like::detail::io
