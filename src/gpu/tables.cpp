// Writes the argument of a launch, in the form that its kernel reads.
#include <algorithm>
#include <bit>
#include <cstring>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

// A track with a stride for each of its step's axes, the two spare ones included.
struct walk {
  index_t origin = 0, shared_bytes = 0;
  int element_bytes = 0;  // 0 unless it is an address
  std::array<index_t, max_rank + 2> strides{};

  index_t stride(const loop& l) const { return strides[l.axis] * l.step; }

  static walk to_end_of(const loop& l) {
    walk result{.origin = l.extent};
    result.strides[l.axis] = -1;
    return result;
  }

  track in(const loop_nest& nest, int columns) const {
    const index_t pack_bytes = index_t{element_bytes} * columns;
    const auto aligned = [&](const loop& l) { return l.tiles == 1 || stride(l) % pack_bytes == 0; };
    const bool is_wide = element_bytes != 0 && shared_bytes == 0 &&
                         (columns == 1 || stride(nest.columns) == element_bytes) && origin % pack_bytes == 0 &&
                         aligned(nest.packs) && std::ranges::all_of(nest.kept, aligned) &&
                         std::ranges::all_of(nest.reduced, aligned);
    return {origin, stride(nest.columns), stride(nest.packs), static_cast<std::int32_t>(shared_bytes), is_wide};
  }
};

int kind_of(const step& s) {
  return s.copies ? std::countr_zero(static_cast<unsigned>(s.result.bytes)) : s.source->entry;
}

class table_writer {
 public:
  table_writer(table& out, std::span<const step> steps, index_t scratch_address)
      : table_(out), steps_(steps), scratch_address_(scratch_address) {
    table_.used = 0;
  }

  void write_step(const step& s, const loop_nest& nest) {
    std::vector<walk> walks;
    walks.reserve(s.operands.size() + extra_tracks);
    for (const access& a : s.operands) walks.push_back(walk_of(a, a.origin, producer_of(a, steps_)));
    walks.insert(walks.end(), {walk_of(s.result, 0, &s), walk::to_end_of(nest.columns), walk::to_end_of(nest.packs)});

    const int start = table_.used;
    step_header header = nest.header;
    write(header);
    for (const walk& w : walks) write(w.in(nest, s.facts.tile.columns));
    for (const auto* loops : {&nest.kept, &nest.reduced}) {
      for (const loop& l : *loops) {
        write(divider::by(l.tiles));
        for (const walk& w : walks) write(w.stride(l));
      }
    }
    header.payload = write_payload(s) - start;
    header.partials += scratch_address_;
    close_step(start, s, header);
  }

  void write_row_step(const step& s, const row_work& work, const step_header& header) {
    const int start = table_.used;
    row_step own = work.header;
    own.result.origin = walk_of(s.result, 0, &s).origin - index_t{column_bias} * own.result.column_stride;
    own.partials = scratch_address_ + header.partials;
    write(own);
    for (std::size_t k = 0; k < work.operands.size(); ++k) {
      const access& a = s.operands[k];
      row_access placed = work.operands[k];
      placed.origin = walk_of(a, a.origin, producer_of(a, steps_)).origin - index_t{column_bias} * placed.column_stride;
      write(placed);
    }
    for (const memo m : work.memos) write(m);
    write_payload(s);
    close_step(start, s, own);
  }

  template <class T>
  void write(const T& value) {
    write(&value, sizeof value);
  }

 private:
  // `holder` is the step whose result `a` lies in, if there is one.
  walk walk_of(const access& a, index_t offset, const step* holder) const {
    walk result{.origin = offset, .element_bytes = a.producer >= access::memory ? a.bytes : 0};
    std::ranges::copy(a.strides, result.strides.begin());
    if (holder != nullptr) {
      result.origin += holder->result.origin + (holder->where == home::scratch ? scratch_address_ : 0);
      result.shared_bytes = holder->shared_bytes;
    }
    return result;
  }

  void write(const void* data, std::size_t bytes) {
    if (static_cast<std::size_t>(table_.used) + bytes > sizeof table_.bytes) {
      throw gpu::error(
          "launch: this formula has too many operands or captures for one kernel; store a part of it with eval");
    }
    std::memcpy(table_.bytes + table_.used, data, bytes);
    table_.used += static_cast<int>(bytes);
  }

  int align() { return table_.used = static_cast<int>(round_up(table_.used, table::alignment)); }

  // Returns where it starts.
  int write_payload(const step& s) {
    const int start = align();
    if (s.payload_bytes > 0) write(s.payload, static_cast<std::size_t>(s.payload_bytes));
    return start;
  }

  template <class Header>
  void close_step(int start, const step& s, Header header) {
    header.bytes = align() - start;
    header.kind = kind_of(s);
    std::memcpy(table_.bytes + start, &header, sizeof header);
  }

  table& table_;
  std::span<const step> steps_;
  index_t scratch_address_;
};

}  // namespace

std::size_t step::table_bytes() const {
  const std::size_t tracks = operands.size() + extra_tracks;
  const std::size_t loops = axes_by_speed(*this).size();
  return sizeof(step_header) + tracks * sizeof(track) + loops * (sizeof(divider) + tracks * sizeof(index_t)) +
         table::alignment / 2 + static_cast<std::size_t>(round_up(payload_bytes, table::alignment));
}

void write_table(table& out, const launch_plan& launch, std::span<const step> steps, index_t scratch_address) {
  table_writer writer(out, steps, scratch_address);
  if (launch.rows) writer.write(launch.rows->grid);
  for (std::size_t k = 0; k < launch.steps.size(); ++k) {
    if (launch.rows) {
      writer.write_row_step(launch.steps[k], launch.rows->work[k], launch.nests[k].header);
    } else {
      writer.write_step(launch.steps[k], launch.nests[k]);
    }
  }
}

}  // namespace etl_like::detail::device
