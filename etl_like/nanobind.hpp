// Lets a function that nanobind binds take views of Python's arrays, and return tensors as NumPy's, with no copy.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string>

#include "etl_like/etl_like.hpp"

namespace etl_like::detail {

template <element T>
constexpr nanobind::dlpack::dtype python_dtype() {
  using code = nanobind::dlpack::dtype_code;
  constexpr code kind = std::same_as<T, bool>       ? code::Bool
                        : std::same_as<T, bfloat16> ? code::Bfloat
                        : floating<T>               ? code::Float
                        : complex_number<T>         ? code::Complex
                        : std::is_signed_v<T>       ? code::Int
                                                    : code::UInt;
  return {static_cast<std::uint8_t>(kind), 8 * sizeof(T), 1};
}

inline std::string name_of_python(nanobind::dlpack::dtype type) {
  for (int code = 0; code <= static_cast<int>(dtype::complex128); ++code) {
    const auto own = static_cast<dtype>(code);
    if (visit_dtype(own, []<class T>(std::type_identity<T>) { return python_dtype<T>(); }) == type) return name_of(own);
  }
  return "another type";
}

// What a masked array or a PyTorch tensor has besides its memory, which DLPack would drop. If there is nothing, a
// tensor that is to be written gets a new version, so that a backward pass which saved the old values refuses to run.
inline std::string admit(nanobind::handle source, bool is_written) try {
  if (nanobind::hasattr(source, "fill_value")) return "the array has a mask, which would be lost; pass its filled()";
  if (!nanobind::hasattr(source, "is_neg")) return {};
  const auto holds = [](nanobind::handle answer) { return answer.is(nanobind::bool_(true)); };
  if (holds(source.attr("requires_grad")))
    return "the tensor requires a gradient, which would be lost; pass its detach()";
  if (holds(source.attr("is_neg")())) return "the tensor is negated lazily; pass its resolve_neg()";
  if (holds(source.attr("is_conj")())) return "the tensor is conjugated lazily; pass its resolve_conj()";
  if (is_written) nanobind::module_::import_("torch.autograd.graph").attr("increment_version")(source);
  return {};
} catch (const nanobind::python_error& error) {
  return error.what();
}

// Why the array cannot be viewed so, or else nothing. The rank comes first, since overloads most often differ in type.
template <class T, int Rank>
std::string misfit_of(const nanobind::ndarray<nanobind::ro>& array, bool is_writable) {
  using element_type = std::remove_const_t<T>;
  if (array.device_type() != nanobind::device::cpu::value) return "the array is not in the CPU's memory";
  if (array.ndim() != Rank)
    return "the array has rank " + std::to_string(array.ndim()) + ", but must have rank " + std::to_string(Rank);
  if (array.dtype() != python_dtype<element_type>())
    return "the array holds " + name_of_python(array.dtype()) + ", but must hold " + name_of(dtype_of<element_type>);
  if (!std::is_const_v<T> && !is_writable) return "the array is read-only, but the function writes it";
  if (as_address(array.data()) % index_t{alignof(T)} != 0) return "the array is not aligned to its elements; copy it";
  return {};
}

// As a function's signature shows it.
template <element T, int Rank>
constexpr auto python_name() {
  using nanobind::detail::const_name;
  constexpr bool is_unsigned = integer<T> && std::is_unsigned_v<T>;
  return const_name("numpy.ndarray[dtype=") + const_name<std::same_as<T, bfloat16>>("b", "") +
         const_name<floating<T>>("float", "") + const_name<complex_number<T>>("complex", "") +
         const_name<is_unsigned>("u", "") + const_name<integer<T>>("int", "") +
         const_name<std::same_as<T, bool>>(const_name("bool"), const_name<8 * sizeof(T)>()) + const_name(", ndim=") +
         const_name<std::size_t{Rank}>() + const_name("]");
}

}  // namespace etl_like::detail

/// @cond
namespace nanobind::detail {

template <class T, int Rank>
struct type_caster<etl_like::view<T, Rank>> {
  using Value = etl_like::view<T, Rank>;
  static constexpr auto Name = etl_like::detail::python_name<std::remove_const_t<T>, Rank>();
  template <class>
  using Cast = Value;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  // Nothing is converted. Once no overload fits exactly, it takes any array, so that the cast can say what is wrong.
  // It leaves NumPy's scalars to an overload that takes a number.
  bool from_python(handle source, std::uint32_t flags, cleanup_list*) noexcept {
    ndarray<> writable;
    if (!try_cast(source, array_, false) || (Rank > 0 && array_.ndim() == 0)) return false;
    misfit_ = etl_like::detail::misfit_of<T, Rank>(array_, std::is_const_v<T> || try_cast(source, writable, false));
    if (misfit_.empty()) misfit_ = etl_like::detail::admit(source, !std::is_const_v<T>);
    return misfit_.empty() || (flags & static_cast<std::uint32_t>(cast_flags::convert)) != 0;
  }

  explicit operator Value() const {
    if (!misfit_.empty()) throw type_error(misfit_.c_str());
    etl_like::shape_t<Rank> shape{}, strides{};
    for (std::size_t axis = 0; axis != shape.size(); ++axis)
      shape[axis] = static_cast<etl_like::index_t>(array_.shape(axis)), strides[axis] = array_.stride(axis);
    void* const data = const_cast<void*>(array_.data());
    return {static_cast<T*>(data), shape, strides, etl_like::buffer::adopt(data, [held = array_] {})};
  }

 private:
  ndarray<ro> array_;
  std::string misfit_;
};

template <class T, int Rank>
struct type_caster<etl_like::tensor<T, Rank>> {
  using Value = etl_like::tensor<T, Rank>;
  static constexpr auto Name = etl_like::detail::python_name<std::remove_const_t<T>, Rank>();
  template <class>
  using Cast = Value;

  template <class Handle>
  bool from_python(Handle, std::uint32_t, cleanup_list*) noexcept {
    static_assert(etl_like::detail::never<Handle>, "etl_like: a tensor would be a copy of Python's array; take a view");
    return false;
  }

  // One that the function still holds is copied, as a tensor always is.
  static handle from_cpp(Value own, rv_policy, cleanup_list*) noexcept try {
    static_assert(!std::same_as<T, etl_like::bfloat16>, "etl_like: NumPy has no bfloat16; return cast<float> of it");
    std::array<std::size_t, Rank> shape{};
    std::copy(own.shape().begin(), own.shape().end(), shape.begin());
    auto held = std::make_unique<Value>(std::move(own));
    const capsule owner(held.get(), [](void* tensor) noexcept { delete static_cast<Value*>(tensor); });
    return nanobind::cast(ndarray<numpy>(held.release()->data(), Rank, shape.data(), owner, nullptr,
                                         etl_like::detail::python_dtype<T>()))
        .release();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return {};
  }
};

}  // namespace nanobind::detail
/// @endcond
