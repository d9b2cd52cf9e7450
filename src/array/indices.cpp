// Checks an array of indices before any of them is used.
#include <algorithm>

#include "../machine/indices.hpp"
#include "../machine/threads.hpp"
#include "etl_like/core/erased_array.hpp"
#include "etl_like/core/layout.hpp"

namespace etl_like::detail {
namespace {

template <class Index>
struct index_checker {
  const char* operation;
  int axis;
  index_t extent;

  void check_row(const Index* row, index_t count, index_t step) const {
    index_t signs = 0;
    if (step == 1) {
      for (index_t i = 0; i < count; ++i) signs |= outside_sign(load<Index>(row, i), extent);
    } else {
      signs = -1;
    }
    for (index_t i = 0; signs < 0 && i < count; ++i) {
      const auto index = load<Index>(row, i * step);
      if (outside_sign(index, extent) < 0) throw_index_error(operation, static_cast<index_t>(index), axis, extent);
    }
  }

  void check(const Index* data, extents_ref shape, extents_ref strides) const {
    const bool dense = is_dense(shape, strides);
    if (!dense && (strides[0] == 0 || shape[0] == 1)) return check(data, shape.subspan(1), strides.subspan(1));
    const index_t elements = checked_count(operation, shape), step = dense ? 1 : strides[0];
    const bool is_row = dense || elements == shape[0];
    cpu::share_if_large(is_row ? elements : shape[0], elements, [&](index_t begin, index_t end) {
      if (is_row) return check_row(data + begin * step, end - begin, step);
      for (index_t i = begin; i < end; ++i) check(data + i * step, shape.subspan(1), strides.subspan(1));
    });
  }
};

}  // namespace

void check_host_indices(const char* operation, const erased_array& indices, int axis, index_t extent) {
  visit_integer(indices.type, [&]<class Index>(std::type_identity<Index>) {
    if (std::is_unsigned_v<Index> && std::cmp_less(+std::numeric_limits<Index>::max(), extent)) return;
    index_checker<Index>{operation, axis, extent}.check(static_cast<const Index*>(indices.data), indices.shape,
                                                        indices.strides);
  });
}

}  // namespace etl_like::detail
