// Scratch files, and files built byte by byte so that the readers are not tested only against the writers.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <etl_like/io.hpp>
#include <fstream>
#include <sstream>

namespace el = etl_like;

namespace io_test {

namespace fs = std::filesystem;

class scratch_folder {
 public:
  scratch_folder() {
    std::string pattern = fs::temp_directory_path() / "etl_like-XXXXXX";
    REQUIRE(::mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
  }
  scratch_folder(const scratch_folder&) = delete;
  ~scratch_folder() { fs::remove_all(path_); }

  fs::path operator/(const std::string& name) const { return path_ / name; }
  auto file_count() const { return std::distance(fs::directory_iterator(path_), {}); }

  fs::path write(const std::string& bytes, const std::string& name = "input") const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  fs::path path_;
};

inline std::string contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return values.empty() ? "" : std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

inline std::string little_endian(std::uint64_t value, std::size_t width) {
  return bytes_of<std::uint64_t>({value}).substr(0, width);
}

inline std::string npy_with_header(const std::string& header, const std::string& data = "", char version = 1) {
  return "\x93NUMPY" + std::string{version, 0} + little_endian(header.size(), version == 1 ? 2 : 4) + header + data;
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool fortran = false) {
  return npy_with_header(
      "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }\n",
      data);
}

inline std::string safetensors(const std::string& header, const std::string& data = "") {
  return little_endian(header.size(), 8) + header + data;
}

template <class T, int Rank>
std::vector<T> values(const el::tensor<T, Rank>& t) {
  return std::vector<T>(t.begin(), t.end());
}

// Checks that `action` throws an io_error that names the file and the cause.
inline void check_refused(const fs::path& path, const std::string& cause, const std::function<void()>& action) {
  std::string message = "nothing was thrown";
  try {
    action();
  } catch (const el::io_error& error) {
    message = error.what();
  }
  INFO(message, "; expected: ", cause);
  CHECK(message.starts_with(path.string() + ": "));
  CHECK(message.find(cause, path.string().size()) != std::string::npos);
}

}  // namespace io_test
