// The stable order of rows of keys: by the vendor's radix sort where its library is there, and else by merging.
#include "api.hpp"
#include "etl_like/array/sort.hpp"
#include "etl_like/gpu/pixels.hpp"

#if defined(__CUDACC__)
#include <cub/device/device_radix_sort.cuh>
#define GPU_RADIX_SORT cub::DeviceRadixSort::SortPairs
#elif defined(__HIPCC__) && __has_include(<rocprim/device/device_radix_sort.hpp>)
#include <rocprim/device/device_radix_sort.hpp>
#define GPU_RADIX_SORT rocprim::radix_sort_pairs
#endif

namespace etl_like::detail::device {
namespace {

struct keyed_places {
  std::uint64_t* keys;
  index_t* places;
};

// Merges each pair of sorted runs. An element's new place is its old one plus its rank in the other run.
struct merge_body {
  keyed_places from, to;
  index_t count, run;

  template <int>
  ETL_LIKE_FN void at(index_t, index_t, index_t i) const {
    const index_t pair = i / (2 * run) * 2 * run;
    const bool is_left = i < pair + run;
    const index_t other = is_left ? pair + run : pair;
    index_t low = other, high = other + run < count ? other + run : count;
    while (low < high) {
      const index_t middle = (low + high) / 2;
      if (is_left ? from.keys[middle] < from.keys[i] : from.keys[middle] <= from.keys[i]) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const index_t place = i - (is_left ? 0 : run) + low - other;
    to.keys[place] = from.keys[i];
    to.places[place] = from.places[i];
  }
};

void sort_pairs(keyed_places from, keyed_places to, index_t count, [[maybe_unused]] int bits) {
#if defined(GPU_RADIX_SORT)
  // The vendor's sort would clear an error that the program has yet to collect, and report it as its own.
  if (GPU_API(PeekAtLastError)() == GPU_API(Success)) {
    std::size_t bytes = 0;
    const auto call = [&](void* room) {
      check(GPU_RADIX_SORT(room, bytes, from.keys, to.keys, from.places, to.places, count, 0, bits, work_stream()),
            "radix sort");
    };
    call(nullptr);
    const scratch room(bytes);
    return call(room.get());
  }
#endif
  bool is_in_place = false;
  for (index_t run = 1; run < count || !is_in_place; run *= 2, is_in_place = !is_in_place)
    each_pixel({1, 1, count}, is_in_place ? merge_body{to, from, count, run} : merge_body{from, to, count, run});
}

struct number_body {
  index_t* places;

  template <int>
  ETL_LIKE_FN void at(index_t, index_t, index_t i) const {
    places[i] = i;
  }
};

// Makes each key its element's row, and each place an index in that row.
struct split_body {
  keyed_places pairs;
  index_t length;

  template <int>
  ETL_LIKE_FN void at(index_t, index_t, index_t i) const {
    pairs.keys[i] = static_cast<std::uint64_t>(pairs.places[i] / length);
    pairs.places[i] %= length;
  }
};

}  // namespace

// All the rows are sorted as one, and a second stable sort by row parts them again, so any shape fills the chip.
void argsort_rows(index_t* indices, std::uint64_t* keys, index_t rows, index_t length, int bits) {
  const index_t count = rows * length;
  const scratch more_keys(static_cast<std::size_t>(count) * sizeof(*keys)),
      more_places(static_cast<std::size_t>(count) * sizeof(*indices));
  const keyed_places first{keys, rows == 1 ? more_places.get<index_t>() : indices};
  const keyed_places second{more_keys.get<std::uint64_t>(), rows == 1 ? indices : more_places.get<index_t>()};
  each_pixel({1, 1, count}, number_body{first.places});
  sort_pairs(first, second, count, bits);
  if (rows == 1) return;
  each_pixel({1, 1, count}, split_body{second, length});
  sort_pairs(second, first, count, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows - 1))));
}

}  // namespace etl_like::detail::device
