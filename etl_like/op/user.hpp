// Users' functions and reducers, in the form of the built-in ones.
#pragma once

#include <memory>

#include "etl_like/op/convert.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class F>
struct pointer_to {
  const F* target;

  ETL_LIKE_FN const F& get() const { return *target; }
};

// nvcc's host and device passes disagree on whether a marked lambda is trivially copyable, and on the layout of a
// struct whose only member is empty and has no address of its own. Both agree on an array of bytes.
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class F>
inline constexpr bool is_marked_lambda = __nv_is_extended_host_device_lambda_closure_type(F);
template <class F>
inline constexpr bool lent_as_bytes = is_marked_lambda<F> || (std::is_empty_v<F> && std::is_trivially_copyable_v<F>);
#else
template <class F>
inline constexpr bool lent_as_bytes = false;
#endif

template <class F>
struct bytes_of {
  alignas(F) unsigned char bytes[sizeof(F)] = {};

  explicit bytes_of(const F* object) {
    if constexpr (!std::is_empty_v<F>) __builtin_memcpy(bytes, static_cast<const void*>(object), sizeof(F));
  }
  ETL_LIKE_FN const F& get() const { return *reinterpret_cast<const F*>(bytes); }
};

template <class F>
using lent_t = std::conditional_t<lent_as_bytes<F>, bytes_of<F>, pointer_to<F>>;

// A kernel sees only plain bytes, so an object that owns something is shared by a node's copies and lent to kernels.
// Its address then also tells a repeat from a look-alike.
template <class F, bool Plain = !lent_as_bytes<F> && std::is_trivially_copyable_v<F>>
struct held {
  [[no_unique_address]] F object;

  explicit held(const F& f) : object(f) {}
  ETL_LIKE_FN const F& get() const { return object; }
  const held& lend() const { return *this; }
};

template <class F>
struct held<F, false> {
  std::shared_ptr<const F> object;
  const F* address = object.get();  // so that `get` calls nothing that a device compiler objects to

  explicit held(const F& f) : object(std::make_shared<const F>(f)) {}
  ETL_LIKE_FN const F& get() const { return *address; }
  lent_t<F> lend() const { return lent_t<F>{object.get()}; }
};

// Wrapper<Holder, Rest...> with its holder lent; anything else as it is.
template <class Op>
const Op& lend(const Op& op) {
  return op;
}

template <template <class...> class Wrapper, class F, class... Rest>
auto lend(const Wrapper<held<F, false>, Rest...>& op) {
  return Wrapper<lent_t<F>, Rest...>{{}, op.holder.lend()};
}

// What is used only on the host need not be marked ETL_LIKE_FN. gpu/marked.hpp checks what reaches a kernel.

template <class Holder>
struct user_fn : element_functor {
  [[no_unique_address]] Holder holder;

  ETL_LIKE_UNCHECKED_CALLS
  template <class... Ts>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(const Ts&... values) const {
    return holder.get()(values...);
  }
};

template <class Holder, class Result>
struct vectorized_fn : functor<rule::arithmetic, cost::heavy, domain::any> {
  [[no_unique_address]] Holder holder;

  ETL_LIKE_UNCHECKED_CALLS
  template <class... L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L... lanes) const {
    return cast_fn<Result>{}(holder.get()(lanes...));
  }
};

struct user_reducer_tag {};

template <class Holder, class T>
struct user_reducer : user_reducer_tag {
  [[no_unique_address]] Holder holder;

  using input = T;
  using state = std::decay_t<decltype(holder.get().identity())>;
  using result = std::decay_t<decltype(holder.get().finish(std::declval<state>(), index_t{}))>;
  static constexpr const char* name = "reduce";

  ETL_LIKE_UNCHECKED_CALLS
  ETL_LIKE_FN state identity() const { return holder.get().identity(); }
  ETL_LIKE_UNCHECKED_CALLS
  ETL_LIKE_FN state step(state s, compute_t<T> value) const { return holder.get().step(s, to_element<T>(value)); }
  ETL_LIKE_UNCHECKED_CALLS
  ETL_LIKE_FN state merge(state s, state t) const { return holder.get().merge(s, t); }
  ETL_LIKE_UNCHECKED_CALLS
  ETL_LIKE_FN result finish(state s, index_t count) const { return holder.get().finish(s, count); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
