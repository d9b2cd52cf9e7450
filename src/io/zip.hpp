// Owners for libzip's handles.
#pragma once

#include <zip.h>

#include <memory>
#include <new>
#include <string>

namespace etl_like::detail::io {

struct zip_closer {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_file_t* member) const { zip_fclose(member); }
};

using zip_archive = std::unique_ptr<zip_t, zip_closer>;
using zip_member = std::unique_ptr<zip_file_t, zip_closer>;

// The answer to ZIP_SOURCE_STAT.
inline zip_int64_t describe_source(zip_stat_t& entry, zip_uint64_t size) {
  zip_stat_init(&entry);
  entry.size = size;
  entry.valid = ZIP_STAT_SIZE;
  return sizeof entry;
}

// So that a lack of memory is not reported as a fault of the file.
inline void throw_if_out_of_memory(const zip_error_t* error) {
  if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
}

inline std::string zip_message(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string message = zip_error_strerror(&error);
  zip_error_fini(&error);
  return message;
}

}  // namespace etl_like::detail::io
