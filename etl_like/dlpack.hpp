// Sharing memory with NumPy, PyTorch and others through DLPack. Needs <dlpack/dlpack.h>, 0.6 or later.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#include "etl_like/etl_like.hpp"
#include "etl_like/gpu/space.hpp"

namespace etl_like {
namespace detail::dlpack {

// Spelled as numbers because headers before 0.8 and 1.0 lack their names.
inline constexpr std::uint8_t bool_code = 6;
inline constexpr std::uint64_t read_only_flag = 1;

template <class Managed>
concept versioned = requires(Managed& managed) {
  managed.version;
  managed.flags;
};

template <class T>
constexpr DLDataType data_type() {
  std::uint8_t code = kDLFloat;
  if (integer<T>) code = std::is_signed_v<T> ? kDLInt : kDLUInt;
  if (std::same_as<T, bool>) code = bool_code;
  if (std::same_as<T, bfloat16>) code = kDLBfloat;
  if (complex_number<T>) code = kDLComplex;
  return {code, static_cast<std::uint8_t>(8 * sizeof(T)), 1};
}

inline std::string type_text(DLDataType type) {
  constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string kind = type.code <= bool_code ? kinds[type.code] : "code " + std::to_string(type.code) + " of ";
  return kind + std::to_string(type.bits) + (type.lanes == 1 ? "" : "x" + std::to_string(type.lanes));
}

template <class Space>
constexpr bool reaches(DLDeviceType device) {
  if (device == kDLCUDAManaged) return true;
  if (Space::is_host) return device == kDLCPU || device == kDLCUDAHost || device == kDLROCMHost;
  return device == kDLCUDA || device == kDLROCM;
}

[[noreturn]] inline void refuse(const std::string& problem) { throw std::invalid_argument("dlpack: " + problem); }

template <class Space>
void check_device(DLDevice where) {
  const std::string type = "device type " + std::to_string(where.device_type);
  if (!reaches<Space>(where.device_type)) refuse(type + " is not " + (Space::is_host ? "host" : "GPU") + " memory");
  if constexpr (std::same_as<Space, gpu::device>) {
    if (device::is_amd() != (where.device_type == kDLROCM))
      refuse(type + " is another vendor's, and this program uses " + (device::is_amd() ? "ROCm" : "CUDA"));
  }
}

// Kernels run on the current device, and may not reach another's memory.
template <class Space>
void check_import(DLDevice where) {
  check_device<Space>(where);
  if constexpr (std::same_as<Space, gpu::device>) {
    if (const int current = device::current_device(); where.device_type != kDLCUDAManaged && where.device_id != current)
      refuse("the tensor is on GPU " + std::to_string(where.device_id) + ", but the current one is " +
             std::to_string(current));
  }
}

template <class Space>
void check_export(DLDevice where, [[maybe_unused]] const void* data) {
  check_device<Space>(where);
  if constexpr (std::same_as<Space, gpu::device>) {
    if (const auto home = device::residence_of(data); home && !home->is_managed && home->device != where.device_id)
      refuse("the tensor is on GPU " + std::to_string(home->device) + ", not " + std::to_string(where.device_id));
  }
}

// The producer may use its memory again as soon as its deleter has run, so queued kernels must first be done with it.
template <class Space, class Managed>
auto releaser(Managed* managed) {
  const auto release = [managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  };
  if constexpr (std::same_as<Space, gpu::device>) {
    return [release, owner = device::current_device()] {
      device::wait_for_device(owner);
      release();
    };
  } else {
    return release;
  }
}

template <class Managed, class View>
struct exported {
  Managed managed;
  View elements;
};

}  // namespace detail::dlpack

/// A view of the memory that `source` describes, which must outlive it. Throws `shape_error` for another rank, and
/// `std::invalid_argument` for another element type, memory space or GPU, or an address that is misaligned for `T`.
template <class T, int Rank, class Space = host>
view<T, Rank, Space> borrow_dlpack(const DLTensor& source) {
  namespace dlpack = detail::dlpack;
  constexpr DLDataType wanted = dlpack::data_type<std::remove_const_t<T>>();
  if (source.dtype.code != wanted.code || source.dtype.bits != wanted.bits || source.dtype.lanes != 1) {
    dlpack::refuse("the tensor holds " + dlpack::type_text(source.dtype) + ", not " + dlpack::type_text(wanted));
  }
  if (source.ndim != Rank) {
    throw shape_error("dlpack: the tensor has rank " + std::to_string(source.ndim) + ", not " + std::to_string(Rank));
  }
  dlpack::check_import<Space>(source.device);
  void* const first = source.data == nullptr ? nullptr : static_cast<char*>(source.data) + source.byte_offset;
  if (reinterpret_cast<std::uintptr_t>(first) % alignof(T) != 0) dlpack::refuse("the elements are misaligned");

  shape_t<Rank> shape{}, strides{};
  for (std::size_t axis = 0; axis != shape.size(); ++axis) shape[axis] = source.shape[axis];
  if (source.strides == nullptr) return detail::borrow_in<Space>(static_cast<T*>(first), shape);
  for (std::size_t axis = 0; axis != shape.size(); ++axis) strides[axis] = source.strides[axis];
  return detail::borrow_in<Space>(static_cast<T*>(first), shape, strides);
}

/// Takes over a `DLManagedTensor` or `DLManagedTensorVersioned`, whose deleter runs when the last view or expression
/// of it goes, and the GPU has finished this thread's work. Throws as `borrow_dlpack` does, and if it is read-only but
/// `T` is not `const`; it then stays the caller's.
template <class T, int Rank, class Space = host, class Managed>
view<T, Rank, Space> from_dlpack(Managed* managed) {
  namespace dlpack = detail::dlpack;
  if (managed == nullptr) dlpack::refuse("the tensor is null");
  if constexpr (dlpack::versioned<Managed>) {
    if (managed->version.major != 1) dlpack::refuse("unknown major version " + std::to_string(managed->version.major));
    if (!std::is_const_v<T> && (managed->flags & dlpack::read_only_flag) != 0) {
      dlpack::refuse("the tensor is read-only; ask for const elements");
    }
  }
  const auto borrowed = borrow_dlpack<T, Rank, Space>(managed->dl_tensor);
  return {borrowed.data(), borrowed.shape(), borrowed.strides(),
          detail::buffer::adopt(managed->dl_tensor.data, dlpack::releaser<Space>(managed))};
}

/// Shares a tensor or view that lies on `device`, such as `{kDLCUDA, 0}`, and keeps it alive until the receiver calls
/// the deleter. `Managed` may be `DLManagedTensorVersioned`, and must be for read-only elements.
template <class Managed = DLManagedTensor, expression E>
[[nodiscard]] Managed* to_dlpack(E&& source, DLDevice device) {
  namespace dlpack = detail::dlpack;
  static_assert(!detail::tracked<std::remove_cvref_t<E>>, "etl_like: DLPack carries no gradient; share x.value()");
  static_assert(detail::stored<E>, "etl_like: a lazy expression has no memory to share; call eval first");
  using view_type = decltype(detail::view_of(source));
  using holder = dlpack::exported<Managed, view_type>;
  constexpr bool read_only = std::is_const_v<std::remove_pointer_t<decltype(source.data())>>;
  static_assert(!read_only || dlpack::versioned<Managed>,
                "etl_like: DLManagedTensor cannot mark elements read-only; share eval(x), or with DLPack 1.0 use "
                "to_dlpack<DLManagedTensorVersioned>");
  dlpack::check_export<typename view_type::space>(device, source.data());

  auto* const self = new holder{{}, detail::view_of(source)};
  Managed& managed = self->managed;
  managed.dl_tensor = {const_cast<value_t<E>*>(self->elements.data()),
                       device,
                       rank_of<E>,
                       dlpack::data_type<value_t<E>>(),
                       const_cast<index_t*>(self->elements.shape().data()),
                       const_cast<index_t*>(self->elements.strides().data()),
                       0};
  managed.manager_ctx = self;
  managed.deleter = [](Managed* done) { delete static_cast<holder*>(done->manager_ctx); };
  if constexpr (dlpack::versioned<Managed>) {
    managed.version = {1, 0};
    managed.flags = read_only ? dlpack::read_only_flag : 0;
  }
  return &managed;
}

/// Shares a tensor or view in the host's memory.
template <class Managed = DLManagedTensor, expression E>
[[nodiscard]] Managed* to_dlpack(E&& source) {
  static_assert(std::remove_cvref_t<E>::space::is_host, "etl_like: name the GPU, as in to_dlpack(x, {kDLCUDA, 0})");
  return to_dlpack<Managed>(source, DLDevice{kDLCPU, 0});
}

}  // namespace etl_like
