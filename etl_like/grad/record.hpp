// Assigns to a variable: runs the statement, and builds its backward pass, which reads slots in place of values.
#pragma once

#include "etl_like/grad/signature.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Step>
using is_source_step = mp::mp_bool<Step::is_source>;

template <class Space, class... Steps>
struct source_steps {
  static void add_gradients([[maybe_unused]] const vertex_table& table, [[maybe_unused]] recorder& record) {
    (add<Steps>(table, record), ...);
  }

  static void compile(program& p) {
    backend<Space>::compile(
        p, 0,
        (stage_list<>{} + ... +
         decltype(Steps::total::kind::template bind<value_t<typename Steps::total>, Space>(p, {}, {})){}));
  }

 private:
  template <class Step>
  static void add(const vertex_table& table, recorder& record) {
    using target = typename Step::target;
    for (const vertex* own : table.reached(&tag_of<target>)) {
      const target& source = *static_cast<const target*>(own->node);
      record.add_gradient(source.note.parts, source.arg.owner, own->terms, bind_terms<typename Step::total>);
    }
  }
};

// This and the functions that it leads to only build nodes. Marked cold, they take much less time to compile.
template <class Space, class Root>
__attribute__((cold)) void record_backward(program& forward, const Root& root, const variable_state& result,
                                           signature& statement) {
  using seed = composite_node<value_t<Root>, Root::rank, Space, slot_kind<all_axes(Root::rank)>>;
  using reverse = reversal<tape, Root, seed, kept_values<Space, Root>>;
  using sources =
      mp::mp_apply<source_steps,
                   mp::mp_push_front<mp::mp_copy_if<typename all_steps<reverse>::list, is_source_step>, Space>>;
  recorder record(result, statement);
  {
    // Once the table has gone, only the gradients hold slots.
    vertex_table table;
    kept_values<Space, Root> values(table, record, result.value());
    reverse{table, values}.run(root, seed(root.shape(), record.incoming()));
    sources::add_gradients(table, record);
  }
  record.finish(forward, sources::compile);
}

template <class Space>
constexpr auto fingerprint_in() {
  if constexpr (Space::is_host) {
    return fingerprint_on_host;
  } else {
    return device::fingerprint;
  }
}

template <class T, class Space>
const storage_kind& storage_kind_of() {
  static const storage_kind kind{backend<Space>::get_tiler(),
                                 linear<T, Space>::types,
                                 [](program& p) { backend<Space>::compile(p, 0, typename linear<T, Space>::stages{}); },
                                 Space::clear,
                                 Space::copy,
                                 Space::download,
                                 fingerprint_in<Space>(),
                                 Space::is_host};
  return kind;
}

// With no copy of a node that `cast` would leave as it is.
template <class T, class E>
decltype(auto) cast_unless_same(const E& e) {
  if constexpr (std::same_as<decltype(cast<T>(e)), E>) {
    return e;
  } else {
    return cast<T>(e);
  }
}

template <class T, int Rank, class Space, class E>
variable_state engine::record(const E& source) {
  const auto& value = value_node<T>(source);
  const auto& root = cast_unless_same<T>(value);
  using type = std::remove_cvref_t<decltype(root)>;
  require_outside_vjp<type>();
  static_assert(std::is_destructible_v<assignment<T, Rank, Space, node_t<const E&>>>);  // for its messages
  variable_state result(storage_kind_of<T, Space>(), root.shape());
  signature statement(&tag_of<std::pair<type, Space>>);
  if constexpr (tracked<type> && Space::is_host && nodes_to_sign<type> < too_many_to_sign) {
    if (is_recording() && (signer{statement}(root), statement.record_again(result))) return result;
  }
  const view<T, Rank, Space> to(static_cast<T*>(result.value().data()), root.shape(), dense_strides(root.shape()));
  program p(backend<Space>::get_tiler());
  backend<Space>::compile(p, 0, kept_values<Space, type>::forward::output(p, to, root));
  if constexpr (tracked<type>) {
    if (is_recording()) {
      record_backward<Space>(p, root, result, statement);
      return result;
    }
  }
  if constexpr (!stored<E>) result.mark_computed(tracked<type>);
  detail::run(p);
  return result;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
