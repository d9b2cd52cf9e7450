// A gradient: the sum of the terms that reach one node. Types say which terms there may be, and one kernel adds those.
// Which of them this node has, and how many of each, is known only at run time, since equal types may differ in value.
#pragma once

#include <boost/mp11/algorithm.hpp>

#include "etl_like/grad/linear.hpp"
#include "etl_like/tensor/assign.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

namespace mp = boost::mp11;

// The type that the gradient of an expression is summed in.
template <class E>
using gradient_t = std::conditional_t<float16<value_t<E>>, float, value_t<E>>;

template <class T, class Space>
struct linear {
  using zero = map_stage<constant<T>>;
  using add = map_stage<call<T, add_fn, read<T>, read<T>>>;
  using sum = reduce_stage<sum_reducer<T>, read<T>>;

  template <class Stage>
  using listed = typename backend<Space>::template listed<Stage>;
  using stages = decltype(listed<zero>{} + listed<add>{} + listed<sum>{});
  static constexpr linear_stages types{type_of_stage<Space, zero>, type_of_stage<Space, add>,
                                       type_of_stage<Space, sum>};
};

struct add_all_fn : functor<rule::arithmetic> {
  template <class... Ls>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(Ls... terms) const {
    return (... + terms);
  }
};

// A Term of the gradient of a Target. With Sums it is all but sure to be larger, so its kernel is a reduction.
template <class Target, class Term, bool Sums>
struct deposit {
  using target = Target;
  using term = Term;
  static constexpr bool sums = Sums;
};

template <class Deposit>
using term_in = typename Deposit::term;

template <class Term>
term make_term(const Term& node) {
  term made{&tag_of<Term>, boxed(node), {}};
  for (const index_t extent : node.shape()) made.extents.push_back(extent);
  return made;
}

// Binds the terms of Deposits.
template <class T, class Context, class Deposits>
struct total_binder {
  using space = typename Context::space;
  using inner = binder<Context>;

  template <class Term>
  static auto bind_term(program& p, const term& own) {
    return inner::template child<is_cut<Context, Term, all_axes(Term::rank)>>(p, unboxed<Term>(own.node));
  }
  template <class Term>
  using bound_t = decltype(bind_term<Term>(std::declval<program&>(), std::declval<const term&>()));
  template <class Term>
  using tree_t = typename bound_t<Term>::tree_type;

  // A term is plain if it is one operand, and so needs no kernel of its own.
  template <class D>
  using is_plain = std::is_same<tree_t<term_in<D>>, read<T>>;
  template <class D>
  using is_summed = mp::mp_bool<D::sums>;
  using computed = mp::mp_remove_if<Deposits, is_plain>;
  using plain = mp::mp_unique<mp::mp_transform<term_in, mp::mp_copy_if<Deposits, is_plain>>>;
  using summed = mp::mp_transform<term_in, mp::mp_copy_if<computed, is_summed>>;
  using mapped = mp::mp_transform<term_in, mp::mp_remove_if<computed, is_summed>>;

  // A kernel's slot for any plain term. Two save a stage in the usual gradients, and more would rarely be filled.
  struct any_plain;
  static constexpr std::size_t plain_slots =
      std::min<std::size_t>(2, mp::mp_count_if<mp::mp_remove_if<Deposits, is_summed>, is_plain>::value);

  template <class... Terms>
  static bool push_plain([[maybe_unused]] accumulator& total, [[maybe_unused]] const term& like,
                         mp::mp_list<Terms...>) {
    [[maybe_unused]] const term* found = nullptr;
    return (
        ((found = total.take(&tag_of<Terms>, like)) != nullptr && (bind_term<Terms>(total.target(), *found), true)) ||
        ...);
  }

  template <class Slot>
  static auto fill(accumulator& total, const term& like) {
    program& p = total.target();
    if constexpr (std::same_as<Slot, any_plain>) {
      const bool on = push_plain(total, like, plain{});
      if (!on) p.insert_unused(p.pending(), 1);
      return switched<read<T>>{{}, on};
    } else {
      using slot = switched<tree_t<Slot>>;
      if (const term* found = total.take(&tag_of<Slot>, like)) return slot{bind_term<Slot>(p, *found).tree, true};
      p.insert_unused(p.pending(), slot::operands);
      return __builtin_bit_cast(slot, std::array<unsigned char, sizeof(slot)>{});
    }
  }

  template <class... Slots>
  static auto fill_all(accumulator& total, const term& like) {
    if constexpr (sizeof...(Slots) == 1) {
      return (bind_term<Slots>(total.target(), *total.take(&tag_of<Slots>, like)).tree, ...);
    } else {
      return call<T, add_all_fn, decltype(fill<Slots>(total, like))...>{{fill<Slots>(total, like)}..., {}};
    }
  }

