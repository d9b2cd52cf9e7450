// Reads a .npz file: a ZIP archive of .npy files.
#include <algorithm>

#include "failure.hpp"
#include "npy_header.hpp"
#include "zip_reader.hpp"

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
    if (member_) return;
    throw_if_out_of_memory(zip_get_error(archive));
    throw failure(std::string("cannot unpack: ") + zip_strerror(archive));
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
    if (got >= 0) return static_cast<std::size_t>(got);
    throw_if_out_of_memory(zip_file_get_error(member_.get()));
    throw failure(std::string("damaged: ") + zip_file_strerror(member_.get()));
  }

  zip_member member_;
};

// libzip takes a control character as a sign of code page 437, and would turn it into a picture.
std::string name_of_member(zip_t* archive, const zip_stat_t& entry) {
  const char* const stored = zip_get_name(archive, entry.index, ZIP_FL_ENC_RAW);
  const std::string_view raw = stored ? stored : entry.name;
  return std::string(std::ranges::all_of(raw, [](unsigned char c) { return c < 128; }) ? raw : entry.name);
}

// macOS archives a file's attributes as an AppleDouble twin, "._" and its name, beside it or under __MACOSX/. An array
// may have such a name too, so the content decides.
bool is_macos_twin(zip_t* archive, const zip_stat_t& entry, std::string_view name) {
  if (!name.substr(name.rfind('/') + 1).starts_with("._")) return false;
  try {
    member_source source(archive, entry);
    const std::string start = source.read_text(std::min<std::uint64_t>(entry.size, 4), "the header");
    if (start == "\x93NUM") return false;
    // Only the checksum tells other content from an array with a damaged start.
    if (start != std::string_view("\0\5\x16\7", 4)) source.read_to_end();
    return true;
  } catch (const failure&) {
    return false;
  }
}

class npz_archive final : public archive {
 public:
  explicit npz_archive(const std::filesystem::path& path) : archive(path), reader_(path) {
    reader_.file().read_unchanged([&] { read_directory(); });
  }

 private:
  void read_directory() {
    const zip_reader::loan zip = reader_.borrow();
    const zip_int64_t count = zip_get_num_entries(zip.get(), 0);
    for (zip_int64_t index = 0; index < count; ++index) {
      zip_stat_t entry;
      if (zip_stat_index(zip.get(), static_cast<zip_uint64_t>(index), 0, &entry) != 0) {
        throw failure(std::string("damaged archive: ") + zip_strerror(zip.get()));
      }
      const std::string name = name_of_member(zip.get(), entry);
      if (!name.ends_with(".npy") || is_macos_twin(zip.get(), entry, name)) continue;
      // Of two members with one name the later counts, as in NumPy.
      const std::size_t position = add_name(name.substr(0, name.size() - 4));
      entries_.resize(names().size());
      entries_[position] = entry;
    }
  }

  const zip_stat_t& plausible_entry(zip_t* zip, std::size_t position) const {
    const zip_stat_t& entry = entries_[position];
    // This handle may have read the directory later than the first one did.
    if (zip_stat_t now; zip_stat_index(zip, entry.index, 0, &now) != 0 || now.crc != entry.crc)
      throw failure("the file has changed since it was opened");
    if (entry.comp_size > reader_.file().size() || (entry.comp_method == ZIP_CM_STORE && entry.size > entry.comp_size))
      throw failure("truncated: it claims more bytes than the archive holds");
    return entry;
  }

  void require_unchanged(std::size_t) const override { reader_.file().require_unchanged(); }

  array_info info_at(std::size_t position) const override {
    return reader_.file().read_unchanged([&] {
      const zip_reader::loan zip = reader_.borrow();
      member_source source(zip.get(), plausible_entry(zip.get(), position));
      return read_npy_header(source).info;
    });
  }

  void load_at(std::size_t position, const load_target& target) const override {
    reader_.file().read_unchanged([&] {
      const zip_reader::loan zip = reader_.borrow();
      const zip_stat_t& entry = plausible_entry(zip.get(), position);
      member_source source(zip.get(), entry);
      const stored_array array = read_npy_header(source);
      check_loadable(array.info, target);
      if (entry.size / trusted_ratio > entry.comp_size) member_source(zip.get(), entry).read_to_end();
      read_array(source, array, target);
      source.read_to_end();
    });
  }

  zip_reader reader_;
  std::vector<zip_stat_t> entries_;
};

}  // namespace
}  // namespace io

std::shared_ptr<const archive> open_npz(const std::filesystem::path& path) {
  return io::about_file(path, [&] { return std::make_shared<io::npz_archive>(path); });
}

}  // namespace etl_like::detail
