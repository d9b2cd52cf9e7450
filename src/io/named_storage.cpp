// Saves and restores arrays by name. A file's metadata gains a CRC-32 of each array, and one of the rest of itself.
#include "etl_like/io/named_storage.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "etl_like/core/shape.hpp"
#include "etl_like/memory/watchers.hpp"
#include "failure.hpp"

namespace etl_like::detail {
namespace {

using entry = named_storage::entry;
using nlohmann::json;

// Its value is a JSON object of numbers. No array can have the name that stands for the metadata there.
constexpr const char *checksums_key = "etl_like.crc32", *metadata_name = "__metadata__";

std::size_t bytes_in(const entry& own, dtype type) {
  return static_cast<std::size_t>(checked_count("state_dict", own.shape)) * size_of(type);
}

uLong crc_of(const void* data, std::size_t bytes, uLong start = 0) {
  return bytes == 0 ? start : crc32_z(start, static_cast<const Bytef*>(data), bytes);
}

uLong crc_of(const file_metadata& metadata) {
  uLong crc = 0;
  for (const auto& [key, text] : metadata)
    crc = crc_of(text.c_str(), text.size() + 1, crc_of(key.c_str(), key.size() + 1, crc));
  return crc;
}

buffer downloaded(const entry& own) {
  buffer copy = host::allocate(bytes_in(own, own.type));
  own.download(copy.data(), own.data, bytes_in(own, own.type));
  return copy;
}

// Reads arrays into memory of their own, and checks them.
class checked_file {
 public:
  checked_file(std::filesystem::path path, const archive& opened)
      : path_(std::move(path)), file_(&opened), metadata_(file_->metadata()) {
    if (const auto saved = metadata_.extract(checksums_key)) checksums_ = json::parse(saved.mapped(), nullptr, false);
    if (!checksums_.is_object()) refuse_damage("its list of checksums");
    require_checksum(metadata_name, crc_of(metadata_), "its metadata");
  }

  const archive& arrays() const { return *file_; }
  const file_metadata& metadata() const { return metadata_; }

  buffer read(const std::string& name, const entry& own, bool convert) const {
    const array_info saved = file_->info(name);
    if (own.empty_means_zeros && saved.shape == std::vector<index_t>{0}) {
      buffer zeros = host::allocate(bytes_in(own, own.type));
      host::clear(zeros.data(), bytes_in(own, own.type));
      return zeros;
    }
    if (saved.shape != own.shape) {
      refuse("array " + io::in_quotes(name) + " has the shape " + shape_text(saved.shape) + ", but the model needs " +
             shape_text(own.shape));
    }
    const auto read_as = [&](dtype type) {
      buffer values = host::allocate(bytes_in(own, type));
      file_->load(name, {type, own.shape.size(), convert, [&](extents_ref) { return values.data(); }});
      return values;
    };
    buffer values = read_as(own.type);
    if (checksums_.contains(name)) {
      const dtype stored = saved.type.value_or(own.type);
      const buffer raw = stored == own.type ? values : read_as(stored);
      require_checksum(name, crc_of(raw.data(), bytes_in(own, stored)), "array " + io::in_quotes(name));
    }
    return values;
  }

  [[noreturn]] void refuse(const std::string& problem) const { throw io_error(path_.string() + ": " + problem); }

 private:
  void require_checksum(const std::string& name, uLong crc, const std::string& what) const {
    if (checksums_.contains(name) && checksums_[name] != crc) refuse_damage(what);
  }

  [[noreturn]] void refuse_damage(const std::string& what) const {
    refuse(what + " is damaged, since a checksum differs; if you edited the file, remove its metadata " +
           io::in_quotes(checksums_key));
  }

