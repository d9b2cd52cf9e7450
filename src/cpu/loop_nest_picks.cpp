// Lays a map's lanes over steps, reversals and short rows, so that it reads and writes them in place.
#include <algorithm>

#include "loop_nest.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t word_bytes = 4, register_span = word_bytes * pick::most_words;

alignas(cache_line) constexpr std::byte for_unused_operands[register_span]{};

// An operand's row, as runs of a few elements.
struct runs {
  std::array<index_t, pick::most_words> offsets;  // of the elements of one
  index_t width, step, bytes;

  index_t low() const { return *std::min_element(offsets.begin(), offsets.begin() + width); }
  index_t span() const { return *std::max_element(offsets.begin(), offsets.begin() + width) + bytes - low(); }

  // How many lie within a register's bytes.
  index_t together(index_t most) const {
    const auto is_odd = [](index_t offset) { return offset % word_bytes != 0; };
    if (span() > register_span || is_odd(step) || std::any_of(offsets.begin(), offsets.begin() + width, is_odd))
      return 0;
    return step == 0 ? most : std::min(most, (register_span - span()) / std::abs(step) + 1);
  }

  // For turns of `count` runs, in a row of `length`.
  pick as_pick(index_t count, index_t length, bool is_result) const {
    const index_t turns = ceil_divide(length, count), last_count = length - (turns - 1) * count;
    pick own{};
    // The spare bytes of a load lie ahead of it, so only a row's last turns could leave the row.
    own.lowest = step < 0 ? low() + span() - register_span : low();
    const index_t room = std::abs(step) * (length - 1) + span() - register_span;
    own.masked_turns = turns - (room < 0 ? 0 : step == 0 ? turns : room / (std::abs(step) * count) + 1);
    const index_t used = count * width * bytes / word_bytes;
    for (index_t lane = 0; lane < used; ++lane) {
      const index_t element = lane * word_bytes / bytes, run = element / width;
      const index_t place =
          (run * step + offsets[element % width] + lane * word_bytes % bytes - own.lowest) / word_bytes;
      own.places[is_result ? place : lane] = static_cast<std::uint8_t>(is_result ? lane : place);
      own.words[0] |= 1U << place;
      if (run < last_count) own.words[1] |= 1U << place;
    }
    // Spare lanes repeat others, since halves of two numbers could make one that is slow to compute with.
    for (index_t lane = used; lane < pick::most_words && !is_result; ++lane) own.places[lane] = own.places[lane - used];
    return own;
  }
};

}  // namespace

// Than copying what is not adjacent, which fills the lanes. The costs are cycles.
bool loop_nest::is_quicker_picked(double elements_a_turn) const {
  constexpr double of_a_load = 1, of_a_permutation = 0.9, of_an_operation = 0.6, of_a_store = 1.5;
  constexpr double of_a_move = 1, of_a_shuffled_byte = 0.07, of_a_row = 30;
  const int loads = operands.size() - 1;
  const double turn = of_a_load * loads + of_an_operation * (kernels_->cost - loads) + of_a_store;
  const bool is_short = extents[0] <= tiny_row && rank > 1;
  double copying = turn / kernels_->lanes;
  for (const operand& o : operands) {
    if (is_adjacent(o) && (!is_short || continues(o, 0, 1))) continue;
    copying += &o == &result() ? of_a_move : of_a_shuffled_byte * o.bytes;
    copying += of_a_row / static_cast<double>(extents[0] * (is_short ? extents[1] : 1));
  }
  return (turn + of_a_permutation * operands.size()) / elements_a_turn < copying;
}

bool loop_nest::try_picks(std::span<const column_offsets> uneven) {
  if (kernels_->map_picked == nullptr) return false;
  // A run is the whole axis `across`, or one element if that is -1.
  struct choice {
    int across, along;
    index_t count = 0;
    double elements = 0;  // in a turn, on average
  };
  const auto runs_of = [&](int i, const choice& way) {
    runs own{{}, way.across < 0 ? 1 : extents[way.across], operands[i].strides[way.along], operands[i].bytes};
    for (index_t k = 1; k < own.width; ++k)
      own.offsets[k] = uneven.empty() ? k * operands[i].strides[way.across] : uneven[i][k];
    return own;
  };
  choice best{};
  for (choice way : {choice{-1, 0}, choice{0, 1}, choice{-1, 1}}) {
    if (way.along >= rank || (way.across < 0 && !uneven.empty())) continue;
    const index_t width = way.across < 0 ? 1 : extents[way.across], length = extents[way.along];
    way.count = std::min(length, kernels_->lanes / width);
    for (int i = 0; i < operands.size() && way.count > 0; ++i) way.count = runs_of(i, way).together(way.count);
    if (way.count > 0)
      way.elements = static_cast<double>(width * length) / static_cast<double>(ceil_divide(length, way.count));
    if (way.elements > best.elements) best = way;
  }
  if (best.elements <= 1 || (uneven.empty() && !is_quicker_picked(best.elements))) return false;

  for (int i = 0; i < operands.size(); ++i) {
    // A tree that can be picked has no counter, so this is an operand that is switched off.
    picks_.push_back(operands[i].is_counter
                         ? pick{{}, {}, as_address(for_unused_operands), 0}
                         : runs_of(i, best).as_pick(best.count, extents[best.along], i + 1 == operands.size()));
    operands[i].strides[best.along] *= best.count;
  }
  if (best.across >= 0) extents[best.across] = 1;
  extents[best.along] = ceil_divide(extents[best.along], best.count);
  move_axis(best.along, columns);
  merge_axes(1);
  if (rank == 1) insert_unit_axis(1);
  insert_unit_axis(chained);
  kernel_ = kernels_->map_picked;
  narrow_ = best.along > 0;
  drop_gathers();
  return true;
}

bool loop_nest::arrange_uneven(const kernel_table& kernels, std::span<const column_offsets> offsets) {
  kernels_ = &kernels;
  merge_axes(1);
  return try_picks(offsets);
}

}  // namespace etl_like::detail::cpu
