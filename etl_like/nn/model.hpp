// A model is a struct of layers, whose members BOOST_HANA_DEFINE_STRUCT names. These functions find all that it holds.
#pragma once

#include <boost/hana/accessors.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/mp11/algorithm.hpp>
#include <map>
#include <string>

#include "etl_like/nn/parameter.hpp"

namespace etl_like::detail {

// The library's layers have a static each_member(layer, visit), which calls visit(name, member), and name themselves as
// `listed`.
struct layer_access {
  template <class Layer>
  static constexpr bool has_only_listed_members = sizeof(Layer) == sizeof(typename Layer::listed);

  template <class Layer>
  static auto each_member(Layer& layer, const auto& visit) -> decltype(Layer::each_member(layer, visit)) {
    Layer::each_member(layer, visit);
  }
};

struct ignore_members {
  void operator()(const char*, const auto&) const {}
};

template <class M>
concept library_layer = requires(M& m) { layer_access::each_member(m, ignore_members{}); };

template <class M>
concept named_struct = boost::hana::Struct<M>::value;

template <class M>
inline constexpr bool may_be_absent = false;
template <class M>
inline constexpr bool may_be_absent<std::optional<M>> = true;
template <class M>
inline constexpr bool may_be_absent<std::unique_ptr<M>> = true;

template <class M>
concept list_of_members = !expression<M> && !std::same_as<M, std::string> && requires(M& m) { m.begin() != m.end(); };

template <class M>
concept dictionary =
    list_of_members<M> && std::same_as<typename M::key_type, std::string> && requires { typename M::mapped_type; };

// A span, for one.
template <class M>
concept borrows_members =
    list_of_members<M> && std::is_trivially_copyable_v<M> && !std::is_trivially_copyable_v<typename M::value_type>;

// Anything that is trivially copyable owns no variable, though it, or what it holds, may refer to one.
template <class M>
consteval bool holds_only_numbers() {
  if constexpr (!std::is_trivially_copyable_v<M> || named_struct<M> || std::is_pointer_v<M> ||
                !std::same_as<std::unwrap_reference_t<M>, M>) {
    return false;
  } else if constexpr (std::is_array_v<M>) {
    return holds_only_numbers<std::remove_cv_t<std::remove_extent_t<M>>>();
  } else if constexpr (list_of_members<M> || may_be_absent<M>) {
    return holds_only_numbers<std::remove_cv_t<typename M::value_type>>();
  } else {
    return true;
  }
}

// What has no members to look into.
template <class M>
concept plain_member = expression<M> || std::same_as<M, std::string> || holds_only_numbers<M>();

template <class Member, class Owner, Member Owner::* Pointer>
Owner owner_of(boost::hana::struct_detail::member_ptr<Member Owner::*, Pointer>);

// What virtual functions and std::enable_shared_from_this take, neither of which is a variable.
template <class M>
inline constexpr std::size_t upkeep_bytes = (std::is_polymorphic_v<M> ? sizeof(void*) : 0) +
                                            (requires(M& m) { m.weak_from_this(); } ? sizeof(std::weak_ptr<M>) : 0);

#if defined(__GNUC__) && !defined(__clang__)
template <class... Bases>
struct base_classes {
  static constexpr bool may_hold_variables =
      ((!std::is_trivially_copyable_v<Bases> && !std::is_empty_v<Bases> && sizeof(Bases) > upkeep_bytes<Bases>) || ...);
};
template <class M>
struct bases_of : base_classes<__direct_bases(M)...> {};
#else
// Clang cannot name a class's bases, so this asks whether anything lies before its first listed member.
template <class M>
struct bases_of {
  union storage {
    std::byte bytes[sizeof(M)]{};
    M object;

    constexpr storage() {}
    ~storage() {}
  };
  [[clang::no_destroy]] static inline const storage both;  // only its addresses are used

