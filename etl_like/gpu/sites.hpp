// A site is a costly subtree. Where several stages of a fused row have the same one, the first keeps its values and the
// others recall them. A tree's sites are numbered parents first, from left to right.
#pragma once

#include <vector>

#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::device {

template <class Tree>
inline constexpr bool is_site = false;
template <class T, class Op, class Indices, class... Args>
inline constexpr bool is_site<basic_call<T, Op, Indices, Args...>> =
    Op::cost >= cost::heavy && (0 + ... + Args::operands) > 0;

template <class Tree>
inline constexpr int sites_in = 0;
template <class T, class Op, class Indices, class... Args>
inline constexpr int sites_in<basic_call<T, Op, Indices, Args...>> =
    (int{is_site<basic_call<T, Op, Indices, Args...>>} + ... + sites_in<Args>);
template <class Tree>
inline constexpr int sites_in<either<Tree>> = sites_in<Tree>;
template <class Tree>
inline constexpr int sites_in<switched<Tree>> = sites_in<Tree>;

// The sites of a call that come before its branch of this number.
template <class Call, std::size_t Branch>
inline constexpr int sites_before = 0;
template <class T, class Op, std::size_t... I, class... Args, std::size_t Branch>
inline constexpr int sites_before<basic_call<T, Op, std::index_sequence<I...>, Args...>, Branch> =
    (int{is_site<call<T, Op, Args...>>} + ... + (I < Branch ? sites_in<Args> : 0));

// Two sites have the same values if their types, constants and operands are the same.
struct site {
  const void* type;  // null if it is switched off
  constant_bytes constants;
  int first_operand, operands;
  int inner_sites;
  int value_bytes;
};

class site_lister {
 public:
  template <class Stage>
  static std::vector<site> sites_of(const void* payload) {
    site_lister lister;
    lister.visit(static_cast<const Stage*>(payload)->tree, 0, true);
    return std::move(lister.found_);
  }

 private:
  template <class Tree>
  static inline char tag;  // not const, so that no linker merges it with another

  template <class Leaf>
  void visit(const Leaf&, int, bool) {}
  template <class Tree>
  void visit(const either<Tree>& tree, int first, bool is_on) {
    visit(tree.tree, first, is_on && !tree.staged);
  }
  template <class Tree>
  void visit(const switched<Tree>& tree, int first, bool is_on) {
    visit(tree.tree, first, is_on && tree.on);
  }
  template <class T, class Op, std::size_t... I, class... Args>
  void visit(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree, [[maybe_unused]] int first,
             [[maybe_unused]] bool is_on) {
    using type = call<T, Op, Args...>;
    if constexpr (is_site<type>) {
      found_.push_back(
          {is_on ? &tag<type> : nullptr, {}, first, type::operands, sites_in<type> - 1, sizeof(compute_t<T>)});
      tree.list_constants(found_.back().constants);
    }
    if constexpr (sites_in<type> != 0)
      (visit(static_cast<const branch<I, Args>&>(tree).tree, first + type::template first_operand<I>, is_on), ...);
  }

  std::vector<site> found_;
};

}  // namespace etl_like::detail::device
