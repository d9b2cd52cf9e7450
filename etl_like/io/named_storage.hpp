// A list of named arrays in any memory space, which are saved together and loaded in place.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "etl_like/io/formats.hpp"

namespace etl_like::nn {

/// What `state_dict::load` accepts besides a file with exactly its arrays.
struct load_options {
  bool skip_extra = false;    ///< Whether the file may hold other arrays too.
  bool skip_missing = false;  ///< Whether what the file lacks keeps its value.
  bool convert = false;       ///< Whether values may change to fit their type, as `etl_like::convert` describes.
  /// Gives the file's name for each of the state's, if they differ.
  std::function<std::string(const std::string&)> rename{};
};

}  // namespace etl_like::nn

namespace etl_like::detail {

class named_storage {
 public:
  struct entry {
    std::string name;
    dtype type;
    std::vector<index_t> shape;
    void* data;      // dense
    buffer watcher;  // of the storage, unless that is known to last
    void (*upload)(void* to, const void* from, std::size_t bytes);
    void (*download)(void* to, const void* from, std::size_t bytes);
    // A file without the array `since` has an older format. There this one is read from `formerly`, or left as it is.
    std::string since{}, formerly{};
    bool empty_means_zeros = false;  // in a file, if it has the shape [0]
  };

  const std::vector<entry>& entries() const { return entries_; }

  // Throws std::invalid_argument if the name is taken. Returns whether the elements are new.
  bool add(entry added);
  // Forgets all but the first `count`.
  void truncate(std::size_t count);
  // The first whose elements these are. Throws std::invalid_argument if there is none.
  const entry& holding(const void* data) const;

  void save(const std::filesystem::path& path, const file_metadata& metadata) const;
  file_metadata load(const std::filesystem::path& path, const archive& opened, const nn::load_options& options) const;

 private:
  void require_linked() const;

  std::vector<entry> entries_;
  std::unordered_set<std::string> names_;
  std::unordered_map<const void*, std::size_t> first_holders_;
};

}  // namespace etl_like::detail
