// Builds the gradients of an expression's sources as expressions.
//
// A gradient passes straight through a map, and keeps the shape of the map at the top. At any other node it stops as a
// term, and once all of that node's terms have come, their total goes on. Each step takes the nodes of one type, the
// tallest that is left, so a node that many paths reach is differentiated once.
#pragma once

#include "etl_like/grad/complex.hpp"
#include "etl_like/grad/vertices.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class... Ds>
struct deposits {
  template <class... Others>
  deposits<Ds..., Others...> operator+(deposits<Others...>) const {
    return {};
  }
};

template <class E>
inline constexpr int height = 1 + height<inputs_t<E>>;
template <class... Es>
inline constexpr int height<boost::hana::basic_tuple<Es...>> = std::max({0, height<Es>...});

template <class Target, class E>
inline constexpr int paths_to = std::same_as<Target, E> ? 1 : paths_to<Target, inputs_t<E>>;
template <class Target, class... Es>
inline constexpr int paths_to<Target, boost::hana::basic_tuple<Es...>> =
    std::min(many, (0 + ... + paths_to<Target, Es>));

template <class E>
inline constexpr bool is_map = false;
template <class T, class Op, class... Args>
inline constexpr bool is_map<map_node<T, Op, Args...>> = true;

// A note that is neither a rule nor one of these origins' sources.
template <class Origin, class E>
concept lets_through =
    requires { E::note; } && !source_of_gradient<only<Origin>, E> && !requires { typename decltype(E::note)::inputs; };

// How many terms a gradient becomes if it passes through all the maps at the top of E.
template <class Origin, class E>
inline constexpr int terms_from = flows<only<Origin>, E> ? 1 : 0;
template <class Origin, class T, class Op, class... Args>
  requires flows<only<Origin>, map_node<T, Op, Args...>>
inline constexpr int terms_from<Origin, map_node<T, Op, Args...>> =
    std::min(many, (0 + ... + terms_from<Origin, Args>));

// Whether there is a `where` in E, or a gradient that may have come through one.
template <class E>
inline constexpr bool may_choose = may_choose<inputs_t<E>>;
template <class... Es>
inline constexpr bool may_choose<boost::hana::basic_tuple<Es...>> = (may_choose<Es> || ...);
template <class T, class... Args>
inline constexpr bool may_choose<map_node<T, where_fn, Args...>> = true;
template <class T, int Rank, class Space, class Kind>
inline constexpr bool may_choose<composite_node<T, Rank, Space, Kind>> = true;

template <class Origin, class E>
inline constexpr bool forks = false;
template <class Origin, class T, class Op, class... Args>
inline constexpr bool forks<Origin, map_node<T, Op, Args...>> = (0 + ... + (flows<only<Origin>, Args> ? 1 : 0)) > 1;

template <class E>
vertex& vertex_of(vertex_table& table, const E& e) {
  constant_bytes fields;
  list_fields(e, fields);
  return table.find(&tag_of<E>, fields, &e);
}

template <class Reversal, int Step>
struct step_terms;

// The deposits that wait before a step.
template <class Reversal, int Step>
struct waiting {
  using last = step_terms<Reversal, Step - 1>;
  using added = decltype(std::declval<Reversal&>().leave(std::declval<const typename last::target&>(),
                                                         std::declval<const typename last::total&>()));
  using type =
      mp::mp_append<mp::mp_remove_if<typename waiting<Reversal, Step - 1>::type, last::template is_own>, added>;
};
template <class Reversal>
struct waiting<Reversal, 0> {
  using type = mp::mp_rename<typename Reversal::template first_deposits<>, mp::mp_list>;
};

// Not a consteval function: nvcc would instantiate at once all that it leads to, and some of that needs the count.
template <class Reversal, int Step = 0, class Waiting = typename waiting<Reversal, Step>::type>
struct step_count : step_count<Reversal, Step + 1> {};
template <class Reversal, int Step>
struct step_count<Reversal, Step, mp::mp_list<>> : std::integral_constant<int, Step> {};

template <class Reversal, class Steps = std::make_integer_sequence<int, step_count<Reversal>::value>>
struct all_steps;
template <class Reversal, int... Steps>
struct all_steps<Reversal, std::integer_sequence<int, Steps...>> {
  using list = mp::mp_list<step_terms<Reversal, Steps>...>;
  using forest = mp::mp_append<boost::hana::basic_tuple<>,
                               mp::mp_transform<term_in, typename step_terms<Reversal, Steps>::deposits>...>;
};

