// Lists a batch's matrices on the device, so that the host need not upload the list and wait, and lines them up.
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

template <class Word>
struct copy_body {
  product p;  // from a to c

  template <int>
  ETL_LIKE_FN void at(index_t place, index_t row, index_t column) const {
    p.matrix<Word>(p.c, place)[row * p.c.row + column * p.c.column] =
        p.matrix<const Word>(p.a, place)[row * p.a.row + column * p.a.column];
  }
};

}  // namespace

// An element of 16 bytes is never out of line.
void copy_matrices(const product& p, index_t element_bytes, index_t rows, index_t columns,
                   const matrix_batch<const void>& from, const matrix_batch<void>& to) {
  product ends = p;
  ends.a = from, ends.c = to;
  const shape_t<3> grid{p.batch_size(), rows, columns};
  if (element_bytes == 2) return each_pixel(grid, copy_body<std::uint16_t>{ends});
  if (element_bytes == 4) return each_pixel(grid, copy_body<std::uint32_t>{ends});
  each_pixel(grid, copy_body<std::uint64_t>{ends});
}

void list_matrices(const product& p, index_t element_bytes, void** addresses) {
  each_pixel({1, 1, p.batch_size()},
             addresses_body{p, p.batch_size(), element_bytes, const_cast<const void**>(addresses)});
}

}  // namespace etl_like::detail::device
