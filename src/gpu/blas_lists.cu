// Lists a batch's matrices on the device, so that the host need not upload the list and wait.
#include "blas.hpp"
#include "etl_like/gpu/pixels.hpp"

namespace etl_like::detail::device {
namespace {

struct addresses_body {
  product p;
  index_t count, element_bytes;
  const void** addresses;

  template <class Void>
  ETL_LIKE_FN const void* address(const matrix_batch<Void>& operand, index_t place) const {
    return static_cast<const std::byte*>(operand.data) + p.offset(operand, place) * element_bytes;
  }

  template <int>
  ETL_LIKE_FN void at(index_t, index_t, index_t place) const {
    addresses[place] = address(p.a, place);
    addresses[count + place] = address(p.b, place);
    addresses[2 * count + place] = address(p.c, place);
  }
};

}  // namespace

void list_matrices(const product& p, index_t element_bytes, void** addresses) {
  each_pixel({1, 1, p.batch_size()},
             addresses_body{p, p.batch_size(), element_bytes, const_cast<const void**>(addresses)});
}

}  // namespace etl_like::detail::device
