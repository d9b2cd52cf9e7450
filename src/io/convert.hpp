// Conversion between element types that are known only at run time.
#pragma once

#include <cstddef>

#include "etl_like/core/element.hpp"

namespace etl_like::detail::io {

// Whether `to` holds every value of `from` exactly.
bool is_lossless(dtype from, dtype to);

// Both arrays are aligned for their types, and do not overlap.
void convert_elements(dtype from, const void* source, dtype to, void* destination, std::size_t count);

}  // namespace etl_like::detail::io