template <class A, class B>
using has_lower_target = mp::mp_bool<(height<typename A::target> < height<typename B::target>)>;

template <class Reversal, int Step>
struct step_terms {
  using target = typename mp::mp_max_element<typename waiting<Reversal, Step>::type, has_lower_target>::target;
  template <class D>
  using is_own = std::is_same<typename D::target, target>;
  using deposits = mp::mp_copy_if<typename waiting<Reversal, Step>::type, is_own>;
  template <class Later = void>
  using forest = typename all_steps<mp::mp_second<mp::mp_list<Later, Reversal>>>::forest;

  static constexpr bool is_source = source_of_gradient<only<typename Reversal::origin>, target>;
  // Variables of one rank have one type, so most of their terms belong to different ones.
  static constexpr bool apart = is_source && std::same_as<typename Reversal::origin, tape>;
  using total = composite_node<gradient_t<target>, target::rank, typename Reversal::space, total_kind<step_terms>>;

  static total total_at(const vertex& own) { return {static_cast<const target*>(own.node)->shape(), own.terms}; }
};

// `values(e)` is the node that stands for the value of e, as `values.operand(e)` is for an external operation's.
// `values.slope<I>(e, args...)` is a map's slope by its operand I, and `values.call_rule(backward, g, inputs...)` calls
// a user's backward function. Seed is the gradient of the Root.
template <class Origin, class Root, class Seed, class Values>
class reversal {
 public:
  using origin = Origin;
  using space = common_space_t<Root, Seed>;
  template <class Self = reversal>
  using first_deposits = decltype(std::declval<Self&>().into(std::declval<const Root&>(), std::declval<const Seed&>()));

  vertex_table& table;
  Values& values;

  // Afterwards each source's vertex has its terms.
  void run(const Root& root, const Seed& seed) {
    into(root, seed);
    [&]<class... Steps>(mp::mp_list<Steps...>) { (run_step<Steps>(), ...); }(typename all_steps<reversal>::list{});
  }

  static deposits<> nothing() { return {}; }

  // Gives `e` the gradient `g`. Walked has the axes along which the maps above it vary.
  template <axis_set Walked = 0, class E, class G>
  auto into([[maybe_unused]] const E& e, [[maybe_unused]] const G& g) {
    using type = gradient_t<E>;
    constexpr bool sums = (Walked & ~E::varying) != 0 || G::rank > E::rank;
    if constexpr (!flows<only<Origin>, E>) {
      return nothing();
    } else if constexpr (!std::same_as<value_t<G>, type>) {
      return into<Walked>(e, cast<type>(g));
    } else if constexpr (lets_through<Origin, E>) {
      return into<Walked>(e.arg, g);
    } else if constexpr (is_map<E> && !sums && !is_worth_a_total<E, G>()) {
      return through<Walked | E::varying>(e, g);
    } else if constexpr (sums && has_thin_slope<E, G>) {
      return leave_term<false>(e, summed_first(g, e.shape()));
    } else {
      return leave_term<sums>(e, as_node(g));
    }
  }
  template <axis_set Walked = 0, class E, class G>
  auto into(const E& e, const std::vector<G>& terms) {
    for (const G& g : terms) into<Walked>(e, g);
    return decltype(into<Walked>(e, terms[0])){};
  }

  template <class E>
  auto to_each(const auto& nodes, const auto& gradient_of) {
    for (const E& e : nodes) into(e, gradient_of(e));
    return decltype(into(std::declval<const E&>(), gradient_of(std::declval<const E&>()))){};
  }

