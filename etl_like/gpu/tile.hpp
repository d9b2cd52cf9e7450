// One thread's share of a step: where its tile lies, which of its elements exist, and how they are loaded and stored.
#pragma once

#include "etl_like/gpu/table.hpp"
#include "etl_like/gpu/vec.hpp"
#include "etl_like/gpu/vendor.hpp"
#include "etl_like/simd/element.hpp"

namespace etl_like::detail::device {

// An element as it lies in memory, in a type that device code can use.
template <class T>
using stored_t = std::conditional_t<complex_number<T>, compute_t<T>, T>;

template <class T>
ETL_LIKE_DEVICE T* pointer_at(index_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
ETL_LIKE_DEVICE T& at_address(index_t address) {
  return *pointer_at<T>(address);
}

// Compilers move a pack in one instruction only if it is typed as whole words.
template <std::size_t Bytes>
using words_t = std::conditional_t<(Bytes > 4), gpu::vec<std::uint32_t, (Bytes + 3) / 4>, unsigned_t<Bytes>>;

// The value of each track at a tile's first element.
template <int Operands>
struct position {
  static constexpr int count = Operands + extra_tracks;
  struct axis {
    divider tiles;
    index_t strides[count];
  };

  index_t at[count];

  ETL_LIKE_DEVICE static const track* tracks(const step_header& step) {
    return reinterpret_cast<const track*>(&step + 1);
  }
  ETL_LIKE_DEVICE static const axis* axes(const step_header& step) {
    return reinterpret_cast<const axis*>(tracks(step) + count);
  }

  ETL_LIKE_DEVICE static position of_kept(const step_header& step, index_t tile) {
    position result;
    ETL_LIKE_UNROLL
    for (int i = 0; i < count; ++i) {
      const track& t = tracks(step)[i];
      result.at[i] = t.origin;
      if (i <= Operands + result_track && t.shared_bytes != 0) {
        result.at[i] += reinterpret_cast<index_t>(shared_memory()) - index_t{t.shared_bytes} * block_index();
      }
    }
    return result.moved(axes(step), step.kept_rank, tile);
  }

  ETL_LIKE_DEVICE position with_reduced(const step_header& step, index_t tile) const {
    return moved(axes(step) + step.kept_rank, step.reduced_rank, tile);
  }

 private:
  ETL_LIKE_DEVICE position moved(const axis* along, int rank, index_t tile) const {
    position result = *this;
    auto rest = static_cast<std::uint64_t>(tile);
    ETL_LIKE_NO_UNROLL
    for (int a = 0; a < rank; ++a) {
      std::uint64_t index = rest;
      if (a + 1 < rank) {
        rest = along[a].tiles.quotient(index);
        index -= rest * along[a].tiles.divisor;
      }
      ETL_LIKE_UNROLL
      for (int i = 0; i < count; ++i) result.at[i] += static_cast<index_t>(index) * along[a].strides[i];
    }
    return result;
  }
};

template <class T, int Size>
struct values {
  T at[Size];
};

// A tile's elements as they lie in memory. They stay whole words until they are used, so that nothing waits for a load.
template <class T, int Columns, int Packs>
struct packed_tile {
  using elements = values<stored_t<T>, Columns>;
  using pack = words_t<sizeof(elements)>;

  pack packs[Packs];

  ETL_LIKE_DEVICE static pack repeated(const stored_t<T>& value) {
    elements all;
    ETL_LIKE_UNROLL
    for (int i = 0; i < Columns; ++i) all.at[i] = value;
    return bit_cast<pack>(all);
  }

  ETL_LIKE_DEVICE static packed_tile filled(const stored_t<T>& value) {
    packed_tile out;
    ETL_LIKE_UNROLL
    for (int p = 0; p < Packs; ++p) out.packs[p] = repeated(value);
    return out;
  }

  template <class From>
  ETL_LIKE_DEVICE static packed_tile packed(const values<From, Columns * Packs>& in) {
    packed_tile out;
    ETL_LIKE_UNROLL
    for (int p = 0; p < Packs; ++p) {
      elements own;
      ETL_LIKE_UNROLL
      for (int i = 0; i < Columns; ++i) own.at[i] = in.at[p * Columns + i];
      out.packs[p] = bit_cast<pack>(own);
    }
    return out;
  }

  ETL_LIKE_DEVICE values<compute_t<T>, Columns * Packs> unpacked() const {
    values<compute_t<T>, Columns * Packs> out;
    ETL_LIKE_UNROLL
    for (int p = 0; p < Packs; ++p) {
      const auto own = bit_cast<elements>(packs[p]);
      ETL_LIKE_UNROLL
      for (int i = 0; i < Columns; ++i) out.at[p * Columns + i] = own.at[i];
    }
    return out;
  }
};

// Which of a tile's elements exist. Loads give 0 for the others, and stores skip them.
template <int Columns, int Packs>
class tile {
 public:
  static constexpr int columns = Columns, packs = Packs, size = Columns * Packs;
  static_assert(size <= 32);

  // `ends` and `left` start at the columns_left_track.
  ETL_LIKE_DEVICE tile(const track* ends, const index_t* left) {
    const index_t last_column = (Columns - 1) * ends[0].column_step;
    if (left[0] + (Packs - 1) * ends[0].pack_step + last_column > 0 && left[1] + (Packs - 1) * ends[1].pack_step > 0)
      return;
    mask_ = 0;
    ETL_LIKE_NO_UNROLL
    for (int pack = 0; pack < Packs && left[1] + pack * ends[1].pack_step > 0; ++pack) {
      const index_t room = left[0] + pack * ends[0].pack_step;
      int present = room + last_column > 0 ? Columns : 0;
      ETL_LIKE_NO_UNROLL
      while (present < Columns && room + present * ends[0].column_step > 0) ++present;
      has_whole_packs_ = has_whole_packs_ && present % Columns == 0;
      mask_ |= ((1U << present) - 1) << (pack * Columns);
    }
  }

  ETL_LIKE_DEVICE bool has(int element) const { return ((mask_ >> element) & 1U) != 0; }

  // Calls visit(element, value of the track). Running sums leave the compiler no table of offsets to keep in registers.
  template <class Visit>
  ETL_LIKE_DEVICE static void walk(const track& t, index_t first, Visit visit) {
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack, first += t.pack_step) {
      index_t at = first;
      ETL_LIKE_UNROLL
      for (int column = 0; column < Columns; ++column, at += t.column_step) visit(pack * Columns + column, at);
    }
  }

  template <class Visit>
  ETL_LIKE_DEVICE void walk_present_packs(const track& t, index_t at, Visit visit) const {
    ETL_LIKE_UNROLL
    for (int pack = 0; pack < Packs; ++pack, at += t.pack_step) {
      if (has(pack * Columns)) visit(pack, at);
    }
  }

  // Each branch issues all of its loads before any is used, so their latencies overlap.
  template <class T>
  ETL_LIKE_DEVICE packed_tile<T, Columns, Packs> load(const track& t, index_t address) const {
    using words = packed_tile<T, Columns, Packs>;
    words out = {};
    if (t.is_wide != 0 && has_whole_packs_) {
      walk_present_packs(t, address,
                         [&](int pack, index_t at) { out.packs[pack] = load_global<typename words::pack>(at); });
    } else if (Columns == 1 || t.column_step == 0) {
      stored_t<T> loaded[Packs] = {};
      walk_present_packs(t, address, [&](int pack, index_t at) { loaded[pack] = at_address<const stored_t<T>>(at); });
      ETL_LIKE_UNROLL
      for (int pack = 0; pack < Packs; ++pack) out.packs[pack] = words::repeated(loaded[pack]);
    } else {
      values<stored_t<T>, size> loaded = {};
      walk(t, address, [&](int i, index_t at) {
        if (has(i)) loaded.at[i] = at_address<const stored_t<T>>(at);
      });
      out = words::packed(loaded);
    }
    return out;
  }

  template <class T>
  ETL_LIKE_DEVICE void store(const track& t, index_t address, const values<compute_t<T>, size>& computed) const {
    using pack_type = values<stored_t<T>, Columns>;
    pack_type stored[Packs];
    ETL_LIKE_UNROLL
    for (int i = 0; i < size; ++i) stored[i / Columns].at[i % Columns] = computed.at[i];
    if (t.is_wide != 0 && has_whole_packs_) {
      walk_present_packs(t, address, [&](int pack, index_t at) {
        store_global(at, bit_cast<words_t<sizeof(pack_type)>>(stored[pack]));
      });
    } else {
      walk(t, address, [&](int i, index_t at) {
        if (has(i)) at_address<stored_t<T>>(at) = stored[i / Columns].at[i % Columns];
      });
    }
  }

 private:
  std::uint32_t mask_ = ~0U >> (32 - size);
  bool has_whole_packs_ = true;
};

// A tile as a Place for evaluate.hpp.
template <class Tile>
struct tracked_tile {
  static constexpr int size = Tile::size;
  static constexpr bool remembers = false;

  Tile tile;
  const track* tracks;
  const index_t* at;

  ETL_LIKE_DEVICE bool has(int element) const { return tile.has(element); }

  template <class T>
  ETL_LIKE_DEVICE packed_tile<T, Tile::columns, Tile::packs> fetch(int operand) const {
    return tile.template load<T>(tracks[operand], at[operand]);
  }

  template <class T>
  ETL_LIKE_DEVICE values<compute_t<T>, size> use(int, const packed_tile<T, Tile::columns, Tile::packs>& fetched) const {
    return fetched.unpacked();
  }

  ETL_LIKE_DEVICE values<index_t, size> counted(int operand) const {
    values<index_t, size> out;
    Tile::walk(tracks[operand], at[operand], [&](int i, index_t value) { out.at[i] = value; });
    return out;
  }
};

}  // namespace etl_like::detail::device
