// The POSIX calls behind file.hpp.
#include "file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <random>
#include <system_error>
#include <tuple>
#include <utility>

#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "the file formats are written for little-endian hosts");

// Some systems refuse a transfer of 2 GiB or more.
constexpr std::uint64_t largest_transfer = 1 << 30;

[[noreturn]] void fail(const char* action, int error = errno) {
  throw failure(std::string(action) + ": " + std::generic_category().message(error));
}

// Saving through a symbolic link replaces the file that it names, which need not exist yet.
fs::path follow_links(fs::path path) {
  for (int links = 0; links < 40; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
  fail("cannot write", ELOOP);
}

}  // namespace

void byte_source::require(std::uint64_t count, const char* what) const {
  if (count <= remaining_) return;
  throw failure(std::string("truncated: ") + what + " needs " + std::to_string(count) + " bytes, but only " +
                std::to_string(remaining_) + " are left");
}

void byte_source::read(void* destination, std::uint64_t count, const char* what) {
  require(count, what);
  for (std::uint64_t done = 0; done < count;) {
    const std::size_t got = read_some(static_cast<char*>(destination) + done, std::min(count - done, largest_transfer));
    if (got == 0) throw failure(std::string("truncated: ") + what + " ends early");
    done += got;
  }
  remaining_ -= count;
}

std::string byte_source::read_text(std::uint64_t count, const char* what) {
  require(count, what);
  std::string text(count, '\0');
  read(text.data(), count, what);
  return text;
}

std::uint64_t byte_source::read_little_endian(std::size_t count, const char* what) {
  std::uint64_t value = 0;
  read(&value, std::min(count, sizeof value), what);
  return value;
}

descriptor& descriptor::operator=(descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

descriptor::~descriptor() {
  if (number_ >= 0) ::close(number_);
}

int descriptor::release() { return std::exchange(number_, -1); }

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
input_file::input_file(const fs::path& path) : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (number() < 0 || ::fstat(number(), &status) != 0) fail("cannot open");
  if (S_ISDIR(status.st_mode)) fail("cannot open", EISDIR);
  if (!S_ISREG(status.st_mode)) throw failure("cannot open: not a regular file");
  if (status.st_size == 0) throw failure("the file is empty");
  size_ = static_cast<std::uint64_t>(status.st_size);
}

buffer input_file::map() const {
  void* const pages = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, number(), 0);
  if (pages == MAP_FAILED) fail("cannot map");  // NOLINT(performance-no-int-to-ptr)
  return buffer::adopt(pages, [pages, size = size_] { ::munmap(pages, size); });
}

void input_file::require_whole() const {
  struct stat status {};
  if (::fstat(number(), &status) != 0) fail("cannot map");
  if (std::cmp_less(status.st_size, size_)) throw failure("truncated: the file has shrunk since it was opened");
}

std::string input_file::start() const {
  return file_source(*this).read_text(std::min<std::uint64_t>(size_, 32), "the header");
}

std::size_t file_source::read_some(char* destination, std::size_t count) {
  ssize_t got = 0;
  while ((got = ::pread(number_, destination, count, static_cast<off_t>(offset_))) < 0) {
    if (errno != EINTR) fail("cannot read");
  }
  offset_ += static_cast<std::uint64_t>(got);
  return static_cast<std::size_t>(got);
}

replacement::replacement(const fs::path& destination) : destination_(follow_links(destination)) {
  mode_t mode = 0666;
  if (struct stat old{}; ::stat(destination.c_str(), &old) == 0) {
    if (S_ISDIR(old.st_mode)) fail("cannot write", EISDIR);
    if (!S_ISREG(old.st_mode)) throw failure("cannot write: not a regular file");
    if (::access(destination.c_str(), W_OK) != 0) fail("cannot write");
    old_ = old;
    mode = 0600;
  }
  std::random_device random;
  do {
    temporary_ = destination_.parent_path() / (".etl_like-" + std::to_string(random()) + ".tmp");
    descriptor_ = descriptor(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  } while (descriptor_.get() < 0 && errno == EEXIST);
  if (descriptor_.get() < 0) fail("cannot write");
}

replacement::~replacement() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void replacement::write(const void* bytes, std::uint64_t count) {
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t written =
        ::write(descriptor_.get(), static_cast<const char*>(bytes) + done, std::min(count - done, largest_transfer));
    if (written < 0 && errno != EINTR) fail("cannot write");
    if (written > 0) done += static_cast<std::uint64_t>(written);
  }
}

void replacement::commit() {
  if (::close(descriptor_.release()) != 0) fail("cannot write");
  // The new data must be on the disk before the old data is given up. A first save has nothing to lose, and skips this.
  if (old_) {
    const descriptor written(::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC));
    if (written.get() < 0 || ::fsync(written.get()) != 0) fail("cannot write");
    // Each may be refused: only root can give a file away, and some file systems have neither owners nor permissions.
    std::ignore = ::fchown(written.get(), static_cast<uid_t>(-1), old_->st_gid);
    std::ignore = ::fchmod(written.get(), old_->st_mode & 0777);
    std::ignore = ::fchown(written.get(), old_->st_uid, static_cast<gid_t>(-1));
  }
  if (::rename(temporary_.c_str(), destination_.c_str()) != 0) fail("cannot write");
  temporary_.clear();
}

}  // namespace etl_like::detail::io
