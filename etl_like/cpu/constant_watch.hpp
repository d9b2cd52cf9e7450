// Notices, in passing, a run whose elements are all equal; see op/fold.hpp. Most runs show at once that they are not,
// and then cost a branch. Zeros add exactly, so they are let go too.
#pragma once

#include <bit>

#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// For the reducers that do not ask.
struct no_watch {
  template <class... Anything>
  ETL_LIKE_INLINE void see(Anything...) const {}
  ETL_LIKE_INLINE void review(index_t) const {}
};

template <class T>
class row_watch {
 public:
  // If `valid` is given, only that many lanes count.
  template <int N, class... Valid>
  ETL_LIKE_INLINE void see(simd::pack<T, N> values, Valid... valid) {
    if (__builtin_expect(!watching_, 1)) return;
    if (first_ == 0) {
      first_ = simd::lane_of<0>(values);
      watching_ = first_ != 0 && first_ == simd::lane_of<1>(values);
    }
    watching_ = watching_ && !simd::any(((values != first_) && ... && (simd::iota<std::int32_t, N>() < valid)));
  }

  bool is_constant() const { return watching_; }
  T value() const { return first_; }

 private:
  T first_ = 0;
  bool watching_ = true;
};

// Each column must be shown its row 0 first.
template <class T>
class column_watch {
 public:
  // `values` is scratch, with room for a last, partial vector.
  column_watch(T* values, index_t rows, index_t columns) : values_(values), columns_(columns), watching_(rows > 1) {}

  template <int N>
  ETL_LIKE_INLINE void see(simd::pack<T, N> values, index_t row, index_t column) {
    if (__builtin_expect(!watching_, 1)) return;
    auto* at = reinterpret_cast<std::byte*>(values_ + column);
    simd::store_raw(at, row == 0 ? values : simd::select(values == simd::load_raw<T, N>(at), values, {0}));
  }

  // Call it after each turn through the columns. Ever more rarely, it stops the watch if no column is left.
  ETL_LIKE_INLINE void review(index_t turns) {
    if (!watching_ || !std::has_single_bit(static_cast<std::uint64_t>(turns))) return;
    constexpr int lanes = simd::vector_bytes / sizeof(T);
    const auto* bytes = reinterpret_cast<const std::byte*>(values_);
    simd::pack<T, lanes> left = 0;
    for (index_t c = 0; c < columns_; c += lanes) {
      const std::byte* at = bytes + c * sizeof(T);
      left |= c + lanes <= columns_ ? simd::load_raw<T, lanes>(at)
                                    : simd::load_raw<T, lanes>(at, static_cast<int>(columns_ - c));
    }
    watching_ = simd::any(left != 0);
  }

  bool is_watching() const { return watching_; }
  T value(index_t column) const { return values_[column]; }

 private:
  T* values_;  // 0 once a column has varied
  index_t columns_;
  bool watching_;
};

template <class Reducer, class T, std::size_t Room>
ETL_LIKE_INLINE auto watch_columns([[maybe_unused]] T (&scratch)[Room], [[maybe_unused]] index_t rows,
                                   [[maybe_unused]] index_t columns) {
  if constexpr (spots_constants<Reducer>) {
    return column_watch<T>(scratch, rows, columns);
  } else {
    return no_watch{};
  }
}

// Calls `use` with `state_of`, which gives a column's state, corrected for the columns that were constant.
template <class Reducer, class Watch, class StateOf, class Use>
ETL_LIKE_INLINE void with_constants([[maybe_unused]] const Reducer& reducer, [[maybe_unused]] const Watch& watch,
                                    [[maybe_unused]] index_t rows, StateOf state_of, Use use) {
  if constexpr (!std::same_as<Watch, no_watch>) {
    if (watch.is_watching())
      return use([&](index_t c) { return watch.value(c) != 0 ? reducer.repeated(watch.value(c), rows) : state_of(c); });
  }
  use(state_of);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
