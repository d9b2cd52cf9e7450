// Functions whose backward pass is the user's own.
#pragma once

#include "etl_like/grad/reversal.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Gradient I of what a user's backward function returned.
template <int I, class Results, class Input>
auto own_gradient(const Results& results, const Input& input) {
  if constexpr (expression<Results>) {
    static_assert(I == 0,
                  "etl_like: custom_vjp's backward function must return a tuple with a gradient for each operand");
    static_assert(Results::rank == Input::rank, "etl_like: a gradient from custom_vjp must have its operand's rank");
    require_shape("custom_vjp", "a gradient", results.shape(), input.shape());
    return as_node(results);
  } else {
    static_assert(I < std::tuple_size_v<Results>,
                  "etl_like: custom_vjp's backward function must return a tuple with a gradient for each operand");
    return own_gradient<0>(std::get<I>(results), input);
  }
}

template <class Backward, class... Inputs>
struct rule_note {
  using inputs = boost::hana::basic_tuple<Inputs...>;
  struct contents {
    Backward backward;
    own_children<Inputs...> operands;
  };

  buffer parts;

  auto pass_on(auto& reverse, const auto& g) const {
    const contents& own = unboxed<contents>(parts);
    return own.operands.apply([&](const Inputs&... operands) {
      const auto results = reverse.values.call_rule(own.backward, g, reverse.values(operands)...);
      const auto pass = [&](auto place, const auto& input) {
        return reverse.into(input, own_gradient<decltype(place)::value>(results, input));
      };
      return reverse.to_operands(pass, operands...);
    });
  }
};

template <class Forward, class Backward>
struct function_with_rule {
  Forward forward;
  Backward backward;

  template <expression... Es>
  auto operator()(const Es&... operands) const {
    auto value = as_node(forward(stopped(operands)...));
    static_assert(!carries_gradient<decltype(value)>,
                  "etl_like: custom_vjp's forward function uses something that is being differentiated; pass it as an "
                  "operand");
    if constexpr ((carries_gradient<const Es&> || ...)) {
      static_assert(floating<value_t<decltype(value)>>,
                    "etl_like: integers and conditions have no gradient; cast the result of custom_vjp's forward "
                    "function to a floating type");
      using note = rule_note<Backward, node_t<const Es&>...>;
      return noted(
          note{boxed(typename note::contents{backward, own_children<node_t<const Es&>...>{as_node(operands)...}})},
          std::move(value));
    } else {
      return value;
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// A function of expressions whose value is `forward(operands...)`, and whose gradients are `backward(dy,
/// operands...)`: a tuple with one for each operand, in its shape, or for one operand an expression. Both are called
/// with expressions.
template <std::copy_constructible Forward, std::copy_constructible Backward>
auto custom_vjp(Forward forward, Backward backward) {
  return detail::function_with_rule<Forward, Backward>{std::move(forward), std::move(backward)};
}

}  // namespace etl_like::inline ETL_LIKE_ISA
