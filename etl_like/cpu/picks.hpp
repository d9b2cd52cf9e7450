// Reads and writes elements that are not adjacent, in place: a turn takes those that lie within one register's bytes.
#pragma once

#include "etl_like/cpu/lanes.hpp"
#include "etl_like/simd/permute.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Whether a tree is cheap, and each of its operands and its result fill just one register.
template <class Tree, class T = typename Tree::value_type>
concept can_pick =
    simd::has_masked_words && !complex_number<T> && (sizeof(T) == 4 || sizeof(T) == 8) &&
    facts_of<Tree>.widest == sizeof(T) && facts_of<Tree>.read_sizes == sizeof(T) && !facts_of<Tree>.has_counter &&
    0 <= facts_of<Tree>.costliest && facts_of<Tree>.costliest < cost::heavy;

// Each turn is stored only after the next is computed, since a load would wait for a store to the same bytes, even if
// the mask kept them apart.
template <class Tree>
ETL_LIKE_FLATTEN void map_picked(const cpu::block& b) {
  using T = typename Tree::value_type;
  using words = simd::words_for<T>;
  constexpr int count = Tree::operands;
  const Tree tree = static_cast<const map_stage<Tree>*>(b.payload)->tree;
  const cpu::pick* const picks = b.picks;
  const cursor<count> top(b.operands);
  const cpu::block_operand result = b.result;
  words places[count + 1];
  unrolled<count + 1>([&](int i) { places[i] = simd::words_at(picks[i].places); });
  index_t masked_turns = 1;
  unrolled<count>([&](int i) { masked_turns = std::max(masked_turns, picks[i].masked_turns); });

  words held = 0;
  index_t held_at = result.at;
  std::uint32_t held_words = 0;
  for (index_t row = 0, rows = b.rows, turns = b.columns; row < rows; ++row) {
    index_t at[count], to = result.from(row, 0).at + picks[count].lowest;
    unrolled<count>([&](int i) { at[i] = top.operand[i].from(row, 0).at + picks[i].lowest; });
    for (index_t left = turns; left > 0; --left, to += result.column_step) {
      words loaded[count];
      std::uint32_t written = picks[count].words[0];
      if (__builtin_expect(left > masked_turns, 1)) {
        unrolled<count>(
            [&](int i) { loaded[i] = simd::load_raw<std::int32_t, cpu::pick::most_words>(to_pointer(at[i])); });
      } else {
        unrolled<count>([&](int i) { loaded[i] = simd::load_words<T>(to_pointer(at[i]), picks[i].words[left == 1]); });
        written = picks[count].words[left == 1];
      }
      unrolled<count>([&](int i) {
        loaded[i] = simd::permuted(loaded[i], places[i]);
        at[i] += top.operand[i].column_step;
      });
      const auto value = on_lanes<simd::vector_bytes / sizeof(T), words>::for_store(tree, loaded, 0);
      simd::store_words(to_pointer(std::exchange(held_at, to)), held, std::exchange(held_words, written));
      held = simd::permuted(simd::as_words(value), places[count]);
    }
  }
  simd::store_words(to_pointer(held_at), held, held_words);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
