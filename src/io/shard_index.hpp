// Finding a model's weights in its folder, and reading the index that says which shard holds each array.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace etl_like::detail::io {

// The names of the arrays in each shard, by the shard's path from the index's folder.
using shard_index = std::map<std::string, std::set<std::string>>;

// The folder's model.safetensors, or else its index.
std::filesystem::path weights_in(const std::filesystem::path& folder);

bool names_an_index(const std::filesystem::path& path);

// Throws if the index is damaged, or if a shard's path leads out of its folder.
shard_index read_shard_index(const std::filesystem::path& path);

}  // namespace etl_like::detail::io