  std::filesystem::path path_;
  const archive* file_;
  file_metadata metadata_;
  json checksums_ = json::object();
};

}  // namespace

bool named_storage::add(entry added) {
  if (!names_.insert(added.name).second)
    throw std::invalid_argument("state_dict: the name " + io::in_quotes(added.name) + " is taken");
  entries_.push_back(std::move(added));
  return first_holders_.emplace(entries_.back().data, entries_.size() - 1).second;
}

void named_storage::truncate(std::size_t count) {
  for (; entries_.size() > count; entries_.pop_back()) {
    names_.erase(entries_.back().name);
    if (&holding(entries_.back().data) == &entries_.back()) first_holders_.erase(entries_.back().data);
  }
}

const entry& named_storage::holding(const void* data) const {
  const auto found = first_holders_.find(data);
  if (found == first_holders_.end())
    throw std::invalid_argument("state_dict: a parameter of this optimiser has no name; add the parameters first");
  return entries_[found->second];
}

void named_storage::require_linked() const {
  for (const entry& own : entries_) {
    if (control_of(own.watcher) != nullptr && (has_lost_its_tensor(own.watcher) || has_only_watchers(own.watcher))) {
      throw std::logic_error(
          "state_dict: " + io::in_quotes(own.name) +
          " was destroyed, swapped, or given another shape or value; write w.value() = ... to change "
          "a variable in place, or list it in a new state_dict");
    }
  }
}

void named_storage::save(const std::filesystem::path& path, const file_metadata& metadata) const {
  require_linked();
  file_metadata all = metadata;
  all.erase(checksums_key);
  json checksums{{metadata_name, crc_of(all)}};
  std::vector<save_source> sources;
  for (const entry& own : entries_) {
    checksums[own.name] = crc_of(downloaded(own).data(), bytes_in(own, own.type));
    const auto fetch = [&own]() -> std::shared_ptr<const void> {
      const buffer copy = downloaded(own);
      return {copy.data(), [copy](const void*) {}};
    };
    sources.push_back({own.name, own.type, own.shape, fetch});
  }
  // The writer refuses a name that is not UTF-8.
  all[checksums_key] = checksums.dump(-1, ' ', false, json::error_handler_t::replace);
  write_safetensors(path, sources, all);
}

// All that can fail comes before the first write.
file_metadata named_storage::load(const std::filesystem::path& path, const archive& opened,
                                  const nn::load_options& options) const {
  require_linked();
  const checked_file file(path, opened);
  const auto in_file = [&](const std::string& name) { return options.rename ? options.rename(name) : name; };
  std::unordered_map<const entry*, buffer> loaded;  // by the first of a tied weight's names
  std::unordered_set<std::string> used;
  std::vector<const entry*> absent;
  for (const entry& own : entries_) {
    const bool is_older = !own.since.empty() && !file.arrays().contains(in_file(own.since));
    if (is_older && own.formerly.empty()) continue;
    const std::string name = in_file(is_older ? own.formerly : own.name);
    if (!file.arrays().contains(name)) {
      absent.push_back(&own);
      continue;
    }
    used.insert(name);
    const buffer values = file.read(name, own, options.convert);
    const auto first = loaded.emplace(&holding(own.data), values).first;
    if (first->second.data() != values.data() &&
        std::memcmp(first->second.data(), values.data(), bytes_in(own, own.type)) != 0) {
      file.refuse("arrays " + io::in_quotes(in_file(first->first->name)) + " and " + io::in_quotes(name) +
                  " differ, but the model ties them");
    }
  }
  for (const entry* own : absent) {
    if (!options.skip_missing && (own->data == nullptr || !loaded.contains(&holding(own->data))))
      file.refuse("there is no array " + io::in_quotes(in_file(own->name)) +
                  "; pass {.skip_missing = true} to keep its value");
  }
  for (const std::string& name : file.arrays().names()) {
    if (!options.skip_extra && !used.contains(name))
      file.refuse("array " + io::in_quotes(name) +
                  " has no place in this state; pass {.skip_extra = true} to load only the others");
  }
  file_metadata metadata = file.metadata();
  for (const auto& [own, values] : loaded) will_write(own->watcher);
  for (const auto& [own, values] : loaded) own->upload(own->data, values.data(), bytes_in(*own, own->type));
  return metadata;
}

}  // namespace etl_like::detail