  // Calls pass(I, operand) for each operand that has a gradient.
  template <class Pass, class... Args>
  auto to_operands(const Pass& pass, const Args&... args) {
    const auto one = [&]<class Arg>([[maybe_unused]] auto place, [[maybe_unused]] const Arg& arg) {
      if constexpr (flows<only<Origin>, Arg>) {
        return pass(place, arg);
      } else {
        return nothing();
      }
    };
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      using all = decltype((nothing() + ... + one(std::integral_constant<int, I>{}, args)));
      (one(std::integral_constant<int, I>{}, args), ...);
      return all{};
    }(std::make_integer_sequence<int, sizeof...(Args)>{});
  }

  // Each passes on the whole gradient `g` of a node.

  template <class T, class Op, class... Args, class G>
  auto leave(const map_node<T, Op, Args...>& e, const G& g) {
    return through<map_node<T, Op, Args...>::varying>(e, g);
  }

  template <class Reducer, axis_set Axes, bool Keep, class Arg, class G>
  auto leave(const reduce_node<Reducer, Axes, Keep, Arg>& e, const G& g) {
    return into(e.arg, reduction_gradient<Axes, Keep>(e.reducer, g, values(e), values(e.arg)));
  }

  template <int Rank, axis_set Varying, class Arg, class G>
  auto leave(const reindex_node<Rank, Varying, Arg>& e, const G& g) {
    return into(e.arg, unindexed(g, e.mapping, e.arg.shape()));
  }

  template <int Rank, class Arg, class G>
  auto leave(const reshape_node<Rank, Arg>& e, const G& g) {
    return into(e.arg, reshape(g, e.arg.shape()));
  }

  template <class T, int Rank, class Op, class... Args, class G>
  auto leave(const external_node<T, Rank, Op, Args...>& e, const G& g) {
    return e.args.get().apply([&](const Args&... args) {
      const auto pass = [&](auto place, const auto& arg) {
        return into(arg,
                    external_gradient<decltype(place)::value>(e.operation(), g, values(e), values.operand(args)...));
      };
      return to_operands(pass, args...);
    });
  }

  template <class T, int Rank, class Space, class Kind, class G>
  auto leave(const composite_node<T, Rank, Space, Kind>& e, const G& g) {
    return Kind::pass_on(*this, e.parts, g);
  }

  template <class Note, class Arg, class G>
  auto leave([[maybe_unused]] const noted_node<Note, Arg>& e, [[maybe_unused]] const G& g) {
    if constexpr (source_of_gradient<only<Origin>, noted_node<Note, Arg>>) {
      return nothing();
    } else {
      return e.note.pass_on(*this, g);
    }
  }

 private:
  using chain_rule = std::conditional_t<may_choose<Root> || may_choose<Seed>, chain_fn, plain_chain_fn>;

  template <bool Sums, class E, class G>
  deposits<deposit<E, G, Sums>> leave_term(const E& e, const G& g) {
    term added = make_term(g);
    if constexpr (std::same_as<Origin, tape>) added.as_passage = passage_of<G>::find;
    table.add_term(vertex_of(table, e), std::move(added));
    return {};
  }

  // A total is a stage. It pays where a costly gradient would be computed for several terms, or many for several paths.
  template <class E, class G>
  static consteval bool is_worth_a_total() {
    constexpr int terms = terms_from<Origin, E>;
    if constexpr (terms < 2) {
      return false;
    } else {
      const bool is_costly = weight<context<host, void, false>, G> >= cost::worth_storing;
      return (is_costly && forks<Origin, E>) || (terms > 2 && paths_to<E, Root> > 1);
    }
  }

  template <axis_set Walked, class T, class Op, class... Args, class G>
  auto through(const map_node<T, Op, Args...>& e, const G& g) {
    return e.args.get().apply([&](const Args&... args) {
      const auto pass = [&](auto place, [[maybe_unused]] const auto& arg) {
        constexpr int number = decltype(place)::value;
        if constexpr (has_complex_rule<Op> && (complex_number<value_t<Args>> && ...)) {
          return into<Walked>(arg, complex_rule<number>(e.op, g, values(e), values(args)...));
        } else {
          [[maybe_unused]] auto by = values.template slope<number>(e, args...);
          if constexpr (std::same_as<decltype(by), slope::zero>) {
            return nothing();
          } else {
            return into<Walked>(arg, along_slope<chain_rule>(g, as_gradient_slope<T>(std::move(by))));
          }
        }
      };
      return to_operands(pass, args...);
    });
  }

  template <class Step>
  __attribute__((cold)) void run_step() {
    if constexpr (!Step::is_source) {
      using target = typename Step::target;
      for (const vertex* own : table.reached(&tag_of<target>))
        leave(*static_cast<const target*>(own->node), Step::total_at(*own));
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