  static constexpr bool may_hold_variables = boost::hana::unpack(boost::hana::accessors<M>(), [](const auto&... own) {
    for (std::size_t at = 0; at <= upkeep_bytes<M>; ++at) {
      if (((static_cast<const void*>(&boost::hana::second(own)(both.object)) == both.bytes + at) || ...)) return false;
    }
    return sizeof...(own) > 0 || !std::is_empty_v<M>;
  });
};
#endif

template <class M, class Owner>
inline constexpr bool is_all_of = sizeof(Owner) == sizeof(M) && !bases_of<Owner>::may_hold_variables;

// Not a lambda, since Clang 14 crashes on one in a `decltype` that comes from a precompiled header.
template <class M>
struct are_all_of {
  template <class... Own>
  auto operator()(const Own&...) const {
    return std::bool_constant<(is_all_of<M, decltype(owner_of(boost::hana::second(std::declval<Own>())))> && ...)>{};
  }
};

// False if a class and its base both have members, since only one of the two would be listed.
template <class M>
consteval bool names_its_own_members() {
  if constexpr (library_layer<M>) {
    return layer_access::has_only_listed_members<M>;
  } else {
    return decltype(boost::hana::unpack(boost::hana::accessors<M>(), are_all_of<M>{}))::value;
  }
}

// `each_child` says more about what it cannot look into.
template <class M>
concept model = std::is_class_v<M> && (is_variable<std::remove_const_t<M>> || !expression<M>);

template <bool NamesItsMembers>
struct walkable {
  static_assert(NamesItsMembers,
                "etl_like: this part of the model does not name its members, so its variables would not be trained "
                "or saved; declare them with BOOST_HANA_DEFINE_STRUCT, or keep this part outside that list");
};

// Calls visit(name, member) on each direct member. The name is empty for what an optional holds.
template <class M, class Visit>
void each_child(M& m, const Visit& visit) {
  using type = std::remove_const_t<M>;
  if constexpr (named_struct<type> || library_layer<type>) {
    static_assert(names_its_own_members<type>(),
                  "etl_like: this part of the model adds members to a base class, and not all would be trained "
                  "and saved; make the base a member, and put BOOST_HANA_DEFINE_STRUCT before any other member");
  }
  if constexpr (named_struct<type>) {
    boost::hana::unpack(boost::hana::accessors<type>(), [&](const auto&... own) {
      (visit(boost::hana::first(own).c_str(), boost::hana::second(own)(m)), ...);
    });
  } else if constexpr (library_layer<type>) {
    layer_access::each_member(m, visit);
  } else if constexpr (may_be_absent<type>) {
    if (m) visit("", *m);
  } else if constexpr (dictionary<type>) {
    for (auto& [key, own] : m) visit(key, own);
  } else {
    static_cast<void>(walkable < list_of_members<type> && !borrows_members < type >> {});
    if constexpr (list_of_members<type>) {
      std::size_t place = 0;
      for (auto& own : m) visit(std::to_string(place++), own);
    }
  }
}

// Calls visit(path, member) on each variable, tensor and setting, under names such as "layers.0.bias".
template <class M, class Visit>
void each_member(const std::string& path, M& m, const Visit& visit) {
  if constexpr (plain_member<std::remove_const_t<M>>) {
    visit(path, m);
  } else {
    each_child(m, [&](const std::string& name, auto& own) {
      each_member(path.empty() || name.empty() ? path + name : path + "." + name, own, visit);
    });
  }
}

// A list of the types of parameter in M.
template <class M>
auto parameter_types() {
  namespace mp11 = boost::mp11;
  if constexpr (is_variable<M>) {
    return mp11::mp_list<nn::parameter<value_t<M>, typename M::space>>{};
  } else if constexpr (plain_member<M>) {
    return mp11::mp_list<>{};
  } else if constexpr (named_struct<M>) {
    return boost::hana::unpack(boost::hana::accessors<M>(), [](const auto&... own) {
      return mp11::mp_append<mp11::mp_list<>, decltype(parameter_types<std::remove_cvref_t<decltype(boost::hana::second(
                                                           own)(std::declval<M&>()))>>())...>{};
    });
  } else if constexpr (library_layer<M>) {
    return mp11::mp_list<typename decltype(std::declval<M&>().parameters())::value_type>{};
  } else if constexpr (may_be_absent<M>) {
    return parameter_types<std::remove_cvref_t<decltype(*std::declval<M&>())>>();
  } else if constexpr (dictionary<M>) {
    return parameter_types<typename M::mapped_type>();
  } else if constexpr (list_of_members<M> && !borrows_members<M>) {
    return parameter_types<typename M::value_type>();
  } else {
    static_cast<void>(walkable<never<M>>{});
    return mp11::mp_list<>{};
  }
}

// By the address of the original's history. hipcc 5.2 crashes on the map unless it has been asked this first.
using cloned_variables = std::map<const void*, variable_state>;
static_assert(!std::is_copy_assignable_v<cloned_variables::value_type>);

template <class Parameter, class M>
std::vector<Parameter> parameters_in(const M& m) {
  std::vector<Parameter> all;
  each_member("", m, [&]<class Member>(const std::string&, [[maybe_unused]] const Member& own) {
    if constexpr (is_variable<Member>) all.emplace_back(own);
  });
  return without_repeats(all);
}

}  // namespace etl_like::detail

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// All of a model's variables, for an optimiser. A tied weight is there once, and a frozen one too.
///
/// A model is a variable, a layer, a struct whose members `BOOST_HANA_DEFINE_STRUCT` declares, or a container,
/// `std::optional`, `std::unique_ptr` or map from strings of these. Members may also be tensors, numbers and settings.
template <detail::model M>
auto parameters(const M& layers) {
  using types = boost::mp11::mp_unique<decltype(detail::parameter_types<M>())>;
  static_assert(boost::mp11::mp_size<types>::value == 1,
                "etl_like: parameters needs a model with variables, all of one element type and memory space");
  return detail::parameters_in<boost::mp11::mp_front<types>>(layers);
}

/// Freezes all of a model's variables, or thaws them.
template <detail::model M>
void set_requires_grad(const M& layers, bool wanted) {
  detail::each_member("", layers, [&]<class Member>(const std::string&, [[maybe_unused]] const Member& own) {
    if constexpr (detail::is_variable<Member>) own.set_requires_grad(wanted);
  });
}

/// Sets each `bool` in the model that is named `training`, as a batch norm's is.
template <detail::model M>
void set_training(M& layers, bool training) {
  static_assert(!std::is_const_v<M>, "etl_like: set_training changes the model, so it must not be const");
  detail::each_member("", layers, [&]<class Member>(const std::string& path, [[maybe_unused]] Member& own) {
    if constexpr (std::same_as<Member, bool>) own = ("." + path).ends_with(".training") ? training : own;
  });
}

/// A copy of the model with variables of its own; a plain copy shares them. Tied weights stay tied, and frozen ones
/// frozen.
template <detail::model M>
  requires std::copy_constructible<M>
M clone(const M& layers) {
  M copy = layers;
  detail::cloned_variables made;
  detail::each_member("", copy, [&]<class Member>(const std::string&, [[maybe_unused]] Member& own) {
    if constexpr (detail::is_variable<Member>) {
      auto& state = detail::variable_access::state_of(own);
      const void* const original = state.history().data();
      if (made.contains(original)) {
        state = made.at(original);
        return;
      }
      const bool wanted = own.requires_grad();
      own = Member(own.value());
      own.set_requires_grad(wanted);
      made.emplace(original, state);
    }
  });
  return copy;
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
