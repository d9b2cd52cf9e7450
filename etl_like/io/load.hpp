// Loading tensors from files.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/io/formats.hpp"

namespace etl_like {

/// The type of `convert`.
struct convert_t {
  explicit convert_t() = default;
};

/// Lets a load change values: floats round, integers wrap, a float becomes an integer by truncating and saturating (NaN
/// gives 0), and a complex number becomes a real one by losing its imaginary part.
inline constexpr convert_t convert{};

namespace detail {

template <class T, int Rank, class Read>
tensor<T, Rank> load_tensor(bool may_narrow, const Read& read) {
  std::optional<tensor<T, Rank>> result;
  read(load_target{dtype_of<T>, Rank, may_narrow, [&](extents_ref extents) -> void* {
                     shape_t<Rank> shape{};
                     for (std::size_t axis = 0; axis != shape.size(); ++axis) shape[axis] = extents[axis];
                     return result.emplace(uninitialized, shape).data();
                   }});
  return std::move(*result);
}

}  // namespace detail

/// Loads a .npy file of any byte order and element order. Its type must be `T`, or one whose every value `T` holds
/// exactly. Throws `io_error` for another type or rank, and for a file that is missing or damaged.
template <element T, int Rank>
tensor<T, Rank> load_npy(const std::filesystem::path& path) {
  return detail::load_tensor<T, Rank>(false, [&](const auto& target) { detail::read_npy(path, target); });
}

/// Loads a .npy file of any numeric type, converting as `convert` describes.
template <element T, int Rank>
tensor<T, Rank> load_npy(const std::filesystem::path& path, convert_t) {
  return detail::load_tensor<T, Rank>(true, [&](const auto& target) { detail::read_npy(path, target); });
}

/// An open file of named arrays, which reads each only when asked. Copies share the file, and threads and forked
/// processes may load at once. The file may be replaced or deleted meanwhile. Once it has been written in place,
/// loading throws `io_error`.
class archive_file {
 public:
  /// The arrays' names, in the file's order.
  const std::vector<std::string>& names() const& { return archive_->names(); }
  /// The same from a temporary, so that a range-for over it does not dangle.
  std::vector<std::string> names() const&& { return archive_->names(); }

  /// Whether an array has this name.
  bool contains(std::string_view name) const { return archive_->contains(name); }

  /// An array's type and shape. Throws `io_error` if it is missing or its header is damaged.
  array_info info(std::string_view name) const { return archive_->info(name); }

  /// The name, type and shape of every array, in the file's order. One whose header cannot be read has no type or
  /// shape, and the `stored_type` "unreadable"; `info` and `load` throw the cause.
  std::vector<array_info> list() const { return archive_->list(); }

  /// Loads one array, with the rules and errors of `load_npy`.
  template <element T, int Rank>
  tensor<T, Rank> load(std::string_view name) const {
    return detail::load_tensor<T, Rank>(false, [&](const auto& target) { archive_->load(name, target); });
  }

  /// Loads one array of any numeric type, converting as `convert` describes.
  template <element T, int Rank>
  tensor<T, Rank> load(std::string_view name, convert_t) const {
    return detail::load_tensor<T, Rank>(true, [&](const auto& target) { archive_->load(name, target); });
  }

  /// Loads an array of floats as a weight in `q8` or `q4`. One that is stored in that format keeps its values, as Q4_0
  /// and Q5_0 do in `q8`; any other is rounded as `quantize` rounds.
  template <detail::one_of<q8, q4> Format, int Rank>
  quantized<Format, Rank> load(std::string_view name) const {
    shape_t<Rank> shape{};
    const detail::narrow_weight weight = archive_->load_narrow(name, detail::format_of<Format>, shape);
    return detail::narrow_access::make<quantized<Format, Rank>>(shape, weight);
  }

 private:
  friend class gguf_file;
  friend class npz_file;
  friend class safetensors_file;

  explicit archive_file(std::shared_ptr<const detail::archive> archive) : archive_(std::move(archive)) {}

  std::shared_ptr<const detail::archive> archive_;
};

/// A .npz file, stored or compressed. Names go without ".npy", and members that are not .npy files are passed over.
class npz_file : public archive_file {
 public:
  /// Reads the archive's directory. Throws `io_error` if the file is missing or damaged.
  explicit npz_file(const std::filesystem::path& path) : archive_file(detail::open_npz(path)) {}
};

/// A safetensors file, or a model's shards read as one.
class safetensors_file : public archive_file {
 public:
  /// Reads and checks the header. `path` is a file, an index of shards whose name ends in ".index.json", or a folder
  /// that holds model.safetensors or model.safetensors.index.json. Throws `io_error` if a file is missing or damaged.
  explicit safetensors_file(const std::filesystem::path& path) : archive_file(detail::open_safetensors(path)) {}

  /// One array as a read-only view of the mapped file, which stays mapped while the view or a formula of it lives. Its
  /// type must be `T` exactly. One that is `bool`, quantised or unaligned is copied instead.
  ///
  /// The file may be replaced or deleted meanwhile, as this library's saves replace it. If it is written in place the
  /// values may change, and if it is cut short, reading them kills the process with SIGBUS.
  template <element T, int Rank>
  view<const T, Rank> map(std::string_view name) const {
    detail::mapped_array found = archive_->map(name, dtype_of<T>, Rank);
    shape_t<Rank> shape{};
    for (std::size_t axis = 0; axis != shape.size(); ++axis) shape[axis] = found.shape[axis];
    return {static_cast<const T*>(found.data), shape, detail::dense_strides(shape), std::move(found.owner)};
  }

  /// The file's free text, or that of all the shards.
  file_metadata metadata() const { return archive_->metadata(); }
};

}  // namespace etl_like
