// Trading time for memory: a block whose values are computed again in the backward pass.
#pragma once

#include "etl_like/grad/variable.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A formula reads its tensors late, so it is computed now.
template <class A>
auto kept_argument(const A& a) {
  if constexpr (expression<A> && !is_variable<A>) {
    return eval(a);
  } else {
    return a;
  }
}

template <class Block, class... As>
auto result_of_block(Block& block, const As&... arguments) {
  const auto result = [&] {
    if constexpr (std::invocable<Block&, const As&...>) {
      return block(arguments...);
    } else {
      return block.forward(arguments...);
    }
  }();
  static_assert(expression<decltype(result)>, "etl_like: recompute's block must return one variable or formula");
  return variable(result);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// `block(arguments...)`, or `block.forward(arguments...)`, as a variable. The tape keeps only copies of the block and
/// the arguments, and the backward pass calls it again. What the block refers to must last until then. That pass throws
/// `std::logic_error` if the second result differs from the first.
template <class Block, std::copy_constructible... As>
  requires std::copy_constructible<std::decay_t<Block>>
auto recompute(Block&& block, const As&... arguments) {
  using detail::variable_access;
  const auto run = [&](const auto&... kept) {
    // Copied before the call, so that a block with state of its own, such as a count for seeds, starts from the same.
    std::function again = [own = std::decay_t<Block>(block), kept...]() mutable -> detail::variable_state {
      const auto result = detail::result_of_block(own, kept...);
      return variable_access::state_of(result);
    };
    const std::uint64_t mark = detail::latest_statement();
    const auto result = detail::result_of_block(block, kept...);
    return variable_access::with_state<std::remove_const_t<decltype(result)>>(
        result.shape(), variable_access::state_of(result).recomputed(mark, std::move(again)));
  };
  return run(detail::kept_argument(arguments)...);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
