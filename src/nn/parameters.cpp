// What optimisers check and refuse.
#include <cstring>

#include "etl_like/nn/optimizer.hpp"

namespace etl_like::detail {

void throw_lost_parameter(const char* operation, std::size_t place, const char* part) {
  throw std::logic_error(operation + (": the " + std::string(part)) + " of parameter " + std::to_string(place) +
                         " was given another shape or other storage, or its variable was assigned to, swapped or "
                         "destroyed; write w.value() = ... to change a variable in place, or list the parameters "
                         "again for a new optimiser");
}

void throw_grouped_twice(const char* operation, std::size_t place) {
  throw std::invalid_argument(operation + (": parameter " + std::to_string(place)) +
                              " of the new group is in another group already");
}

bool has_nonzero_bytes(const void* data, std::size_t bytes) {
  const auto* first = static_cast<const unsigned char*>(data);
  return bytes > 0 && (*first != 0 || std::memcmp(first, first + 1, bytes - 1) != 0);
}

}  // namespace etl_like::detail
