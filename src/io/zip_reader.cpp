// Feeds libzip by position. Its own file source seeks, and forked processes share the offset that a seek moves.
#include "zip_reader.hpp"

#include <unistd.h>

#include <cerrno>

#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

// libzip owns it, and deletes it through the callback.
class cursor {
 public:
  explicit cursor(const input_file& file) : file_(&file) { zip_error_init(&error_); }
  cursor(const cursor&) = delete;
  ~cursor() { zip_error_fini(&error_); }

  static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    if (command != ZIP_SOURCE_FREE) return static_cast<cursor*>(self)->answer(command, data, length);
    delete static_cast<cursor*>(self);
    return 0;
  }

 private:
  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT: return describe_source(*static_cast<zip_stat_t*>(data), file_->size());
      case ZIP_SOURCE_OPEN: offset_ = 0; return 0;
      case ZIP_SOURCE_READ: return read(data, length);
      case ZIP_SOURCE_SEEK: return seek(data, length);
      case ZIP_SOURCE_TELL: return offset_;
      case ZIP_SOURCE_CLOSE: return 0;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
      default: zip_error_set(&error_, ZIP_ER_OPNOTSUPP, 0); return -1;
    }
  }

  zip_int64_t read(void* destination, zip_uint64_t count) {
    ssize_t got = 0;
    while ((got = ::pread(file_->number(), destination, count, offset_)) < 0) {
      if (errno == EINTR) continue;
      zip_error_set(&error_, ZIP_ER_READ, errno);
      return -1;
    }
    offset_ += got;
    return got;
  }

  zip_int64_t seek(void* arguments, zip_uint64_t length) {
    const zip_int64_t offset =
        zip_source_seek_compute_offset(static_cast<zip_uint64_t>(offset_), file_->size(), arguments, length, &error_);
    if (offset < 0) return -1;
    offset_ = offset;
    return 0;
  }

  const input_file* file_;
  zip_int64_t offset_ = 0;
  zip_error_t error_;
};

zip_t* open_zip(const input_file& file) {
  auto* const position = new cursor(file);
  zip_source_t* const source = zip_source_function_create(&cursor::callback, position, nullptr);
  if (!source) {
    delete position;
    throw std::bad_alloc();
  }
  zip_error_t error;
  zip_error_init(&error);
  zip_t* const archive = zip_open_from_source(source, ZIP_RDONLY, &error);
  const int code = zip_error_code_zip(&error);
  zip_error_fini(&error);
  if (archive) return archive;
  zip_source_free(source);
  if (code == ZIP_ER_MEMORY) throw std::bad_alloc();
  const std::string start = file.start();
  if (!start.starts_with("PK")) throw failure("not a .npz file" + guess_format(start));
  throw failure("damaged or truncated archive: " + zip_message(code));
}

}  // namespace

zip_reader::~zip_reader() {
  for (const auto& slot : idle_) {
    if (zip_t* const handle = slot.load()) zip_discard(handle);
  }
}

zip_reader::loan zip_reader::borrow() const {
  for (auto& slot : idle_) {
    if (zip_t* const handle = slot.exchange(nullptr)) return {handle, {this}};
  }
  return {open_zip(file_), {this}};
}

void zip_reader::give_back::operator()(zip_t* handle) const {
  for (auto& slot : lender->idle_) {
    if (zip_t* empty = nullptr; slot.compare_exchange_strong(empty, handle)) return;
  }
  zip_discard(handle);
}

}  // namespace etl_like::detail::io
