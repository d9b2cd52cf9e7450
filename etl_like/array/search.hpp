// Binary search in sorted rows.
#pragma once

#include "etl_like/array/sort.hpp"
#include "etl_like/expr/generators.hpp"

namespace etl_like {

/// Where `searchsorted` puts a value that is there already.
enum class search_side {
  left,   ///< Before its equals.
  right,  ///< After its equals.
};

}  // namespace etl_like

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Each row of `count` values is looked up in its own sorted row. A result of bool says whether the value is there.
template <class T, class Result>
struct search_body {
  const T *sorted, *values;
  Result* results;
  index_t length, count;
  bool passes_equals, has_one_row;

  // Several searches take each step together, so that their loads overlap.
  template <int Together>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t, index_t) const {
    const T *start[Together], *place[Together];
    sort_key_t<T> wanted[Together];
    for (int i = 0; i < Together; ++i) {
      start[i] = place[i] = sorted + (has_one_row ? 0 : (first + i) / count * length);
      wanted[i] = key_of(values[first + i]);
    }
    for (index_t left = length; left > 0; left /= 2) {
      for (int i = 0; i < Together; ++i) {
        const auto key = key_of(place[i][(left - 1) / 2]);
        place[i] += (left + 1) / 2 & -index_t{passes_equals ? key <= wanted[i] : key < wanted[i]};
      }
    }
    for (int i = 0; i < Together; ++i) {
      if constexpr (std::same_as<Result, bool>) {
        results[first + i] = place[i] != start[i] + length && to_compute(*place[i]) == to_compute(values[first + i]);
      } else {
        results[first + i] = place[i] - start[i];
      }
    }
  }
};

struct search_op : on_dense_operands {
  search_side side;

  template <class Result, class T, int Rank, int Own, class Space>
  void operator()(const view<Result, Rank, Space>& out, const view<const T, Own, Space>& sorted,
                  const view<const T, Rank, Space>& values) const {
    const index_t length = sorted.extent(-1), count = Own == 1 ? out.size() : out.extent(-1);
    backend<Space>::each_pixel({out.size(), 1, 1}, std::bit_width(static_cast<std::uint64_t>(length)),
                               search_body<T, Result>{sorted.data(), values.data(), out.data(), length, count,
                                                      side == search_side::right, Own == 1});
  }
};

// No type holds both uint64 and a signed integer.
template <class A, class B>
concept of_mixed_sign =
    integer<A> && integer<B> && std::is_signed_v<A> != std::is_signed_v<B> && one_of<std::uint64_t, A, B>;

// The type in which `==` compares these, or one as good. With mixed signs it holds all that is sorted.
template <class Sorted, class B, class First = own_type_t<Sorted>, class Both = promote_t<First, own_type_t<B>>>
using compared_t = std::conditional_t<
    floating<Both> && (integer<First> || (expression<B> && integer<own_type_t<B>>)), double,
    std::conditional_t<
        integer<Both>,
        std::conditional_t<of_mixed_sign<First, own_type_t<B>> && !std::is_signed_v<First>, std::uint64_t, Both>,
        common_t<Sorted, B>>>;

// `found`, but `beyond` for the values that T cannot hold.
template <class T, class Values, class Found, class Beyond>
auto unless_beyond(const Values& values, Found found, Beyond beyond) {
  if constexpr (expression<Values> && of_mixed_sign<T, own_type_t<Values>>) {
    return where(cast<std::int64_t>(values) < 0, beyond, std::move(found));
  } else {
    return found;
  }
}

template <class T, class A>
auto as_searched(const char* operation, const A& a) {
  require_sortable<T>();
  if constexpr (expression<A>) {
    return cast<T>(a);
  } else {
    return scalar_node<T>(checked_scalar<T>(operation, a));
  }
}

// For each place up to the last of these running counts, the index of the count that holds it.
template <class Space>
tensor<index_t, 1, Space> owners(const tensor<index_t, 1, Space>& ends) {
  const index_t total = ends.empty() ? 0 : slice<0>(ends, -1, ends.size()).item();
  return make_external<index_t>("searchsorted", shape_t<1>{total}, search_op{{}, search_side::right}, ends,
                                arange(total));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// For each of `values`, the index at which inserting it would keep `sorted` in ascending order. `sorted` is a vector,
/// or has a row for each row of the values.
template <expression Sorted, operand Values>
auto searchsorted(const Sorted& sorted, const Values& values, search_side side = search_side::left) {
  using type = detail::compared_t<Sorted, Values>;
  const auto wanted = detail::as_searched<type>("searchsorted", values);
  static_assert(Sorted::rank == 1 || (Sorted::rank > 1 && Sorted::rank == decltype(wanted)::rank),
                "etl_like: searchsorted needs a sorted vector, or sorted rows and values of the same rank");
  if (Sorted::rank > 1 && !std::equal(sorted.shape().begin(), sorted.shape().end() - 1, wanted.shape().begin()))
    detail::throw_shape_error("searchsorted", "the rows of {} are not those of the values {}", sorted.shape(),
                              wanted.shape());
  return detail::unless_beyond<type>(
      values,
      detail::make_external<index_t>("searchsorted", wanted.shape(), detail::search_op{{}, side}, cast<type>(sorted),
                                     wanted),
      std::is_signed_v<type> ? sorted.extent(-1) : 0);
}

/// Whether each element of `x` equals some element of `members`, which may have any shape. NaN equals nothing.
template <expression E, operand Members>
auto isin(const E& x, const Members& members) {
  if constexpr (scalar<Members>) {
    return x == members;
  } else {
    using type = detail::compared_t<Members, E>;
    const auto sorted = sort(reshape(detail::as_searched<type>("isin", members), members.size()));
    return detail::unless_beyond<type>(
        x,
        detail::make_external<bool>("isin", x.shape(), detail::search_op{{}, search_side::left}, sorted, cast<type>(x)),
        false);
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
