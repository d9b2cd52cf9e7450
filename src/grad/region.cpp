// Parts of dense arrays, as operands and outputs of programs.
#include "region.hpp"

#include <numeric>

#include "etl_like/core/layout.hpp"
#include "etl_like/plan/overlap.hpp"
#include "zero_payload.hpp"

namespace etl_like::detail {
namespace {

void* first_element(const region& part, const buffer& storage, int element_bytes) {
  return to_pointer(as_address(storage.data()) + part.offset * element_bytes);
}

void finish(program& p, const storage_kind& kind) {
  kind.compile_linear(p);
  run(p);
}

}  // namespace

region region::whole(extents_ref shape) {
  region all{0, {shape.begin(), shape.end()}, std::vector<index_t>(shape.size())};
  set_dense_strides(shape, all.strides);
  return all;
}

region region::reindexed(const untyped_reindexing& view) const {
  region part{std::inner_product(view.start.begin(), view.start.end(), strides.begin(), offset),
              {view.shape.begin(), view.shape.end()},
              {}};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis)
    part.strides.push_back(view.source[axis] < 0 ? 0 : view.step[axis] * strides[view.source[axis]]);
  return part;
}

std::optional<region> region::reshaped(extents_ref extents) const {
  region same = whole(extents);
  same.offset = offset;
  return restride(shape, strides, extents, same.strides) ? std::optional(std::move(same)) : std::nullopt;
}

bool region::may_overlap(const region& other) const {
  const auto as_access = [](const region& part) {
    access own{part.offset, access::memory, 1, {}};
    std::ranges::copy(part.strides, own.strides.begin());
    return own;
  };
  return detail::may_overlap(as_access(*this), shape, as_access(other), other.shape);
}

void region::push(program& p, const buffer& storage, int element_bytes) const {
  p.push_memory(first_element(*this, storage, element_bytes), element_bytes, shape, strides);
}

void region::store(program& p, const buffer& storage, int element_bytes) const {
  p.close_output(p.get_tiler().copy_type(element_bytes), nullptr, first_element(*this, storage, element_bytes), shape,
                 strides);
}

void region::add_and_store(program& p, const storage_kind& kind, const buffer& storage) const {
  push(p, storage, kind.element_bytes());
  p.close_map(p.pending() - 2, kind.linear.add, zero_payload, shape);
  store(p, storage, kind.element_bytes());
}

void copy_elements(const storage_kind& kind, place to, place from) {
  program p(kind.backend);
  from.part.push(p, from.storage, kind.element_bytes());
  to.part.store(p, to.storage, kind.element_bytes());
  finish(p, kind);
}

void add_elements(const storage_kind& kind, place to, place from) {
  program p(kind.backend);
  from.part.push(p, from.storage, kind.element_bytes());
  to.part.add_and_store(p, kind, to.storage);
  finish(p, kind);
}

void clear_elements(const storage_kind& kind, place to) {
  program p(kind.backend);
  push_zero(p, kind.linear);
  to.part.store(p, to.storage, kind.element_bytes());
  finish(p, kind);
}

}  // namespace etl_like::detail
