// One thread's columns of a row: which they are, and how they move between memory, its slots and its registers.
#pragma once

#include "etl_like/gpu/row_table.hpp"
#include "etl_like/gpu/tile.hpp"

namespace etl_like::detail::device {

// A thread's part in a launch. A group past the last row has no positions, but still takes part in merges.
struct row_share {
  unsigned char* slots;
  int row, segment;
  int biased_column;  // of position 0
  int low, high;      // the positions of its segment that hold columns
  int first, pack_step, packs;
  bool exists, writes;

  template <int Columns, bool Remembers>
  ETL_LIKE_DEVICE static row_share of(const row_grid& grid) {
    row_share own;
    own.slots = Remembers ? static_cast<unsigned char*>(pinned(shared_memory())) : nullptr;
    own.row = static_cast<int>((block_index() * tuning::threads + thread_index()) >> grid.group_log2);
    own.segment = 0;
    if (grid.segments > 1) {
      own.row = grid.rows == 1 ? 0 : static_cast<int>(block_index() / grid.segments);
      own.segment = static_cast<int>(block_index()) - own.row * grid.segments;
    }
    own.exists = own.row < grid.rows;
    own.row = own.exists ? own.row : 0;
    const int shift = (grid.first_shift + (own.row & (Columns - 1)) * grid.shift_step) & (Columns - 1);
    const int start = own.segment * grid.length - shift, left = grid.columns - start;
    own.biased_column = start + column_bias;
    own.low = -start;
    own.high = !own.exists ? 0 : left < grid.length ? left : grid.length;
    own.pack_step = Columns << grid.group_log2;
    own.packs = grid.packs;
    own.first = thread_index() * Columns & (own.pack_step - 1);
    own.writes = own.exists && own.first == 0;
    return own;
  }

  // This thread's `index`th value in a slot. Neighbouring threads' values are neighbours, so no two meet in one bank.
  template <class T>
  ETL_LIKE_DEVICE T& in_slot(int slot, int index = 0) const {
    return reinterpret_cast<T*>(slots + slot)[index * tuning::threads + thread_index()];
  }

  ETL_LIKE_DEVICE index_t row_address(const row_access& a) const { return a.origin + offset(row, a.row_stride); }

  ETL_LIKE_DEVICE static index_t offset(int index, std::uint32_t stride) {
    return static_cast<index_t>(std::uint64_t{static_cast<std::uint32_t>(index)} * stride);
  }

  template <class T>
  ETL_LIKE_DEVICE stored_t<T> read_one(const row_access& a) const {
    return a.kind == source::held_one ? in_slot<stored_t<T>>(a.slot) : at_address<const stored_t<T>>(row_address(a));
  }

  template <class T>
  ETL_LIKE_DEVICE void write_one(const row_access& a, const T& value) const {
    if (a.keep_slot != no_slot) in_slot<T>(a.keep_slot) = value;
    if (a.kind == source::one && writes) at_address<T>(row_address(a)) = value;
  }
};

// The place of a step that has one value for each row.
struct row_value {
  static constexpr int size = 1;
  static constexpr bool remembers = false;

  const row_share& share;
  const row_access* operands;

  ETL_LIKE_DEVICE bool has(int) const { return share.exists; }

  template <class T>
  ETL_LIKE_DEVICE stored_t<T> fetch(int operand) const {
    return share.read_one<T>(operands[operand]);
  }

  template <class T>
  ETL_LIKE_DEVICE values<compute_t<T>, 1> use(int, const stored_t<T>& fetched) const {
    return {{static_cast<compute_t<T>>(fetched)}};
  }
};

// The place of the other steps: the tile that a thread takes on one turn along its row. Only a kernel that Remembers
// has slots.
template <int Columns, int Packs, bool Remembers>
class row_tile {
 public:
  static constexpr int columns = Columns, size = Columns * Packs;
  static constexpr bool remembers = Remembers;

  template <class T>
  using words = packed_tile<T, Columns, Packs>;

  // Calls visit(tile) for each of this thread's tiles. All threads take as many turns, so that the compiler can see
  // that they all branch alike on the table.
  template <class Visit>
  ETL_LIKE_DEVICE static void each(const row_share& share, const row_access* operands, const memo* memos, Visit visit) {
    int pack = 0;
    ETL_LIKE_NO_UNROLL
    do {
      // Or it would keep a running address in registers for each element that a ragged tile may load.
      visit(row_tile(share, operands, memos, pack, opaque(share.biased_column + share.first + pack * share.pack_step)));
    } while ((pack += Packs) < share.packs);
  }

  ETL_LIKE_DEVICE bool is_empty() const { return mask_ == 0; }
  ETL_LIKE_DEVICE bool is_whole() const { return is_whole_; }
  ETL_LIKE_DEVICE bool has(int element) const { return ((mask_ >> element) & 1U) != 0; }

  ETL_LIKE_DEVICE bool is_one(int operand) const { return operands_[operand].kind >= source::one; }

  template <class T>
  ETL_LIKE_DEVICE compute_t<T> one(int operand) const {
    return share_.read_one<T>(operands_[operand]);
  }

