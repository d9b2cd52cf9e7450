// Reading a file at any offset, and noticing when it changes meanwhile.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <type_traits>
#include <vector>

#include "etl_like/memory/buffer.hpp"
#include "failure.hpp"

namespace etl_like::detail::io {

// Some systems refuse a transfer of 2 GiB or more.
inline constexpr std::uint64_t largest_transfer = 1 << 30;

inline bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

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
  enum use { read_once, kept_open };

  // A file that is kept open may wait for one tick of the clock that stamps it, so that any later write shows.
  explicit input_file(const std::filesystem::path& path, use kind = read_once);

  std::uint64_t size() const { return static_cast<std::uint64_t>(opened_.st_size); }
  int number() const { return descriptor_.get(); }
  // Enough of the first bytes to tell one format from another.
  std::string start() const;

  std::vector<std::byte> bytes_from(std::uint64_t offset, std::uint64_t count) const;

  // The whole file, read-only. It outlives this object.
  buffer map() const;

  // Throws if the file has been written since it was opened. It may be renamed, replaced or deleted.
  void require_unchanged() const;

  // Calls `read`, and throws if the file was written before it ended. That cause goes before any damage it found.
  template <class Read>
  auto read_unchanged(const Read& read) const {
    require_unchanged();
    const auto checked = [&] {
      try {
        return read();
      } catch (const failure&) {
        require_unchanged();
        throw;
      }
    };
    if constexpr (std::is_void_v<decltype(read())>) {
      checked();
      require_unchanged();
    } else {
      auto result = checked();
      require_unchanged();
      return result;
    }
  }

 private:
  bool was_written_with_its_time_put_back() const;

  std::filesystem::path path_;
  descriptor descriptor_;
  struct stat opened_{};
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

}  // namespace etl_like::detail::io
