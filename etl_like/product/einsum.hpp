// einsum and tensordot. Each only renames and rearranges axes, around sums and matrix products.
#pragma once

#include "etl_like/product/matmul.hpp"
#include "etl_like/product/subscripts.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The label of an axis of extent 1 that no operand has.
inline constexpr labels placeholder{{'_'}, 1};

// From axes labelled From to axes labelled To. One that From lacks is new; one that To lacks must have extent 1.
template <labels From, labels To, class E>
auto relabelled(const E& x) {
  if constexpr (From.size == To.size && std::equal(From.of, From.of + From.size, To.of)) {
    return as_node(x);
  } else {
    return as_node(rearrange<axis_table<To.size>([](int axis) { return From.find(To.of[axis]); })>(x));
  }
}

// Makes one axis of the Count from First.
template <int First, int Count, class E>
auto merged(const E& x) {
  if constexpr (Count == 1) {
    return x;
  } else {
    shape_t<E::rank - Count + 1> shape{};
    shape.fill(1);
    for (int axis = 0; axis < E::rank; ++axis)
      shape[axis < First ? axis : std::max(First, axis - Count + 1)] *= x.shape()[axis];
    return reshape(x, shape);
  }
}

// What lies between two steps. 16-bit floats could overflow there.
template <class T>
using between_steps_t = std::conditional_t<float16<T>, float, T>;

// Takes the diagonal of each repeated label, and sums over the labels that To lacks.
template <class T, labels From, labels To, class E>
auto reduced_to(const E& x) {
  constexpr labels repeats = From.only([](int i) { return From.find(From.of[i]) < i; }), summed = From.without(To);
  if constexpr (repeats.size > 0) {
    // The second of the two axes moves beside the first, and the diagonal is a slice of their merger.
    constexpr int first = From.find(repeats.of[0]), second = From.find(repeats.of[0], first + 1);
    constexpr auto sources = axis_table<From.size>([](int axis) {
      return axis <= first || axis > second ? axis : axis == first + 1 ? second : axis - 1;
    });
    const index_t side = x.shape()[first];
    return reduced_to<T, From.only([](int i) { return i != second; }), To>(
        slice<first>(merged<first, 2>(rearrange<sources>(x)), 0, side * side, side + 1));
  } else if constexpr (summed.size > 0) {
    const auto total = [&]<int... I>(std::integer_sequence<int, I...>) {
      return sum<From.find(summed.of[I])...>(cast_node<between_steps_t<T>>(x), keepdims);
    }(std::make_integer_sequence<int, summed.size>{});
    return relabelled<From, To>(cast_node<between_steps_t<T>>(total));
  } else {
    return relabelled<From, To>(x);
  }
}

// Where each label goes in the product of two operands. The matrices take the last label that each has to itself, and
// the others join the batch, where the scheduler merges them back if strides allow.
struct pairing {
  labels summed, batch, row, column;

  constexpr pairing(const labels& a, const labels& b, const labels& kept) : summed(a.within(b).without(kept)) {
    const auto last_of = [](const labels& own) {
      return own.size > 0 ? own.part(own.size - 1, own.size) : placeholder;
    };
    row = last_of(a.without(b));
    column = last_of(b.without(a));
    batch = (a + b.without(a)).without(summed + row + column);
  }
};

// Each label is once in an operand, and is in To if it is not in both. The terms have the type T.
template <class T, labels OfA, labels OfB, labels To, class A, class B>
auto contracted(const A& a, const B& b) {
  constexpr pairing roles(OfA, OfB, To);
  if constexpr (!std::same_as<common_t<A, B>, T> && !std::same_as<value_t<A>, T>) {
    return contracted<T, OfA, OfB, To>(cast_node<T>(a), b);
  } else if constexpr (roles.summed.size == 0) {
    return relabelled<OfA, To>(a) * relabelled<OfB, To>(b);
  } else {
    constexpr int batch = roles.batch.size, summed = roles.summed.size;
    const auto left = relabelled<OfA, roles.batch + roles.row + roles.summed>(a);
    const auto right = relabelled<OfB, roles.batch + roles.summed + roles.column>(b);
    // A summed axis of extent 1 broadcasts too.
    auto left_shape = left.shape(), right_shape = right.shape();
    for (int i = 0; i < summed; ++i) {
      index_t &p = left_shape[batch + 1 + i], &q = right_shape[batch + i];
      p = q = p == 1 ? q : p;
    }
    return relabelled<roles.batch + roles.row + roles.column, To>(
        matmul(merged<batch + 1, summed>(broadcast_to(left, left_shape)),
               merged<batch, summed>(broadcast_to(right, right_shape))));
  }
}

