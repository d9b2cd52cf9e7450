// The exceptions that the library throws.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

/// Tensors, lazy expressions and reductions that fuse into SIMD, threaded and GPU kernels.
namespace etl_like {

/// Shapes that do not fit an operation. The message names the operation and the shapes.
struct shape_error : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// An index outside its axis.
struct index_error : std::out_of_range {
  using std::out_of_range::out_of_range;
};

/// A file that cannot be read or written. The message names the file and the cause.
struct io_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

using extents_ref = std::span<const std::int64_t>;

// "[2, 3]"
std::string shape_text(extents_ref shape);

// Throws "OPERATION: PROBLEM", with the shapes in place of the problem's first two "{}".
[[noreturn]] void throw_shape_error(const char* operation, const char* problem, extents_ref first = {},
                                    extents_ref second = {});
[[noreturn]] void throw_index_error(const char* operation, std::int64_t index, std::int64_t axis, std::int64_t extent);
[[noreturn]] void throw_scalar_range(const char* operation, const std::string& value, const char* type);

}  // namespace detail
}  // namespace etl_like
