// The compiled readers and writers. They see element types and ranks as run-time values, so users compile none of them.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "etl_like/core/element.hpp"
#include "etl_like/core/error.hpp"
#include "etl_like/narrow/layout.hpp"

namespace etl_like {

/// What a file says about one of its arrays.
struct array_info {
  std::string name;            ///< Its name in an archive; empty for a .npy file.
  std::optional<dtype> type;   ///< Its element type, or nothing if no tensor can hold that type.
  std::string stored_type;     ///< The type as the file spells it, such as "<f4" or "BF16", or else "unreadable".
  std::vector<index_t> shape;  ///< Its extents.
};

/// The free text that a safetensors file holds beside its tensors.
using file_metadata = std::map<std::string, std::string>;

/// Reads only the header of a .npy file. Throws `io_error` if that is damaged.
array_info npy_info(const std::filesystem::path& path);

namespace detail {

// Where an array is to be loaded. `allocate` gives row-major memory, and is called only after every check on the
// header.
struct load_target {
  dtype type;
  std::size_t rank;
  bool may_narrow;
  std::function<void*(extents_ref)> allocate;
};

// Row-major elements, and what keeps them alive.
struct mapped_array {
  const void* data;
  std::vector<index_t> shape;
  buffer owner;
};

// An array to save. `evaluate` gives its row-major elements, and is called when their turn comes.
struct save_source {
  std::string name;
  dtype type;
  std::vector<index_t> shape;
  std::function<std::shared_ptr<const void>()> evaluate;
  // If it is a weight in blocks of integers, this gives those, on the host.
  std::function<narrow_weight()> narrow{};
  narrow_format format{};
};

// An open file of named arrays, each known by its position in `names()`.
class archive {
 public:
  explicit archive(std::filesystem::path path) : path_(std::move(path)) {}
  virtual ~archive() = default;

  const std::vector<std::string>& names() const { return names_; }
  const file_metadata& metadata() const { return metadata_; }
  bool contains(std::string_view name) const { return positions_.contains(name); }
  array_info info(std::string_view name) const;
  std::vector<array_info> list() const;
  void load(std::string_view name, const load_target& target) const;
  // It also gives the shape, whose rank must be right.
  narrow_weight load_narrow(std::string_view name, narrow_format format, std::span<index_t> shape) const;
  mapped_array map(std::string_view name, dtype type, std::size_t rank) const;

 protected:
  const std::filesystem::path& path() const { return path_; }
  // Returns the name's position, which is an old one if the name is not new.
  std::size_t add_name(const std::string& name);
  void set_metadata(file_metadata metadata) { metadata_ = std::move(metadata); }

 private:
  virtual array_info info_at(std::size_t position) const = 0;
  virtual void load_at(std::size_t position, const load_target& target) const = 0;
  // As they are stored, for a format that has quantised arrays.
  virtual std::vector<std::byte> bytes_at(std::size_t, std::uint64_t /*count*/) const { return {}; }
  // Nothing if the elements do not lie in the file as they would in memory.
  virtual std::optional<mapped_array> map_at(std::size_t) const { return {}; }
  // Throws if `info_at` reads a file that has changed, which is no fault of one array.
  virtual void require_unchanged(std::size_t) const {}
  std::size_t position_of(std::string_view name) const;

  std::filesystem::path path_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> positions_;
  file_metadata metadata_;
};

// Its metadata have types; gguf_file describes them. A list has rank 1, and one number rank 0.
class gguf_archive : public archive {
 public:
  using archive::archive;

  virtual const std::vector<std::string>& keys() const = 0;
  virtual bool has_key(std::string_view key) const = 0;
  virtual void read_numbers(std::string_view key, const load_target& target) const = 0;
  virtual std::vector<std::string> read_texts(std::string_view key, bool is_list) const = 0;
};

void read_npy(const std::filesystem::path& path, const load_target& target);
std::shared_ptr<const archive> open_npz(const std::filesystem::path& path);
std::shared_ptr<const archive> open_safetensors(const std::filesystem::path& path);
std::shared_ptr<const gguf_archive> open_gguf(const std::filesystem::path& path);

void write_npy(const std::filesystem::path& path, const save_source& array);
void write_npz(const std::filesystem::path& path, std::span<const save_source> arrays, bool compress);
void write_safetensors(const std::filesystem::path& path, std::span<const save_source> arrays,
                       const file_metadata& metadata);

}  // namespace detail
}  // namespace etl_like
