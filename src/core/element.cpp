// Names and sizes of the element types.
#include "etl_like/core/element.hpp"

#include <array>

namespace etl_like {

const char* name_of(dtype type) {
  static constexpr std::array names{"bool",     "int8",    "int16",   "int32",     "int64",
                                    "uint8",    "uint16",  "uint32",  "uint64",    "float16",
                                    "bfloat16", "float32", "float64", "complex64", "complex128"};
  return names.at(static_cast<std::size_t>(type));
}

std::size_t size_of(dtype type) {
  return detail::visit_dtype(type, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

}  // namespace etl_like
