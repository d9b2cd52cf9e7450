// Reads and writes safetensors files.
#include <algorithm>
#include <deque>
#include <mutex>

#include "failure.hpp"
#include "narrow.hpp"
#include "replacement.hpp"
#include "shard_index.hpp"

namespace etl_like::detail {
namespace io {
namespace {

// One open file: all of a model, or a part.
class shard {
 public:
  explicit shard(const std::filesystem::path& path) : file_(path, input_file::kept_open) {
    file_source source(file_);
    header_ = file_.read_unchanged([&] { return read_header(source); });
    apply_notes(header_);
    data_offset_ = file_.size() - source.remaining();
  }

  const safetensors_header& header() const { return header_; }

  void load(const safetensors_entry& entry, const load_target& target) const {
    file_source source(file_, data_offset_ + entry.begin);
    file_.read_unchanged([&] { read_entry(source, entry, target); });
  }

  std::vector<std::byte> bytes(const safetensors_entry& entry) const {
    return file_.bytes_from(data_offset_ + entry.begin, entry.end - entry.begin);
  }

  // A bool that is neither 0 nor 1 must be mended as it is read.
  std::optional<mapped_array> map(const safetensors_entry& entry) const {
    const std::uint64_t start = data_offset_ + entry.begin;
    if (entry.info.type == dtype::boolean || has_blocks(entry) || start % size_of(*entry.info.type) != 0) return {};
    file_.require_unchanged();
    std::call_once(mapped_once_, [&] { mapping_ = file_.map(); });
    return mapped_array{static_cast<const char*>(mapping_.data()) + start, entry.info.shape, mapping_};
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

  input_file file_;
  mutable std::once_flag mapped_once_;
  mutable buffer mapping_;
  std::uint64_t data_offset_ = 0;
  safetensors_header header_;
};

// `name` is empty for a file that was opened by itself.
template <class F>
decltype(auto) about_shard(const std::string& name, F&& work) {
  return name.empty() ? work() : about("shard", name, work);
}

class safetensors_archive final : public archive {
 public:
  explicit safetensors_archive(const std::filesystem::path& path) : archive(path) {
    if (names_an_index(path)) {
      for (const auto& part : read_shard_index(path))
        about_shard(part.first, [&] { add_shard(path.parent_path(), part.first, part.second); });
    } else {
      for (const safetensors_entry& entry : shards_.emplace_back(path).header().entries) add_array(entry, "");
    }
    file_metadata all;
    for (const shard& part : shards_) all.insert(part.header().metadata.begin(), part.header().metadata.end());
    set_metadata(std::move(all));
  }

 private:
  struct place {
    const shard* file;
    const safetensors_entry* entry;
    std::string shard_name;
  };

  void add_array(const safetensors_entry& entry, const std::string& shard_name) {
    add_name(entry.info.name);
    places_.push_back({&shards_.back(), &entry, shard_name});
  }

  void add_shard(const std::filesystem::path& folder, const std::string& name, std::set<std::string> wanted) {
    for (const safetensors_entry& entry : shards_.emplace_back(folder / name).header().entries) {
      if (wanted.erase(entry.info.name) > 0) add_array(entry, name);
    }
    if (!wanted.empty()) throw failure("it lacks " + in_quotes(*wanted.begin()) + ", which the index says it holds");
  }

  array_info info_at(std::size_t position) const override { return places_[position].entry->info; }

  void load_at(std::size_t position, const load_target& target) const override {
    const place& at = places_[position];
    about_shard(at.shard_name, [&] { at.file->load(*at.entry, target); });
  }

  std::vector<std::byte> bytes_at(std::size_t position, std::uint64_t) const override {
    const place& at = places_[position];
    return about_shard(at.shard_name, [&] { return at.file->bytes(*at.entry); });
  }

  std::optional<mapped_array> map_at(std::size_t position) const override {
    const place& at = places_[position];
    return about_shard(at.shard_name, [&] { return at.file->map(*at.entry); });
  }

  std::deque<shard> shards_;
  std::vector<place> places_;
};

}  // namespace
}  // namespace io

std::shared_ptr<const archive> open_safetensors(const std::filesystem::path& path) {
  std::error_code not_a_folder;
  const std::filesystem::path file = std::filesystem::is_directory(path, not_a_folder)
                                         ? io::about_file(path, [&] { return io::weights_in(path); })
                                         : path;
  return io::about_file(file, [&] { return std::make_shared<io::safetensors_archive>(file); });
}

void write_safetensors(const std::filesystem::path& path, std::span<const save_source> arrays,
                       const file_metadata& metadata) {
  io::about_file(path, [&] {
    io::check_distinct_names(arrays);
    file_metadata with_notes = metadata;
    const std::vector<save_source> stored = io::in_stored_form(arrays, with_notes);
    // With the widest elements first, every array is aligned for readers that map the file.
    std::vector<const save_source*> order;
    order.reserve(arrays.size());
    for (const save_source& array : stored) order.push_back(&array);
    std::stable_sort(order.begin(), order.end(),
                     [](const save_source* a, const save_source* b) { return size_of(a->type) > size_of(b->type); });

    const std::string header = io::make_safetensors_header(order, with_notes);
    io::replacement file(path);
    file.write(header.data(), header.size());
    for (const save_source* array : order)
      file.write(array->evaluate().get(), io::byte_count(array->shape, array->type));
    file.commit();
  });
}

}  // namespace etl_like::detail
