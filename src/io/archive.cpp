// Finding an array by name, which .npz and safetensors files have in common.
#include <algorithm>

#include "array.hpp"
#include "failure.hpp"

namespace etl_like::detail {

array_info archive::info(std::string_view name) const {
  return io::about_file(path_, [&] {
    const std::size_t position = position_of(name);
    array_info result = io::about_array(name, [&] { return info_at(position); });
    result.name = name;
    return result;
  });
}

std::vector<array_info> archive::list() const {
  std::vector<array_info> arrays;
  for (const std::string& name : names_) {
    try {
      arrays.push_back(info(name));
    } catch (const io_error&) {
      io::about_file(path_, [&] { require_unchanged(position_of(name)); });
      arrays.push_back({name, std::nullopt, "unreadable", {}});
    }
  }
  return arrays;
}

void archive::load(std::string_view name, const load_target& target) const {
  io::about_file(path_, [&] {
    const std::size_t position = position_of(name);
    io::about_array(name, [&] { load_at(position, target); });
  });
}

mapped_array archive::map(std::string_view name, dtype type, std::size_t rank) const {
  return io::about_file(path_, [&] {
    const std::size_t position = position_of(name);
    return io::about_array(name, [&] {
      mapped_array copy;
      const load_target target{type, rank, true, [&](extents_ref shape) {
                                 const buffer storage = host::allocate(io::byte_count(shape, type));
                                 copy = {storage.data(), {shape.begin(), shape.end()}, storage};
                                 return storage.data();
                               }};
      const array_info stored = info_at(position);
      io::check_loadable(stored, target);
      if (stored.type != type) {
        throw io::failure("holds " +
                          (stored.stored_type.starts_with('Q') ? stored.stored_type + ", which loads as " : "") +
                          name_of(*stored.type) + ", so it cannot be mapped as " + name_of(type) +
                          "; map it as that and cast it, or load it");
      }
      if (std::optional<mapped_array> mapped = map_at(position)) return *std::move(mapped);
      load_at(position, target);
      return copy;
    });
  });
}

std::size_t archive::add_name(const std::string& name) {
  const auto [entry, is_new] = positions_.emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

std::size_t archive::position_of(std::string_view name) const {
  if (const auto entry = positions_.find(name); entry != positions_.end()) return entry->second;
  const std::size_t shown = std::min<std::size_t>(names_.size(), 8);
  std::string others = names_.empty() ? "none" : "";
  for (std::size_t i = 0; i < shown; ++i) others += (i > 0 ? ", " : "") + io::in_quotes(names_[i]);
  if (shown < names_.size()) others += " and " + std::to_string(names_.size() - shown) + " more";
  throw io::failure("no array is named " + io::in_quotes(name) + "; the file holds " + others);
}

}  // namespace etl_like::detail
