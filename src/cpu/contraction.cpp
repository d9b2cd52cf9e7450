// Finds the matrices in a contraction, and merges the partial sums of one that is split.
#include "contraction.hpp"

#include <algorithm>

#include "../plan/dependence.hpp"

namespace etl_like::detail::cpu {
namespace {

const factor_types& types_of(const program& p, const stage& s) {
  return *static_cast<const factor_types*>(p.payload(s));
}

template <class T>
void merge_sums(const block& b) {
  auto* to = reinterpret_cast<T*>(to_pointer(b.result.at));
  for (index_t row = 0; row < b.rows; ++row) {
    const auto* from = reinterpret_cast<const T*>(to_pointer(b.operands[0].from(row, 0).at));
    std::transform(to, to + b.columns, from, to, std::plus<>());
  }
}

// A state is the sum so far.
template <class T>
constexpr kernel_table partial_sums{
    1,
    1,
    nullptr,
    sizeof(T),
    nullptr,
    nullptr,
    [](const void*, void* states, index_t count) { std::fill_n(static_cast<T*>(states), count, T{}); },
    merge_sums<T>,
    [](const void*, const void* states, index_t count, index_t, void* results) {
      std::copy_n(static_cast<const T*>(states), count, static_cast<T*>(results));
    }};

void list_types(const void* payload, constant_bytes& list) {
  list.append(static_cast<const std::byte*>(payload), sizeof(factor_types));
}

template <class T>
constexpr stage_type contraction_in{stage_kind::contract, &partial_sums<T>, list_types, "matmul",
                                    sizeof(factor_types), sizeof(T),        1};

}  // namespace

const stage_type& contraction_type(dtype sums) {
  switch (sums) {
    case dtype::float32: return contraction_in<float>;
    case dtype::float64: return contraction_in<double>;
    case dtype::complex64: return contraction_in<std::complex<float>>;
    default: return contraction_in<std::complex<double>>;
  }
}

contraction_loop::contraction_loop(const program& p, const stage& s, const axis_array& extents, const access& a,
                                   const access& b, const access& c) {
  const int summed = s.rank - 1;
  for (int axis = 0; axis < summed; ++axis) {
    const loop_axis next{extents[axis], a.strides[axis], b.strides[axis], c.strides[axis]};
    const auto is_continued = [&](const loop_axis& x) {
      return next.a == x.a * x.extent && next.b == x.b * x.extent && next.c == x.c * x.extent;
    };
    if (next.extent == 1) continue;
    if (loop_axis* inner = std::ranges::find_if(others_, is_continued); inner != others_.end()) {
      inner->extent *= next.extent;
    } else {
      others_.push_back(next);
    }
  }
  const auto take_longest = [&](const auto& qualifies) {
    const auto length = [&](const loop_axis& x) { return qualifies(x) ? x.extent : 0; };
    loop_axis* found = std::ranges::max_element(others_, {}, length);
    if (found == others_.end() || !qualifies(*found)) return loop_axis{1, 0, 0, 0};
    const loop_axis taken = *found;
    std::copy(found + 1, others_.end(), found);
    others_.truncate(others_.size() - 1);
    return taken;
  };
  const loop_axis n = take_longest([](const loop_axis& x) { return x.a == 0; });
  const loop_axis m = take_longest([](const loop_axis& x) { return x.b == 0; });
  const loop_axis batch = take_longest([](const loop_axis&) { return true; });
  const factor_types& types = types_of(p, s);
  series_ = {{m.extent,
              n.extent,
              extents[summed],
              {a.origin, m.a, a.strides[summed], types.a},
              {b.origin, b.strides[summed], n.b, types.b},
              {c.origin, m.c, n.c, types.sums}},
             batch.extent,
             batch.a,
             batch.b,
             batch.c};
}

void contraction_loop::run(multiplier& engine, const std::array<index_t, 3>& at, reuse times, bool add,
                           bool stream) const {
  matrix_series series = series_;
  series.first.a.at += at[0];
  series.first.b.at += at[1];
  series.first.c.at += at[2];
  series.first.add = add;
  series.stream = stream;
  if (series.count > 1) times = {series.a_step == 0 ? series.count : 1, series.b_step == 0 ? series.count : 1};
  // A tile buffer holds other values at the same address for the next tile.
  if (series.count > 1) engine.forget();
  for (axis_array index{};;) {
    engine.multiply(series, times);
    int axis = 0;
    for (; axis < others_.size(); ++axis) {
      const loop_axis& x = others_[axis];
      const index_t move = ++index[axis] < x.extent ? 1 : 1 - std::exchange(index[axis], 0);
      series.first.a.at += move * x.a;
      series.first.b.at += move * x.b;
      series.first.c.at += move * x.c;
      if (move == 1) break;
    }
    if (axis == others_.size()) return;
  }
}

dtype sums_of(const program& p, const stage& s) { return s.contracts() ? types_of(p, s).sums : tiles_of(s).sums; }

product_form form_of(const program& p, const stage& s) {
  if (!s.contracts()) return tiles_of(s).form(p.payload(s));
  const access &a = p.operands(s)[0], &b = p.operands(s)[1];
  product_form form{0, 0, 0, s.extents[s.rank - 1]};
  for (int axis = 0; axis + 1 < s.rank; ++axis) {
    if (a.strides[axis] == 0 || b.strides[axis] == 0) (a.strides[axis] == 0 ? form.lanes : form.rows) |= 1U << axis;
  }
  const contraction_loop whole(p, s, s.extents, a, b, dense_result(s));
  if (prefers_lanes_along_m(whole.first(), {}, cache_line / s.type->result_bytes)) std::swap(form.rows, form.lanes);
  return form;
}

product_tile whole_tile(const erased_array& result, const erased_array& x) {
  const auto laid = [](const erased_array& own) {
    access whole{as_address(own.data), access::memory, static_cast<int>(size_of(own.type)), {}};
    std::transform(own.strides.rbegin(), own.strides.rend(), whole.strides.begin(),
                   [&](index_t step) { return step * whole.bytes; });
    return whole;
  };
  product_tile tile{{}, {}, laid(result), {laid(x), {}}, 1};
  std::ranges::reverse_copy(result.shape, tile.extents.begin());
  return tile;
}

void multiply(const erased_array& a, const erased_array& b, const erased_array& result) {
  const auto size = static_cast<index_t>(size_of(result.type));
  const extents_ref batch = result.shape.first(result.shape.size() - 2);
  const auto matrix_at = [&](const erased_array& x, index_t place) {
    matrix own{as_address(x.data), x.strides.end()[-2] * size, x.strides.back() * size, x.type};
    for (std::size_t axis = x.shape.size() - 2, of_batch = batch.size(); axis-- > 0; place /= batch[of_batch])
      own.at += place % batch[--of_batch] % x.shape[axis] * x.strides[axis] * size;
    return own;
  };
  multiplier engine(current_tuning());
  for (index_t place = 0, count = checked_count("matmul", batch); place < count; ++place) {
    engine.multiply(matrices{result.shape.end()[-2], result.shape.back(), a.shape.back(), matrix_at(a, place),
                             matrix_at(b, place), matrix_at(result, place)});
  }
}

}  // namespace etl_like::detail::cpu