  // Runs the kernel of these slots on terms of one shape, until none is left. Once is nearly always enough.
  template <bool Sums, class... Slots>
  static auto add_rounds(accumulator& total, mp::mp_list<Slots...>) {
    program& p = total.target();
    using tree = decltype(fill_all<Slots...>(total, std::declval<const term&>()));
    using stage = std::conditional_t<Sums, reduce_stage<sum_reducer<T>, tree>, map_stage<tree>>;
    const void* const types[] = {&tag_of<Slots>...};
    while (const term* lead = total.next(types)) {
      const int first = p.pending();
      if constexpr (Sums) {
        const stage payload{{}, fill_all<Slots...>(total, *lead)};
        p.close_reduce(first, type_of_stage<space, stage>, &payload, lead->shape(), total.excess(lead->shape()), true,
                       false);
        total.add_summed();
      } else {
        const stage payload{fill_all<Slots...>(total, *lead)};
        p.close_map(first, type_of_stage<space, stage>, &payload, lead->shape());
        total.add(lead->shape());
      }
    }
    return typename backend<space>::template listed<stage>{};
  }
  template <bool>
  static stage_list<> add_rounds(accumulator&, mp::mp_list<>) {
    return {};
  }

  template <class... Terms>
  static auto sum_apart([[maybe_unused]] accumulator& total, mp::mp_list<Terms...>) {
    (add_rounds<true>(total, mp::mp_list<Terms>{}), ...);
    return (stage_list<>{} + ... + decltype(add_rounds<true>(total, mp::mp_list<Terms>{})){});
  }

  template <class... Terms>
  static void add_plain(accumulator& total, mp::mp_list<Terms...> all) {
    const std::array<const void*, sizeof...(Terms)> types{&tag_of<Terms>...};
    while (const term* lead = total.next(types)) {
      push_plain(total, *lead, all);
      total.add(lead->shape());
    }
  }

  template <class... Ds>
  static auto inner_stages(mp::mp_list<Ds...>) {
    return (typename linear<T, space>::stages{} + ... + typename bound_t<term_in<Ds>>::stages{});
  }

  // With Apart, each sum has a kernel of its own.
  template <bool Apart>
  static auto bind(program& p, std::span<const term> terms, extents_ref shape) {
    accumulator total(p, linear<T, space>::types, shape, terms);
    using spare = mp::mp_repeat_c<mp::mp_list<any_plain>, mp::mp_empty<mapped>::value ? 0 : plain_slots>;
    const auto maps = add_rounds<false>(total, mp::mp_append<mapped, spare>{});
    const auto sums = [&] {
      if constexpr (Apart) {
        return sum_apart(total, mp::mp_unique<summed>{});
      } else {
        return add_rounds<true>(total, summed{});
      }
    }();
    add_plain(total, plain{});
    total.finish();
    return inner_stages(Deposits{}) + maps + sums;
  }
};

// Terms has the `deposits`, the `forest` of all the terms that are planned together, and whether sums stay `apart`.
// Naming those, and not listing them, keeps the name of a gradient's type from doubling with each layer.
template <class Terms>
struct total_kind {
  static constexpr axis_set varying = all_axes(max_rank);
  using types = mp::mp_unique<mp::mp_transform<term_in, typename Terms::deposits>>;
  using inputs = mp::mp_rename<types, boost::hana::basic_tuple>;

  template <class Term>
  static std::vector<std::reference_wrapper<const Term>> terms_of_type(const buffer& parts) {
    std::vector<std::reference_wrapper<const Term>> found;
    for (const term& own : unboxed<std::vector<term>>(parts)) {
      if (own.type == &tag_of<Term>) found.emplace_back(unboxed<Term>(own.node));
    }
    return found;
  }

  static void each_input(const buffer& parts, const auto& visit) {
    mp::mp_for_each<mp::mp_transform<std::type_identity, types>>([&]<class Term>(std::type_identity<Term>) {
      for (const Term& own : terms_of_type<Term>(parts)) visit(own);
    });
  }

  template <class T, class Space>
  static auto bind(program& p, const buffer& parts, extents_ref shape) {
    // The formula says that other parts of the statement may bind the same nodes.
    using forest = mp::mp_push_back<typename Terms::template forest<>, formula_node<T, 0, Space>>;
    return total_binder<T, context<Space, forest>, typename Terms::deposits>::template bind<Terms::apart>(
        p, unboxed<std::vector<term>>(parts), shape);
  }

  static auto pass_on(auto& reverse, const buffer& parts, const auto& g) {
    const auto spread = [&](const auto& own) { return broadcast_to(g, own.shape()); };
    return [&]<class... Ts>(mp::mp_list<Ts...>) {
      return (reverse.nothing() + ... + reverse.template to_each<Ts>(terms_of_type<Ts>(parts), spread));
    }(types{});
  }
};

template <class E>
inline constexpr bool is_total = false;
template <class T, int Rank, class Space, class Terms>
inline constexpr bool is_total<composite_node<T, Rank, Space, total_kind<Terms>>> = true;

// The bind_total of a Total's terms, or of some of them.
template <class Total>
__attribute__((cold)) void bind_terms(program& p, const buffer& terms, extents_ref shape) {
  Total::kind::template bind<value_t<Total>, typename Total::space>(p, terms, shape);
}

template <class Term, bool Sums>
struct lone_term {
  using deposits = mp::mp_list<deposit<Term, Term, Sums>>;
  template <class = void>
  using forest = boost::hana::basic_tuple<Term>;
  static constexpr bool apart = false;
};

// `e`, summed to a shape that broadcasts to its own, as one operand.
template <bool Sums, class E, std::size_t Rank>
auto summed_to(const E& e, const std::array<index_t, Rank>& shape) {
  using result = composite_node<value_t<E>, static_cast<int>(Rank), typename E::space, total_kind<lone_term<E, Sums>>>;
  return result(shape, boxed(std::vector<term>{make_term(e)}));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