// `so_far`, whose axes are labelled Own, stands for the operands before the one numbered Next.
template <class T, auto Plan, std::size_t Next, labels Own, class E, class... Rest>
auto contract_all(const E& so_far, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return cast_node<T>(reduced_to<T, Own, Plan.output>(so_far));
  } else {
    return [&](const auto& next, const auto&... others) {
      constexpr labels given = Plan.inputs[Next], of_a = Plan.needed(Own, Next);
      constexpr labels later = sizeof...(others) == 0 ? Plan.output : Plan.needed(of_a + given, Next + 1);
      constexpr labels of_b = given.only([&](int i) { return given.find(given.of[i]) == i; }).within(of_a + later);
      const auto a = reduced_to<T, Own, of_a>(so_far);
      const auto b = reduced_to<T, given, of_b>(next);
      using terms = std::conditional_t<sizeof...(others) == 0, promote_t<T, common_t<decltype(a), decltype(b)>>,
                                       between_steps_t<T>>;
      return contract_all<T, Plan, Next + 1, later>(
          contracted<std::conditional_t<float16<T>, terms, T>, of_a, of_b, later>(a, b), others...);
    }(rest...);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// NumPy's `einsum`, as in `einsum<"bhqd,bhkd->bhqk">(q, k)`, in the operands' promoted type. A letter that is repeated
/// in one operand takes a diagonal, and `...` stands for axes that broadcast. Without `->`, the result has those axes
/// and then, in alphabetical order, the letters that occur once. Operands are multiplied in pairs from the left.
template <detail::subscript_text Subscripts, expression... Es>
  requires(sizeof...(Es) > 0)
auto einsum(const Es&... operands) {
  using fault = detail::subscript_fault;
  constexpr detail::subscripts<sizeof...(Es)> plan(Subscripts.view(), {Es::rank...});
  static_assert(plan.fault != fault::character,
                "etl_like: einsum's subscripts may hold only letters, commas, spaces, ... and ->");
  static_assert(plan.fault != fault::operand_count,
                "etl_like: einsum needs one term, between commas, for each operand");
  static_assert(plan.fault != fault::rank,
                "etl_like: an einsum term needs one letter for each axis of its operand; ... stands for the rest");
  static_assert(plan.fault != fault::repeated_output, "etl_like: a letter is repeated after einsum's ->");
  static_assert(plan.fault != fault::unknown_output, "etl_like: a letter after einsum's -> is in no operand");
  static_assert(plan.fault != fault::lost_ellipsis,
                "etl_like: the axes of ... cannot be summed; write ... after einsum's -> too");
  if constexpr (plan.fault == fault::none) {
    const auto inputs = plan.inputs;
    std::size_t next = 0;
    detail::check_labels({{inputs[next++], operands.shape()}...});
    return detail::contract_all<detail::common_t<Es...>, plan, 1, plan.inputs[0]>(operands...);
  }
}

/// Sums the products over the last `Count` axes of `a` and the first `Count` of `b`, whose extents must be equal.
template <int Count = 2, expression A, expression B>
auto tensordot(const A& a, const B& b) {
  static_assert(0 <= Count && Count <= std::min(A::rank, B::rank),
                "etl_like: tensordot cannot sum over more axes than an operand has");
  if (Count > 0 && !std::equal(a.shape().end() - Count, a.shape().end(), b.shape().begin())) {
    detail::throw_shape_error("tensordot", "the last extents of {} differ from the first of {}", a.shape(), b.shape());
  }
  constexpr auto run_of = [](int first, int count) {
    detail::labels run;
    for (int i = 0; i < count; ++i) run.push(static_cast<char>('A' + first + i));
    return run;
  };
  constexpr detail::labels of_a = run_of(0, A::rank), of_b = run_of(A::rank - Count, B::rank);
  return detail::contracted<detail::common_t<A, B>, of_a, of_b, of_a.without(of_b) + of_b.without(of_a)>(a, b);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
