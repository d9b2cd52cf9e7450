// Replacing a file whole or not at all, even if the process is killed.
#pragma once

#include <optional>

#include "file.hpp"

namespace etl_like::detail::io {

// A file in this folder that has no name until it is linked, or none if the system cannot make one.
descriptor open_unnamed(const std::filesystem::path& folder, mode_t mode);

// A temporary file in the destination's folder. `commit` puts it in the destination's place; otherwise it is removed.
//
// A file with no name goes when its process does. One that needs a name is locked by its writer, so that a later save
// can tell that the writer has died, and remove it.
class replacement {
 public:
  enum naming { unnamed_if_possible, named };

  explicit replacement(const std::filesystem::path& destination, naming wanted = unnamed_if_possible);
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  ~replacement();

  void write(const void* bytes, std::uint64_t count);
  std::uint64_t size() const { return size_; }
  std::uint64_t position() const { return position_; }
  void seek(std::uint64_t position) { position_ = position; }
  void commit();

 private:
  template <class Make>
  void take_name(Make make);
  bool link_as(const std::filesystem::path& name) const;

  std::filesystem::path destination_, temporary_;
  descriptor descriptor_;
  std::optional<struct stat> old_;
  std::uint64_t position_ = 0, size_ = 0;
};

}  // namespace etl_like::detail::io
