// libzip's handles on one open file, for any number of threads and forked processes.
#pragma once

#include <array>
#include <atomic>

#include "file.hpp"
#include "zip.hpp"

namespace etl_like::detail::io {

// A handle serves one thread at a time, so each reader borrows its own. No reader waits for another: in a forked child,
// the thread that held a lock would not be there to release it.
class zip_reader {
 public:
  struct give_back {
    const zip_reader* lender;
    void operator()(zip_t* handle) const;
  };
  using loan = std::unique_ptr<zip_t, give_back>;

  explicit zip_reader(const std::filesystem::path& path) : file_(path, input_file::kept_open) {}
  ~zip_reader();

  const input_file& file() const { return file_; }
  // Reads the archive's directory if no handle is idle, and throws if that is damaged.
  loan borrow() const;

 private:
  input_file file_;
  mutable std::array<std::atomic<zip_t*>, 64> idle_{};
};

}  // namespace etl_like::detail::io
