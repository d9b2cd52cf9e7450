// The POSIX calls behind replacement.hpp.
#include "replacement.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

namespace fs = std::filesystem;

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

std::string path_of(const descriptor& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

// Each host has names of its own, since a network file system may not show it another host's locks.
std::string temporary_name(int slot) {
  std::array<char, 256> host{};
  std::ignore = ::gethostname(host.data(), host.size() - 1);
  return ".etl_like-" + std::to_string(std::hash<std::string_view>()(host.data())) + "-" + std::to_string(slot) +
         ".tmp";
}

bool is_named(const descriptor& file, const fs::path& name) {
  struct stat opened{};
  struct stat found{};
  return ::fstat(file.get(), &opened) == 0 && ::lstat(name.c_str(), &found) == 0 && is_same_file(opened, found);
}

// False only if someone else holds the lock. Where there are no locks, nobody takes a file for abandoned either.
bool claim(const descriptor& file) { return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void remove_if_abandoned(const fs::path& name) {
  const descriptor file(::open(name.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file.get() >= 0 && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && is_named(file, name)) ::unlink(name.c_str());
}

}  // namespace

descriptor open_unnamed([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  descriptor file(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  // Without privileges it can be linked only through /proc, which may not be mounted.
  if (file.get() >= 0 && ::access(path_of(file).c_str(), F_OK) == 0) return file;
#endif
  return descriptor();
}

// Takes the first name that no running save has. `make` returns whether it put this file there.
template <class Make>
void replacement::take_name(Make make) {
  for (int slot = 0; temporary_.empty(); ++slot) {
    fs::path name = destination_.parent_path() / temporary_name(slot);
    remove_if_abandoned(name);
    if (make(name)) temporary_ = std::move(name);
  }
}

bool replacement::link_as(const fs::path& name) const {
  const std::string source = path_of(descriptor_);
  if (::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno != EEXIST) fail("cannot write");
  return false;
}

replacement::replacement(const fs::path& destination, naming wanted) : destination_(follow_links(destination)) {
  mode_t mode = 0666;
  if (struct stat old{}; ::stat(destination.c_str(), &old) == 0) {
    if (S_ISDIR(old.st_mode)) fail("cannot write", EISDIR);
    if (!S_ISREG(old.st_mode)) throw failure("cannot write: not a regular file");
    if (::access(destination.c_str(), W_OK) != 0) fail("cannot write");
    old_ = old;
    mode = 0600;
  }
  if (wanted == unnamed_if_possible) descriptor_ = open_unnamed(destination_.parent_path() / ".", mode);
  if (descriptor_.get() >= 0) return;
  take_name([&](const fs::path& name) {
    const int number = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (number < 0 && errno != EEXIST) fail("cannot write");
    descriptor_ = descriptor(number);
    // Until it is locked, another save may take it for abandoned.
    return number >= 0 && claim(descriptor_) && is_named(descriptor_, name);
  });
}

replacement::~replacement() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void replacement::write(const void* bytes, std::uint64_t count) {
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t written = ::pwrite(descriptor_.get(), static_cast<const char*>(bytes) + done,
                                     std::min(count - done, largest_transfer), static_cast<off_t>(position_ + done));
    if (written < 0 && errno != EINTR) fail("cannot write");
    if (written > 0) done += static_cast<std::uint64_t>(written);
  }
  position_ += count;
  size_ = std::max(size_, position_);
}

void replacement::commit() {
  const int file = descriptor_.get();
  // A network file system reports a failed write at a close. Closing a copy keeps the file and its lock.
  if (const int copy = ::fcntl(file, F_DUPFD_CLOEXEC, 0); copy < 0 || ::close(copy) != 0) fail("cannot write");
  // The new data must be on the disk before the old data is given up. A first save has nothing to lose, and skips this.
  if (old_) {
    if (::fsync(file) != 0) fail("cannot write");
    // Each may be refused: only root can give a file away, and some file systems have neither owners nor permissions.
    std::ignore = ::fchown(file, static_cast<uid_t>(-1), old_->st_gid);
    std::ignore = ::fchmod(file, old_->st_mode & 0777);
    std::ignore = ::fchown(file, old_->st_uid, static_cast<gid_t>(-1));
  }
  if (temporary_.empty()) {
    if (!old_ && link_as(destination_)) return;
    // A link cannot replace a file, so it has a temporary name for a moment.
    claim(descriptor_);
    take_name([&](const fs::path& name) { return link_as(name); });
  }
  if (::rename(temporary_.c_str(), destination_.c_str()) != 0) fail("cannot write");
  temporary_.clear();
  // A child forked meanwhile would keep the lock after the close.
  std::ignore = ::flock(file, LOCK_UN);
}

}  // namespace etl_like::detail::io
