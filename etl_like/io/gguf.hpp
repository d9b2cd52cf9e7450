// Reading the files of llama.cpp and other programs that are built on ggml.
#pragma once

#include "etl_like/io/load.hpp"

namespace etl_like {
namespace detail {

template <class T>
concept metadata_item = std::same_as<T, std::string> || (element<T> && std::is_arithmetic_v<T>);

template <class T>
concept metadata_list = metadata_item<typename T::value_type> && std::same_as<T, std::vector<typename T::value_type>>;

}  // namespace detail

/// A GGUF file. Shapes are in this library's order, which is the reverse of the file's. A quantised array loads as
/// `float`, and its `stored_type` is a name such as "Q4_K".
class gguf_file : public archive_file {
 public:
  /// Reads and checks the header. Throws `io_error` if the file is missing or damaged.
  explicit gguf_file(const std::filesystem::path& path) : archive_file(detail::open_gguf(path)) {}

  /// The keys of the metadata, in the file's order.
  std::vector<std::string> keys() const { return opened().keys(); }

  /// Whether the metadata have this key.
  bool has_key(std::string_view key) const { return opened().has_key(key); }

  /// A key's value, as a number, a `bool`, a `std::string`, or a `std::vector` of one of those. Throws `io_error` if
  /// the key is missing, or its value is of another kind or does not fit `T` exactly.
  template <class T>
    requires(detail::metadata_item<T> || detail::metadata_list<T>)
  T metadata(std::string_view key) const {
    const auto read = [&](const detail::load_target& target) { opened().read_numbers(key, target); };
    if constexpr (std::same_as<T, std::string>) {
      return opened().read_texts(key, false)[0];
    } else if constexpr (std::same_as<T, std::vector<std::string>>) {
      return opened().read_texts(key, true);
    } else if constexpr (detail::metadata_item<T>) {
      return *detail::load_tensor<T, 0>(false, read).data();
    } else {
      const auto items = detail::load_tensor<typename T::value_type, 1>(false, read);
      return T(items.data(), items.data() + items.size());
    }
  }

 private:
  const detail::gguf_archive& opened() const { return static_cast<const detail::gguf_archive&>(*archive_); }
};

}  // namespace etl_like
