// How a node holds its children. `get().apply(f)` calls f(children...).
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>

#include "etl_like/core/config.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class... Args>
struct own_children {
  boost::hana::basic_tuple<Args...> all;

  explicit own_children(Args&&... children) : all(std::move(children)...) {}
  const own_children& get() const { return *this; }
  template <class F>
  decltype(auto) apply(F f) const {
    return boost::hana::unpack(all, f);
  }
};

// The usual counts are plain structs, since copying a tuple takes a dozen functions that must each be compiled.
template <class A>
struct own_children<A> {
  A first;

  const own_children& get() const { return *this; }
  template <class F>
  decltype(auto) apply(F f) const {
    return f(first);
  }
};

template <class A, class B>
struct own_children<A, B> {
  A first;
  B second;

  const own_children& get() const { return *this; }
  template <class F>
  decltype(auto) apply(F f) const {
    return f(first, second);
  }
};

// Copies share the children, and their address is the node's identity.
template <class... Args>
class shared_children {
 public:
  __attribute__((noinline)) explicit shared_children(Args&&... children)
      : owner_(owning(new block{{nullptr, block::release}, own_children<Args...>{std::move(children)...}})) {
    control_of(owner_)->data = &static_cast<block*>(control_of(owner_))->held;
  }
  const own_children<Args...>& get() const { return static_cast<const block*>(control_of(owner_))->held; }

 private:
  using block = box_of<own_children<Args...>>;

  buffer owner_;
};

template <class Holder>
inline constexpr bool has_identity = false;
template <class... Args>
inline constexpr bool has_identity<shared_children<Args...>> = true;

// A small formula costs no allocation. In a larger one, naming a node twice doubles neither it nor the work of binding.
inline constexpr std::size_t most_unshared_bytes = 160;

template <class... Args>
using held_children = std::conditional_t<((0 + ... + sizeof(Args)) > most_unshared_bytes), shared_children<Args...>,
                                         own_children<Args...>>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
