// Checks an array of indices before any of them is used.
#include <algorithm>

#include "../machine/indices.hpp"
#include "../machine/threads.hpp"
#include "etl_like/core/erased_array.hpp"
#include "etl_like/core/layout.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t group = 256;

template <class Index>
struct index_checker {
  const char* operation;
  int axis;
  index_t extent;

  // Whether a group has only indices from 0 up. The fixed count and the indices' own width let the compiler vectorise.
  bool is_plain(const Index* first) const {
    using word = std::make_unsigned_t<Index>;
    const auto last =
        static_cast<word>(std::min<index_t>(extent - 1, std::numeric_limits<std::make_signed_t<Index>>::max()));
    word signs = 0;
    for (index_t i = 0; i < group; ++i) signs |= load<word>(first, i) | static_cast<word>(last - load<word>(first, i));
    return static_cast<std::make_signed_t<Index>>(signs) >= 0;
  }

  void check_row(const Index* row, index_t count, index_t step) const {
    for (index_t first = 0; first < count; first += group) {
      if (step == 1 && first + group <= count && is_plain(row + first)) continue;
      for (index_t i = first; i < std::min(first + group, count); ++i) {
        const auto index = load<Index>(row, i * step);
        if (outside_sign(index, extent) < 0) throw_index_error(operation, static_cast<index_t>(index), axis, extent);
      }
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
