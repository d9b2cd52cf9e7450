// Composes the index maps on each way from a reader to memory.
#include "source.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

class tracer {
 public:
  tracer(const program& segment, const stage& reader) : segment_(segment), reader_(reader) {}

  // `map` gives the indices of `own` that the reader takes.
  source of_stage(const stage& own, const index_map& map) const {
    source found = own.joins() ? of_join(own, map) : own.takes() ? of_take(own, map) : of_map(own, map);
    found.own = &own;
    found.bytes = own.type->result_bytes;
    found.moving |= axes_of(found.at);
    for (const source& part : found.parts) found.moving |= part.moving;
    return found;
  }

 private:
  axis_set axes_of(const access& a) const {
    axis_set set = 0;
    for (int axis = 0; axis < reader_.rank; ++axis) set |= a.strides[axis] == 0 ? 0 : 1U << axis;
    return set;
  }

  access composed(const access& a, const stage& own, const index_map& map) const {
    access result{a.origin, a.producer, a.bytes, {}};
    for (int inner = 0; inner < own.rank; ++inner) {
      result.origin += a.strides[inner] * map[inner].origin;
      for (int axis = 0; axis < reader_.rank; ++axis)
        result.strides[axis] += a.strides[inner] * map[inner].strides[axis];
    }
    return result;
  }

  source of_operand(const stage& own, int k, const index_map& map) const {
    const access& operand = segment_.unstored().operands(own)[k];
    if (!operand.is_unstored()) {
      const access at = composed(operand, own, map);
      return {.at = at, .bytes = at.bytes, .moving = axes_of(at), .parts = {}};
    }
    const stage& producer = segment_.unstored(operand);
    index_map inner = indices_read(producer, operand, segment_.unstored().extents_read(own, k)).value();
    for (int axis = 0; axis < producer.rank; ++axis) inner[axis] = composed(inner[axis], own, map);
    return of_stage(producer, inner);
  }

  source of_join(const stage& own, index_map map) const {
    const int along = own.external().join_axis;
    source join{.kind = source::is::join, .at = map[along], .parts = {}};
    join.parts.reserve(static_cast<std::size_t>(own.operand_count));
    index_t end = 0;
    for (int k = 0; k < own.operand_count; ++k) {
      const index_t length = segment_.unstored().extents_read(own, k)[along];
      if (length == 0) continue;
      join.parts.emplace_back(of_operand(own, k, map)).end = end += length;
      map[along].origin -= length;
    }
    return join;
  }

  source of_take(const stage& own, const index_map& map) const {
    const int along = own.external().take_axis;
    access table = segment_.unstored().operands(own)[0];
    const index_t step = std::exchange(table.strides[along], 0);
    return {.kind = source::is::take,
            .at = composed(table, own, map),
            .parts = {of_operand(own, 1, map)},
            .step = step,
            .extent = segment_.unstored().extents_read(own, 0)[along]};
  }

  source of_map(const stage& own, const index_map& map) const {
    source computed{.kind = source::is::map, .parts = {}, .payload = segment_.unstored().payload(own)};
    for (int k = 0; k < own.operand_count; ++k) computed.parts.push_back(of_operand(own, k, map));
    return computed;
  }

  const program& segment_;
  const stage& reader_;
};

}  // namespace

index_t source::scratch_bytes() const {
  index_t inner = 0;
  for (const source& part : parts)
    inner = kind == is::join ? std::max(inner, part.scratch_bytes()) : inner + part.scratch_bytes();
  return inner + (kind == is::plain || kind == is::join || moving == 0 ? 0 : bytes);
}

source trace(const program& segment, const stage& reader, const access& operand) {
  const stage& producer = segment.unstored(operand);
  return tracer(segment, reader).of_stage(producer, indices_read(producer, operand, extents_of(reader)).value());
}

}  // namespace etl_like::detail::cpu