  template <class T, bool MayBeOne = true>
  ETL_LIKE_DEVICE words<T> fetch(int operand) const {
    const row_access& a = operands_[operand];
    words<T> out;
    if (Remembers && a.kind == source::held) {
      out = recall<T>(a.slot);
    } else if (a.kind == source::packs && is_whole()) {
      ETL_LIKE_UNROLL
      for (int pack = 0; pack < Packs; ++pack) out.packs[pack] = load_global<typename words<T>::pack>(address(a, pack));
    } else if (MayBeOne && is_one(operand)) {
      out = words<T>::filled(share_.read_one<T>(a));
    } else {
      out = load_in_parts<T>(a);
    }
    return out;
  }

  template <class T>
  ETL_LIKE_DEVICE values<compute_t<T>, size> use([[maybe_unused]] int operand, const words<T>& fetched) const {
    if constexpr (Remembers) keep<T>(operands_[operand].keep_slot, fetched);
    return fetched.unpacked();
  }

  // The values of a site, which `compute` gives unless an earlier step kept them.
  template <class T, class Compute>
  ETL_LIKE_DEVICE values<T, size> remember(int site, Compute compute) const {
    const memo slot = memos_[site];
    if (slot < 0) return recall<T>(-slot).unpacked();
    const values<T, size> out = compute();
    keep<T>(slot, words<T>::packed(out));
    return out;
  }

  template <class T>
  ETL_LIKE_DEVICE void store(const row_access& a, const values<compute_t<T>, size>& computed) const {
    const words<T> in = words<T>::packed(computed);
    if (a.kind == source::packs && is_whole()) {
      ETL_LIKE_UNROLL
      for (int pack = 0; pack < Packs; ++pack) store_global(address(a, pack), in.packs[pack]);
      return;
    }
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack) {
      if (is_wide(a, pack)) {
        store_global(address(a, pack), in.packs[pack]);
      } else {
        const auto elements = bit_cast<typename words<T>::elements>(in.packs[pack]);
        each_element(a, pack, [&](int i, index_t at) { at_address<stored_t<T>>(at) = elements.at[i]; });
      }
    }
  }

 private:
  static constexpr std::uint32_t all = ~0U >> (32 - size), one_pack = ~0U >> (32 - Columns);

  ETL_LIKE_DEVICE row_tile(const row_share& share, const row_access* operands, const memo* memos, int first_pack,
                           int at)
      : share_(share), operands_(operands), memos_(memos), first_pack_(first_pack), at_(at) {
    // A group's tiles are whole together, or a warp would take both ways through every load and fold.
    const int start = first_pack * share.pack_step;
    is_whole_ = start >= share.low && start <= share.high - Packs * share.pack_step;
    if (is_whole_) return;
    mask_ = 0;
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack)
      mask_ |= columns_below(share.high - pack * share.pack_step) << pack * Columns;
    mask_ &= ~columns_below(share.low);
  }

  // The mask of the first pack's columns that lie before a position.
  ETL_LIKE_DEVICE std::uint32_t columns_below(int end) const {
    const int count = end + share_.biased_column - at_;
    return (1U << (count < 0 ? 0 : count > Columns ? Columns : count)) - 1;
  }

  ETL_LIKE_DEVICE index_t address(const row_access& a, int pack) const {
    return share_.row_address(a) + row_share::offset(at_ + pack * share_.pack_step, a.column_stride);
  }

  ETL_LIKE_DEVICE bool is_wide(const row_access& a, int pack) const {
    return a.kind == source::packs && (~mask_ >> pack * Columns & one_pack) == 0;
  }

  // Calls visit(column, address) for the elements of a pack that exist.
  template <class Visit>
  ETL_LIKE_DEVICE void each_element(const row_access& a, int pack, Visit visit) const {
    index_t at = address(a, pack);
    ETL_LIKE_UNROLL
    for (int i = 0; i < Columns; ++i, at += a.column_stride) {
      if (has(pack * Columns + i)) visit(i, at);
    }
  }

  template <class T>
  ETL_LIKE_DEVICE words<T> load_in_parts(const row_access& a) const {
    using pack_type = typename words<T>::pack;
    words<T> out;
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack) {
      if (is_wide(a, pack)) {
        out.packs[pack] = load_global<pack_type>(address(a, pack));
      } else {
        typename words<T>::elements elements = {};
        each_element(a, pack, [&](int i, index_t at) { elements.at[i] = at_address<const stored_t<T>>(at); });
        out.packs[pack] = bit_cast<pack_type>(elements);
      }
    }
    return out;
  }

  template <class T>
  ETL_LIKE_DEVICE words<T> recall(int slot) const {
    words<T> out;
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack)
      out.packs[pack] = share_.in_slot<typename words<T>::pack>(slot, first_pack_ + pack);
    return out;
  }

  template <class T>
  ETL_LIKE_DEVICE void keep(int slot, const words<T>& in) const {
    if (slot == no_slot) [[likely]]
      return;
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack)
      share_.in_slot<typename words<T>::pack>(slot, first_pack_ + pack) = in.packs[pack];
  }

  const row_share& share_;
  const row_access* operands_;
  const memo* memos_;
  int first_pack_;
  int at_;  // the biased column of its first element
  bool is_whole_;
  std::uint32_t mask_ = all;
};

}  // namespace etl_like::detail::device
