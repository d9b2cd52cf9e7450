// The POSIX calls behind file.hpp.
#include "file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <ctime>
#include <thread>
#include <utility>

#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "the file formats are written for little-endian hosts");

using stamp = std::pair<std::time_t, long>;

stamp stamp_of(const timespec& time) { return {time.tv_sec, time.tv_nsec}; }

// When the content was last written, and when that or anything else about the file last changed.
#ifdef __APPLE__
stamp written_at(const struct stat& status) { return stamp_of(status.st_mtimespec); }
stamp touched_at(const struct stat& status) { return stamp_of(status.st_ctimespec); }
#else
stamp written_at(const struct stat& status) { return stamp_of(status.st_mtim); }
stamp touched_at(const struct stat& status) { return stamp_of(status.st_ctim); }
#endif

// Linux stamps files from a clock that ticks every 1 to 10 ms, so two writes in one tick may get the same time.
void wait_for_tick_after([[maybe_unused]] stamp time) {
#ifdef CLOCK_REALTIME_COARSE
  for (int waited_ms = 0; waited_ms < 20; ++waited_ms) {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
    // A time far ahead comes from another host's clock, and waiting would not help.
    if (stamp_of(now) > time || time.first > now.tv_sec + 1) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
#endif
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
input_file::input_file(const fs::path& path, use kind)
    : path_(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (number() < 0 || ::fstat(number(), &opened_) != 0) fail("cannot open");
  if (S_ISDIR(opened_.st_mode)) fail("cannot open", EISDIR);
  if (!S_ISREG(opened_.st_mode)) throw failure("cannot open: not a regular file");
  if (size() == 0) throw failure("the file is empty");
  if (kind == kept_open) wait_for_tick_after(touched_at(opened_));
}

std::vector<std::byte> input_file::bytes_from(std::uint64_t offset, std::uint64_t count) const {
  return read_unchanged([&] {
    file_source source(*this, offset);
    source.require(count, "the data");
    std::vector<std::byte> bytes(count);
    source.read(bytes.data(), count, "the data");
    return bytes;
  });
}

buffer input_file::map() const {
  void* const pages = ::mmap(nullptr, size(), PROT_READ, MAP_PRIVATE, number(), 0);
  if (pages == MAP_FAILED) fail("cannot map");  // NOLINT(performance-no-int-to-ptr)
  return buffer::adopt(pages, [pages, bytes = size()] { ::munmap(pages, bytes); });
}

void input_file::require_unchanged() const {
  struct stat now{};
  if (::fstat(number(), &now) != 0) fail("cannot read");
  if (now.st_size != opened_.st_size || written_at(now) != written_at(opened_) ||
      (touched_at(now) != touched_at(opened_) && was_written_with_its_time_put_back())) {
    throw failure("the file has changed since it was opened; open it again");
  }
}

// `cp -p` can leave the size and the time of writing as they were. The time of the last change cannot be put back, but
// a new name or link moves it too. A new mode or owner counts as a write, since `cp -p` may bring one.
bool input_file::was_written_with_its_time_put_back() const {
  struct stat now{};
  return ::stat(path_.c_str(), &now) == 0 && is_same_file(now, opened_) && now.st_nlink == opened_.st_nlink;
}

std::string input_file::start() const {
  return file_source(*this).read_text(std::min<std::uint64_t>(size(), 32), "the header");
}

std::size_t file_source::read_some(char* destination, std::size_t count) {
  ssize_t got = 0;
  while ((got = ::pread(number_, destination, count, static_cast<off_t>(offset_))) < 0) {
    if (errno != EINTR) fail("cannot read");
  }
  offset_ += static_cast<std::uint64_t>(got);
  return static_cast<std::size_t>(got);
}

}  // namespace etl_like::detail::io
