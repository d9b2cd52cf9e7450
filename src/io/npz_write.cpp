// Writes a .npz file. libzip pulls the members' bytes one member at a time, so only one is ever evaluated and in
// memory.
#include <algorithm>
#include <cstring>
#include <exception>

#include "failure.hpp"
#include "npy_header.hpp"
#include "replacement.hpp"
#include "zip.hpp"

namespace etl_like::detail {
namespace io {
namespace {

// One of libzip's sources. An exception, as from the user's expression, must not pass through libzip, which is C.
class guarded_source {
 public:
  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 protected:
  template <class Source>
  static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    if (command == ZIP_SOURCE_FREE) return 0;
    if (command == ZIP_SOURCE_ERROR) {
      static_cast<int*>(data)[0] = ZIP_ER_INTERNAL;
      static_cast<int*>(data)[1] = 0;
      return 2 * sizeof(int);
    }
    auto& source = *static_cast<Source*>(self);
    try {
      return source.answer(command, data, length);
    } catch (...) {
      source.thrown_ = std::current_exception();
      return -1;
    }
  }

 private:
  std::exception_ptr thrown_;
};

// Where libzip writes the archive. Given a path it would make a temporary file of its own, which a killed save leaves.
class archive_sink : public guarded_source {
 public:
  explicit archive_sink(replacement& file) : file_(&file) {}

  zip_archive open() {
    zip_source_t* const source = zip_source_function_create(&callback<archive_sink>, this, nullptr);
    zip_archive archive(source ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, nullptr) : nullptr);
    if (archive) return archive;
    // Nothing has been read or written yet, so only memory can have failed.
    zip_source_free(source);
    throw std::bad_alloc();
  }

  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return describe_source(*static_cast<zip_stat_t*>(data), 0);
      case ZIP_SOURCE_WRITE: file_->write(data, length); return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(file_->position());
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t to = zip_source_seek_compute_offset(file_->position(), file_->size(), data, length, nullptr);
        if (to < 0) return -1;
        file_->seek(static_cast<std::uint64_t>(to));
        return 0;
      }
      default: return 0;  // There is no old archive to read, and the file's owner commits or discards it.
    }
  }

 private:
  replacement* file_;
};

class member_feed : public guarded_source {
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
    zip_source_t* source = zip_source_function(archive, &callback<member_feed>, this);
    const zip_int64_t index = source ? zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) zip_source_free(source);
    if (index < 0 && zip_error_code_zip(zip_get_error(archive)) == ZIP_ER_INVAL) {
      throw failure("cannot be added: a name must be UTF-8, with no control characters but tabs and line ends");
    }
    // zlib's usual level, as in NumPy; libzip's own default is the slowest.
    if (index < 0 || zip_set_file_compression(archive, static_cast<zip_uint64_t>(index),
                                              compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, compress ? 6 : 0) != 0) {
      throw_if_out_of_memory(zip_get_error(archive));
      throw failure(std::string("cannot be added: ") + zip_strerror(archive));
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
      default: return -1;
    }
  }

 private:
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
};

void write_zip(replacement& file, std::span<const save_source> arrays, bool compress) {
  std::vector<member_feed> feeds;
  feeds.reserve(arrays.size());  // libzip keeps their addresses.
  archive_sink sink(file);
  zip_archive archive = sink.open();
  for (const save_source& array : arrays) {
    about_array(array.name, [&] { feeds.emplace_back(array).add_to(archive.get(), compress); });
  }
  if (zip_close(archive.get()) == 0) {
    [[maybe_unused]] const zip_t* freed = archive.release();
    return;
  }
  for (const member_feed& feed : feeds) feed.rethrow();
  sink.rethrow();
  throw_if_out_of_memory(zip_get_error(archive.get()));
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
      io::write_zip(file, arrays, compress);
    }
    file.commit();
  });
}

}  // namespace etl_like::detail
