// A scalar loop, since processors take as long to gather a register as to load its lanes one by one.
#include "gathered_sum.hpp"

#include <cmath>

#include "../machine/indices.hpp"
#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr int most_unrolled_terms = 9, any_terms = 0;

}  // namespace

bool can_sum_as_gathered(const stage& sum, const stage& take) {
  const dtype indices = take.external().index_type;
  const index_t terms = sum.elements / sum.results;
  int axis = 0;
  while (axis < sum.rank && !(contains(sum.reduced, axis) && sum.extents[axis] == terms)) ++axis;
  return sum.type->sums_products && axis < sum.rank && 1 < terms && terms <= most_finished_rows &&
         (indices == dtype::int32 || indices == dtype::int64);
}

// With a known number of terms, they and the table's elements are adjacent.
template <class T, class Index, int Terms>
void gathered_sum::sum_line(places at) const {
  constexpr bool is_known = Terms != any_terms;
  constexpr T large_unit = 2 * most_finished_rows;
  const index_t terms = is_known ? Terms : summed_.count, step = is_known ? index_t{sizeof(T)} : step_,
                extent = extent_;
  const places next = is_known ? places{0, sizeof(Index), sizeof(T), 0} : summed_.step;
  const auto product = [&](index_t k) ETL_LIKE_INLINE_LAMBDA {
    auto index = static_cast<index_t>(load<Index>(to_pointer(at[1] + k * next[1]), 0));
    if (__builtin_expect_with_probability(index < 0, 0, 1.0)) index += extent;
    return load<T>(to_pointer(at[0] + k * next[0] + index * step), 0) * load<T>(to_pointer(at[2] + k * next[2]), 0);
  };
  const auto [count, line] = kept_[0];
  for (index_t i = 0; i < count; ++i) {
    T total = 0;
#pragma GCC unroll 9
    for (index_t k = 0; k < terms; ++k) total += product(k);
    if (!std::isfinite(total)) [[unlikely]] {
      total = 0;
#pragma GCC unroll 1
      for (index_t k = 0; k < terms; ++k) total += product(k) / large_unit;
      total *= large_unit;
    }
    store<T>(to_pointer(at[3]), 0, total);
    at = {at[0] + line[0], at[1] + line[1], at[2] + line[2], at[3] + line[3]};
  }
}

gathered_sum::gathered_sum(const stage& take, axis summed, std::span<const axis> kept, index_t step, index_t extent)
    : summed_(summed), step_(step), extent_(extent) {
  kept_.append(kept.data(), static_cast<int>(kept.size()));
  if (kept_.empty()) kept_.push_back({1, {}});
  const auto choose = [&]<class T, class Index, int... Terms>(T, Index, std::integer_sequence<int, Terms...>) {
    constexpr std::array lines{&gathered_sum::sum_line < T, Index, Terms < 2 ? any_terms : Terms > ...};
    const bool is_adjacent = step == sizeof(T) && summed.step == places{0, sizeof(Index), sizeof(T), 0};
    sum_line_ = lines[is_adjacent && summed.count <= most_unrolled_terms ? summed.count : any_terms];
  };
  const auto choose_for = [&](auto element) {
    constexpr std::make_integer_sequence<int, most_unrolled_terms + 1> counts;
    take.external().index_type == dtype::int32 ? choose(element, std::int32_t{}, counts)
                                               : choose(element, std::int64_t{}, counts);
  };
  take.type->result_bytes == sizeof(float) ? choose_for(float{}) : choose_for(double{});
}

void gathered_sum::run(places at, int loop) const {
  if (loop == 0) return (this->*sum_line_)(at);
  for (index_t i = 0; i < kept_[loop].count; ++i) {
    run(at, loop - 1);
    for (std::size_t k = 0; k < at.size(); ++k) at[k] += kept_[loop].step[k];
  }
}

}  // namespace etl_like::detail::cpu
