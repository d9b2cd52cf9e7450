// Reads GGUF files.
#include "gguf_header.hpp"

namespace etl_like::detail {
namespace io {
namespace {

class open_gguf_file final : public gguf_archive {
 public:
  explicit open_gguf_file(const std::filesystem::path& file)
      : gguf_archive(file), file_(file, input_file::kept_open), header_(file_.read_unchanged([&] {
          file_source source(file_);
          return gguf_header(source);
        })) {
    for (std::size_t position = 0; const gguf_entry& own : header_.entries()) {
      if (add_name(own.info.name) != position++) throw failure("two arrays are named " + in_quotes(own.info.name));
    }
  }

  const std::vector<std::string>& keys() const override { return header_.keys(); }
  bool has_key(std::string_view key) const override { return header_.has_key(key); }
  void read_numbers(std::string_view key, const load_target& target) const override {
    about_file(path(), [&] { header_.read_numbers(key, target); });
  }
  std::vector<std::string> read_texts(std::string_view key, bool is_list) const override {
    return about_file(path(), [&] { return header_.read_texts(key, is_list); });
  }

 private:
  array_info info_at(std::size_t position) const override { return header_.entries()[position].info; }

  void load_at(std::size_t position, const load_target& target) const override {
    const gguf_entry& own = header_.entries()[position];
    file_source source(file_, own.begin);
    file_.read_unchanged([&] { read_gguf_array(source, own.info, own.type, target); });
  }

  std::vector<std::byte> bytes_at(std::size_t position, std::uint64_t count) const override {
    return file_.bytes_from(header_.entries()[position].begin, count);
  }

  input_file file_;
  gguf_header header_;
};

}  // namespace
}  // namespace io

std::shared_ptr<const gguf_archive> open_gguf(const std::filesystem::path& path) {
  return io::about_file(path, [&] { return std::make_shared<io::open_gguf_file>(path); });
}

}  // namespace etl_like::detail
