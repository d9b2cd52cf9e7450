// Error text, kept out of line so that a check costs its caller one branch.
#include "etl_like/core/error.hpp"

namespace etl_like::detail {

std::string shape_text(extents_ref shape) {
  std::string text = "[";
  for (const std::int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(extent);
  }
  return text + "]";
}

void throw_shape_error(const char* operation, const char* problem, extents_ref first, extents_ref second) {
  std::string text = problem;
  for (const extents_ref shape : {first, second}) {
    if (const auto at = text.find("{}"); at != std::string::npos) text.replace(at, 2, shape_text(shape));
  }
  throw shape_error(std::string(operation) + ": " + text);
}

void throw_index_error(const char* operation, std::int64_t index, std::int64_t axis, std::int64_t extent) {
  throw index_error(std::string(operation) + ": index " + std::to_string(index) + " is out of range for axis " +
                    std::to_string(axis) + " of extent " + std::to_string(extent));
}

void throw_scalar_range(const char* operation, const std::string& value, const char* type) {
  throw std::out_of_range(std::string(operation) + ": the scalar " + value + " does not fit " + type +
                          "; cast the tensor to a wider type");
}

}  // namespace etl_like::detail
