// Reads and writes safetensors files.
#include <algorithm>
#include <mutex>

#include "failure.hpp"
#include "safetensors_header.hpp"

namespace etl_like::detail {
namespace io {
namespace {

class safetensors_archive final : public archive {
 public:
  explicit safetensors_archive(const std::filesystem::path& path) : archive(path), file_(path) {
    file_source source(file_);
    safetensors_header header = read_header(source);
    data_offset_ = file_.size() - source.remaining();
    entries_ = std::move(header.entries);
    set_metadata(std::move(header.metadata));
    for (const safetensors_entry& entry : entries_) add_name(entry.info.name);
  }

 private:
  // The format has no signature, so another format is suspected only once the header has failed.
  safetensors_header read_header(byte_source& source) const {
    try {
      return read_safetensors_header(source);
    } catch (const failure&) {
      const std::string start = file_.start(), guess = guess_format(start);
      if (guess.empty() || start.find("{\"") == 8) throw;
      throw failure("not a safetensors file" + guess);
    }
  }

  array_info info_at(std::size_t position) const override { return entries_[position].info; }

  void load_at(std::size_t position, const load_target& target) const override {
    file_source source(file_, data_offset_ + entries_[position].begin);
    read_array(source, {entries_[position].info}, target);
  }

  // A bool that is neither 0 nor 1 must be mended as it is read.
  std::optional<mapped_array> map_at(std::size_t position) const override {
    const array_info& info = entries_[position].info;
    const std::uint64_t start = data_offset_ + entries_[position].begin;
    if (info.type == dtype::boolean || start % size_of(*info.type) != 0) return {};
    file_.require_whole();
    std::call_once(mapped_once_, [&] { mapping_ = file_.map(); });
    return mapped_array{static_cast<const char*>(mapping_.data()) + start, info.shape, mapping_};
  }

  input_file file_;
  mutable std::once_flag mapped_once_;
  mutable buffer mapping_;
  std::uint64_t data_offset_ = 0;
  std::vector<safetensors_entry> entries_;
};

}  // namespace
}  // namespace io

std::shared_ptr<const archive> open_safetensors(const std::filesystem::path& path) {
  return io::about_file(path, [&] { return std::make_shared<io::safetensors_archive>(path); });
}

void write_safetensors(const std::filesystem::path& path, std::span<const save_source> arrays,
                       const file_metadata& metadata) {
  io::about_file(path, [&] {
    io::check_distinct_names(arrays);
    // With the widest elements first, every array is aligned for readers that map the file.
    std::vector<const save_source*> order;
    order.reserve(arrays.size());
    for (const save_source& array : arrays) order.push_back(&array);
    std::stable_sort(order.begin(), order.end(),
                     [](const save_source* a, const save_source* b) { return size_of(a->type) > size_of(b->type); });

    const std::string header = io::make_safetensors_header(order, metadata);
    io::replacement file(path);
    file.write(header.data(), header.size());
    for (const save_source* array : order)
      file.write(array->evaluate().get(), io::byte_count(array->shape, array->type));
    file.commit();
  });
}

}  // namespace etl_like::detail
