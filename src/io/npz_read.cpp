// Reads a .npz file: a ZIP archive of .npy files.
#include <fcntl.h>

#include <mutex>

#include "failure.hpp"
#include "npy_header.hpp"
#include "zip.hpp"

namespace etl_like::detail {
namespace io {
namespace {

// A member that claims to unpack to more than this many times its size is unpacked once to check that, before memory is
// set aside for it. Data that compresses so well is also quick to unpack.
constexpr std::uint64_t trusted_ratio = 8;

class member_source final : public byte_source {
 public:
  member_source(zip_t* archive, const zip_stat_t& entry)
      : byte_source(entry.size), member_(zip_fopen_index(archive, entry.index, 0)) {
    if (!member_) throw failure(std::string("cannot unpack: ") + zip_strerror(archive));
  }

  // libzip compares the checksum only when a read finds the end.
  void read_to_end() {
    std::vector<char> ignored(std::min<std::uint64_t>(remaining() + 1, 1 << 16));
    while (remaining() > 0) read(ignored.data(), std::min<std::uint64_t>(remaining(), ignored.size()), "the data");
    if (read_some(ignored.data(), 1) != 0) throw failure("damaged: it is longer than the archive says");
  }

 private:
  std::size_t read_some(char* destination, std::size_t count) override {
    const zip_int64_t got = zip_fread(member_.get(), destination, count);
    if (got < 0) throw failure(std::string("damaged: ") + zip_file_strerror(member_.get()));
    return static_cast<std::size_t>(got);
  }

  zip_member member_;
};

zip_archive open_zip(const input_file& file) {
  descriptor copy(::fcntl(file.number(), F_DUPFD_CLOEXEC, 0));
  int error = 0;
  zip_archive archive(zip_fdopen(copy.get(), 0, &error));
  if (archive) {
    copy.release();  // libzip has closed it.
    return archive;
  }
  const std::string start = file.start();
  if (!start.starts_with("PK")) throw failure("not a .npz file" + guess_format(start));
  throw failure("damaged or truncated archive: " + zip_message(error));
}

class npz_archive final : public archive {
 public:
  npz_archive(const std::filesystem::path& path, const input_file& file)
      : archive(path), zip_(open_zip(file)), file_size_(file.size()) {
    const zip_int64_t count = zip_get_num_entries(zip_.get(), 0);
    for (zip_int64_t index = 0; index < count; ++index) {
      zip_stat_t entry;
      if (zip_stat_index(zip_.get(), static_cast<zip_uint64_t>(index), 0, &entry) != 0) {
        throw failure(std::string("damaged archive: ") + zip_strerror(zip_.get()));
      }
      const std::string name = entry.name;
      // macOS adds a twin of each file, with the same ending, when it makes an archive.
      if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
      // Of two members with one name the later counts, as in NumPy.
      const std::size_t position = add_name(name.substr(0, name.size() - 4));
      entries_.resize(names().size());
      entries_[position] = entry;
    }
  }

 private:
  const zip_stat_t& plausible_entry(std::size_t position) const {
    const zip_stat_t& entry = entries_[position];
    if (entry.comp_size > file_size_ || (entry.comp_method == ZIP_CM_STORE && entry.size > entry.comp_size))
      throw failure("truncated: it claims more bytes than the archive holds");
    return entry;
  }

  array_info info_at(std::size_t position) const override {
    const std::lock_guard lock(mutex_);
    member_source source(zip_.get(), plausible_entry(position));
    return read_npy_header(source).info;
  }

  void load_at(std::size_t position, const load_target& target) const override {
    const std::lock_guard lock(mutex_);
    const zip_stat_t& entry = plausible_entry(position);
    member_source source(zip_.get(), entry);
    const stored_array array = read_npy_header(source);
    check_loadable(array.info, target);
    if (entry.size / trusted_ratio > entry.comp_size) member_source(zip_.get(), entry).read_to_end();
    read_array(source, array, target);
    source.read_to_end();
  }

  zip_archive zip_;
  std::uint64_t file_size_;
  std::vector<zip_stat_t> entries_;
  mutable std::mutex mutex_;  // libzip's handles serve one thread at a time.
};

}  // namespace
}  // namespace io

std::shared_ptr<const archive> open_npz(const std::filesystem::path& path) {
  return io::about_file(path, [&] { return std::make_shared<io::npz_archive>(path, io::input_file(path)); });
}

}  // namespace etl_like::detail
