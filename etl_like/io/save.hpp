// Saving tensors, views and expressions to files.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/io/formats.hpp"

namespace etl_like {
namespace detail::inline ETL_LIKE_ISA {

template <class T, int Rank, class Space>
std::shared_ptr<const void> share_on_host(const view<T, Rank, Space>& dense) {
  if constexpr (Space::is_host) {
    return {dense.data(), [owner = dense.owner()](const void*) {}};
  } else {
    const auto copy = allocate_view<std::remove_const_t<T>, host>("save", dense.shape());
    Space::download(copy.data(), dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(T));
    return share_on_host(copy);
  }
}

// Holds a tensor as a view, so that nothing is copied and nothing dangles. A tensor needs no kernel compiled for it.
template <expression E>
save_source source_of(std::string name, const E& e) {
  const auto shape = e.shape();
  save_source source{std::move(name), dtype_of<value_t<E>>, {shape.begin(), shape.end()}, {}};
  if constexpr (is_tensor<E>) {
    source.evaluate = [dense = view_of(e)] { return share_on_host(dense); };
  } else {
    source.evaluate = [e] {
      if constexpr (stored<E>) {
        if (e.is_contiguous()) return share_on_host(view_of(e));
      }
      return share_on_host(view_of(eval(untracked(e))));
    };
  }
  return source;
}

template <class Format, int Rank, class Space>
save_source source_of(std::string name, const quantized<Format, Rank, Space>& weight) {
  const auto on_host = [weight] { return moved_to<host>(weight); };
  using type = std::conditional_t<std::same_as<Format, bfloat16>, bfloat16, float>;
  save_source source{std::move(name), dtype_of<type>, {weight.shape().begin(), weight.shape().end()}, [on_host] {
                       return share_on_host(view_of(eval(cast<type>(on_host()))));
                     }};
  if constexpr (!std::same_as<Format, bfloat16>) {
    source.narrow = [on_host] { return narrow_weight(narrow_access::weight_of(on_host())); };
    source.format = format_of<Format>;
  }
  return source;
}

}  // namespace detail::inline ETL_LIKE_ISA

/// A name and an expression, for `save_npz` and `save_safetensors`. It shares the tensors that the expression reads,
/// and is evaluated during the save.
class named_array {
 public:
  /// Written `{"weight", w}` in a list.
  template <expression E, class = detail::engine>
  named_array(std::string name, const E& value) : source_(detail::source_of(std::move(name), value)) {}

  /// The form that the compiled writers take.
  explicit operator detail::save_source() const { return source_; }

 private:
  detail::save_source source_;
};

namespace detail {

// nvcc would take a cast for the initialisation of an aggregate.
inline std::vector<save_source> sources_of(const std::vector<named_array>& arrays) {
  std::vector<save_source> sources;
  sources.reserve(arrays.size());
  for (const named_array& array : arrays) sources.push_back(array.operator save_source());
  return sources;
}

}  // namespace detail

/// How `save_npz` stores its arrays.
enum class compression {
  none,    ///< As `numpy.savez`.
  deflate  ///< As `numpy.savez_compressed`.
};

/// Saves arrays as a .npz file, evaluating one at a time. Throws `io_error` if names repeat, and as `save_npy` does.
inline void save_npz(const std::filesystem::path& path, const std::vector<named_array>& arrays,
                     compression method = compression::none) {
  detail::write_npz(path, detail::sources_of(arrays), method == compression::deflate);
}

/// Saves arrays as a safetensors file, evaluating one at a time. Throws `io_error` if names repeat, for
/// `std::complex<double>`, which the format lacks, or if the file cannot be written. A failure leaves an old file
/// whole.
inline void save_safetensors(const std::filesystem::path& path, const std::vector<named_array>& arrays,
                             const file_metadata& metadata = {}) {
  detail::write_safetensors(path, detail::sources_of(arrays), metadata);
}

}  // namespace etl_like

namespace etl_like::inline ETL_LIKE_ISA {

/// Saves an expression as a .npy file at exactly this path. Throws `io_error` for `bfloat16`, which NumPy lacks, or if
/// the file cannot be written. A failure leaves an old file whole.
template <expression E>
void save_npy(const std::filesystem::path& path, const E& value) {
  detail::write_npy(path, detail::source_of("", value));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
