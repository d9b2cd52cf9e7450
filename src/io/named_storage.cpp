// Saves and restores arrays by name.
#include "etl_like/io/named_storage.hpp"

#include <algorithm>

#include "etl_like/core/shape.hpp"
#include "failure.hpp"

namespace etl_like::detail {
namespace {

std::size_t bytes_in(const named_storage::entry& own) {
  return static_cast<std::size_t>(checked_count("state_dict", own.shape)) * size_of(own.type);
}

}  // namespace

void named_storage::add(entry added) {
  if (std::ranges::count(entries_, added.name, &entry::name) > 0)
    throw std::invalid_argument("state_dict: the name " + io::in_quotes(added.name) + " is taken");
  entries_.push_back(std::move(added));
}

const named_storage::entry& named_storage::holding(const void* data) const {
  const auto found = std::ranges::find(entries_, data, &entry::data);
  if (found == entries_.end())
    throw std::invalid_argument("state_dict: a parameter of this optimiser has no name; add the parameters first");
  return *found;
}

void named_storage::require_linked() const {
  for (const entry& own : entries_) {
    if (own.watcher.has_lost_its_tensor())
      throw std::logic_error("state_dict: " + io::in_quotes(own.name) +
                             " was given another shape or other storage; list it again");
  }
}

void named_storage::save(const std::filesystem::path& path, const file_metadata& metadata) const {
  require_linked();
  std::vector<save_source> sources;
  for (const entry& own : entries_) {
    const auto fetch = [&own]() -> std::shared_ptr<const void> {
      const buffer copy = host::allocate(bytes_in(own));
      own.download(copy.data(), own.data, bytes_in(own));
      return {copy.data(), [copy](const void*) {}};
    };
    sources.push_back({own.name, own.type, own.shape, fetch});
  }
  write_safetensors(path, sources, metadata);
}

// Everything is read before anything is written.
file_metadata named_storage::load(const std::filesystem::path& path) const {
  require_linked();
  const auto file = open_safetensors(path);
  std::vector<buffer> loaded;
  for (const entry& own : entries_) {
    if (const auto saved = file->info(own.name).shape; saved != own.shape) {
      throw io_error(path.string() + ": array " + io::in_quotes(own.name) + " has the shape " + shape_text(saved) +
                     ", but the model needs " + shape_text(own.shape));
    }
    loaded.push_back(host::allocate(bytes_in(own)));
    file->load(own.name, {own.type, own.shape.size(), false, [&](extents_ref) { return loaded.back().data(); }});
  }
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    entries_[i].watcher.will_write();
    entries_[i].upload(entries_[i].data, loaded[i].data(), bytes_in(entries_[i]));
  }
  return file->metadata();
}

}  // namespace etl_like::detail
