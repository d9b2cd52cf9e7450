// Writes a .npz file. libzip pulls the members' bytes one member at a time, so only one is ever evaluated and in
// memory.
#include <algorithm>
#include <cstring>
#include <exception>

#include "failure.hpp"
#include "npy_header.hpp"
#include "zip.hpp"

namespace etl_like::detail {
namespace io {
namespace {

class member_feed {
 public:
  explicit member_feed(const save_source& array)
      : array_(&array),
        header_(make_npy_header(array.type, array.shape)),
        size_(header_.size() + byte_count(array.shape, array.type)) {}

  void add_to(zip_t* archive, bool compress) {
    if (array_->name.find('\0') != std::string::npos) throw failure("a name in a .npz cannot hold a null character");
    const std::string name = array_->name + ".npy";
    // libzip would cut it short in silence.
    if (name.size() > ZIP_UINT16_MAX) throw failure("a name in a .npz may take at most 65531 bytes");
    zip_source_t* source = zip_source_function(archive, &member_feed::callback, this);
    const zip_int64_t index = source ? zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) zip_source_free(source);
    if (index < 0 && zip_error_code_zip(zip_get_error(archive)) == ZIP_ER_INVAL) {
      throw failure("cannot be added: a name must be UTF-8, with no control characters but tabs and line ends");
    }
    // zlib's usual level, as in NumPy; libzip's own default is the slowest.
    if (index < 0 || zip_set_file_compression(archive, static_cast<zip_uint64_t>(index),
                                              compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, compress ? 6 : 0) != 0) {
      throw failure(std::string("cannot be added: ") + zip_strerror(archive));
    }
  }

  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  // An exception from the user's expression must not pass through libzip, which is C.
  static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& feed = *static_cast<member_feed*>(self);
    try {
      return feed.answer(command, data, length);
    } catch (...) {
      feed.thrown_ = std::current_exception();
      return -1;
    }
  }

  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: return describe_source(*static_cast<zip_stat_t*>(data), size_);
      case ZIP_SOURCE_OPEN:
        elements_ = array_->evaluate();
        position_ = 0;
        return 0;
      case ZIP_SOURCE_READ: return copy_to(data, length);
      case ZIP_SOURCE_CLOSE: elements_.reset(); return 0;
      case ZIP_SOURCE_FREE: return 0;
      case ZIP_SOURCE_ERROR:
        static_cast<int*>(data)[0] = ZIP_ER_READ;
        static_cast<int*>(data)[1] = 0;
        return 2 * sizeof(int);
      default: return -1;
    }
  }

  zip_int64_t copy_to(void* destination, std::uint64_t room) {
    const bool in_header = position_ < header_.size();
    const std::uint64_t count = std::min(room, (in_header ? header_.size() : size_) - position_);
    if (count == 0) return 0;
    const char* const elements = static_cast<const char*>(elements_.get());
    std::memcpy(destination, in_header ? header_.data() + position_ : elements + (position_ - header_.size()), count);
    position_ += count;
    return static_cast<zip_int64_t>(count);
  }

  const save_source* array_;
  std::string header_;
  std::uint64_t size_, position_ = 0;
  std::shared_ptr<const void> elements_;
  std::exception_ptr thrown_;
};

void write_zip(const std::filesystem::path& path, std::span<const save_source> arrays, bool compress) {
  std::vector<member_feed> feeds;
  feeds.reserve(arrays.size());  // libzip keeps their addresses.
  int error = 0;
  zip_archive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, &error));
  if (!archive) throw failure("cannot write: " + zip_message(error));
  for (const save_source& array : arrays) {
    about_array(array.name, [&] { feeds.emplace_back(array).add_to(archive.get(), compress); });
  }
  if (zip_close(archive.get()) == 0) {
    [[maybe_unused]] const zip_t* freed = archive.release();
    return;
  }
  for (const member_feed& feed : feeds) feed.rethrow();
  throw failure(std::string("cannot write: ") + zip_strerror(archive.get()));
}

}  // namespace
}  // namespace io

void write_npz(const std::filesystem::path& path, std::span<const save_source> arrays, bool compress) {
  io::about_file(path, [&] {
    io::check_distinct_names(arrays);
    io::replacement file(path);
    if (arrays.empty()) {
      // libzip deletes an archive with no members rather than write it.
      constexpr char end_of_directory[22] = "PK\x05\x06";
      file.write(end_of_directory, sizeof end_of_directory);
    } else {
      io::write_zip(file.path(), arrays, compress);
    }
    file.commit();
  });
}

}  // namespace etl_like::detail
