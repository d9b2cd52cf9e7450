// A list of named arrays in any memory space, which are saved together and loaded in place.
#pragma once

#include "etl_like/io/formats.hpp"

namespace etl_like::detail {

class named_storage {
 public:
  struct entry {
    std::string name;
    dtype type;
    std::vector<index_t> shape;
    void* data;      // dense
    buffer watcher;  // of the storage
    void (*upload)(void* to, const void* from, std::size_t bytes);
    void (*download)(void* to, const void* from, std::size_t bytes);
  };

  const std::vector<entry>& entries() const { return entries_; }

  // Throws std::invalid_argument if the name is taken.
  void add(entry added);
  // The first whose elements these are. Throws std::invalid_argument if there is none.
  const entry& holding(const void* data) const;

  void save(const std::filesystem::path& path, const file_metadata& metadata) const;
  file_metadata load(const std::filesystem::path& path) const;

 private:
  void require_linked() const;

  std::vector<entry> entries_;
};

}  // namespace etl_like::detail
