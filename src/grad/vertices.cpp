// Finds a node's vertex by its type and fields.
#include "etl_like/grad/vertices.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

namespace etl_like::detail {

struct vertex_table::index : std::unordered_map<std::string, vertex> {};

vertex_table::vertex_table() : index_(std::make_unique<index>()) {}
vertex_table::~vertex_table() = default;

vertex& vertex_table::find(const void* type, const constant_bytes& fields, const void* node) {
  std::string key(reinterpret_cast<const char*>(fields.data()), static_cast<std::size_t>(fields.size()));
  key.append(reinterpret_cast<const char*>(&type), sizeof type);
  return index_->try_emplace(std::move(key), vertex{type, node, {}, {}, {}}).first->second;
}

void vertex_table::add_term(vertex& target, term added) {
  if (target.terms.data() == nullptr) {
    target.terms = boxed(std::vector<term>{});
    reached_.push_back(&target);
  }
  unboxed<std::vector<term>>(target.terms).push_back(std::move(added));
}

std::vector<const vertex*> vertex_table::reached(const void* type) const {
  std::vector<const vertex*> found;
  std::ranges::copy_if(reached_, std::back_inserter(found), [&](const vertex* own) { return own->type == type; });
  return found;
}

}  // namespace etl_like::detail
