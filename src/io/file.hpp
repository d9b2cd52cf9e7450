// Reading a file at any offset, and replacing one whole or not at all.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail::io {

// Bytes read in order, whose number is known beforehand so that a header's claims can be checked against it.
class byte_source {
 public:
  explicit byte_source(std::uint64_t size) : remaining_(size) {}
  virtual ~byte_source() = default;

  std::uint64_t remaining() const { return remaining_; }

  // Each of these throws unless there are `count` more bytes, which `what` names.
  void require(std::uint64_t count, const char* what) const;
  void read(void* destination, std::uint64_t count, const char* what);
  std::string read_text(std::uint64_t count, const char* what);
  std::uint64_t read_little_endian(std::size_t count, const char* what);

 private:
  // Returns 0 only at the end.
  virtual std::size_t read_some(char* destination, std::size_t count) = 0;

  std::uint64_t remaining_;
};

class descriptor {
 public:
  explicit descriptor(int number = -1) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(other.release()) {}
  descriptor& operator=(descriptor&& other) noexcept;
  ~descriptor();

  int get() const { return number_; }
  int release();

 private:
  int number_;
};

// A regular file. Any number of threads may read it at once, each through its own `file_source`.
class input_file {
 public:
  explicit input_file(const std::filesystem::path& path);

  std::uint64_t size() const { return size_; }
  int number() const { return descriptor_.get(); }
  // Enough of the first bytes to tell one format from another.
  std::string start() const;

  // The whole file, read-only. It outlives this object.
  buffer map() const;
  // Throws if the file is shorter than it was, since touching a mapped page past its end kills the process.
  void require_whole() const;

 private:
  descriptor descriptor_;
  std::uint64_t size_ = 0;
};

class file_source final : public byte_source {
 public:
  explicit file_source(const input_file& file, std::uint64_t offset = 0)
      : byte_source(file.size() - offset), number_(file.number()), offset_(offset) {}

 private:
  std::size_t read_some(char* destination, std::size_t count) override;

  int number_;
  std::uint64_t offset_;
};

// A temporary file beside the destination. `commit` renames it over the destination; otherwise it is removed.
class replacement {
 public:
  explicit replacement(const std::filesystem::path& destination);
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  ~replacement();

  void write(const void* bytes, std::uint64_t count);
  // For a library that wants to write the file itself.
  const std::filesystem::path& path() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path destination_, temporary_;
  descriptor descriptor_;
  std::optional<struct stat> old_;
};

}  // namespace etl_like::detail::io
