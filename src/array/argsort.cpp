// Stable orders, from keys that end in their element's index. A few of the first are found without sorting the rest.
#include "etl_like/array/sort.hpp"
#include "sort_keys.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t least_share_left_out = 16;  // selecting pays once a row is this many times the count

template <class T, class Key>
struct index_coder {
  using key = Key;
  static constexpr bool spans_rows = false;

  const T* values;
  index_t* indices;
  index_t length, kept;
  sort_key_t<T> flipped;

  key key_at(index_t row, index_t index) const {
    const std::uint64_t own = sort_key_t<T>(key_of(load<T>(values, row * length + index)) ^ flipped);
    if constexpr (std::same_as<key, wide_key>) {
      return {static_cast<std::uint64_t>(index), own};
    } else {
      return own << 32 | static_cast<std::uint64_t>(index);
    }
  }

  static index_t index_in(const key& own) {
    if constexpr (std::same_as<key, wide_key>) {
      return static_cast<index_t>(own.index);
    } else {
      return static_cast<std::uint32_t>(own);
    }
  }

  void encode(index_t row, index_t first, index_t count, key* keys) const {
    const index_coder own = *this;
    for (index_t i = 0; i < count; ++i) keys[i] = own.key_at(row, first + i);
  }

  void decode(index_t row, index_t first, index_t count, const key* keys) const {
    index_t* to = indices + row * kept + first;
    count = std::min(count, kept - first);
    for (index_t i = 0; i < count; ++i) store(to, i, index_in(keys[i]));
  }
};

// Finds the least `kept` keys in a stretch of a row. The best elements of `kept` blocks set a bar that few others pass,
// so most blocks need only the one look, on lanes, that finds their best. A block is one lane of `depth` vectors.
template <class T, class Key>
class selector {
  using rank = sort_key_t<T>;
  static constexpr int lanes = 16;

 public:
  explicit selector(const index_coder<T, Key>& coder) : coder_(coder) {}

  // In no order.
  std::vector<Key>& best_of(index_t row, index_t first, index_t last) {
    const index_t size = last - first, kept = coder_.kept;
    // More depth leaves fewer blocks to rank, and more to read in those that pass.
    const auto balanced = static_cast<index_t>(3 * std::sqrt(static_cast<double>(size) / static_cast<double>(kept)));
    const index_t depth = std::min(balanced, size / round_up(2 * kept, lanes)), blocks = size / (depth * lanes) * lanes;
    bests_.resize(static_cast<std::size_t>(blocks));
    for (index_t block = 0; block < blocks; block += lanes) {
      const T* values = coder_.values + row * coder_.length + first + block * depth;
      coder_.flipped != 0 ? find_bests<true>(values, depth, block) : find_bests<false>(values, depth, block);
    }
    ranked_ = bests_;
    std::ranges::nth_element(ranked_, ranked_.begin() + kept - 1);

    // A block of NaN alone may have set the bar too high.
    for (const rank bar : {ranked_[kept - 1], rank(-1)}) {
      found_.clear();
      is_full_ = false;
      for (index_t block = 0; block < blocks; ++block) {
        if (bests_[block] <= bar)
          look_through(row, first + block / lanes * lanes * depth + block % lanes, depth, lanes, bar);
      }
      look_through(row, first + blocks * depth, size - blocks * depth, 1, bar);
      if (std::ssize(found_) >= kept) break;
    }
    return found_;
  }

 private:
  rank rank_of(T value) const { return key_of(value) ^ coder_.flipped; }

  template <bool Greatest>
  void find_bests(const T* values, index_t depth, index_t block) {
    using lane = compute_t<T>;
    simd::pack<lane, lanes> best = Greatest ? simd::lowest<lane> : simd::highest<lane>;
    for (index_t i = 0; i < depth; ++i) {
      const auto next = simd::load<T, lanes>(reinterpret_cast<const std::byte*>(values + i * lanes));
      best = Greatest ? simd::maximum(best, next) : simd::lesser(next, best);
    }
    const simd::spilled<T, lanes> each(best);
    for (int i = 0; i < lanes; ++i) bests_[block + i] = rank_of(each.values[i]);
  }

  // Ties may all pass the bar, so what is found is cut down now and then.
  void look_through(index_t row, index_t index, index_t count, index_t step, rank bar) {
    const T* values = coder_.values + row * coder_.length;
    for (; count > 0; --count, index += step) {
      if (rank_of(load<T>(values, index)) > bar) continue;
      const Key own = coder_.key_at(row, index);
      if (!is_full_ || own < found_[coder_.kept - 1]) found_.push_back(own);
    }
    if (std::ssize(found_) < 4 * coder_.kept) return;
    std::nth_element(found_.begin(), found_.begin() + coder_.kept - 1, found_.end());
    found_.resize(static_cast<std::size_t>(coder_.kept));
    is_full_ = true;
  }

  const index_coder<T, Key>& coder_;
  std::vector<rank> bests_, ranked_;
  std::vector<Key> found_;
  bool is_full_ = false;
};

template <class T, class Key>
void select_first(const index_coder<T, Key>& coder, index_t rows) {
  const index_t length = coder.length;
  const index_t parts = rows >= thread_count() || !is_worth_sharing(length)
                            ? 1
                            : std::min<index_t>(length / (least_share_left_out * coder.kept), thread_count());
  std::vector<std::vector<Key>> of_parts(parts > 1 ? static_cast<std::size_t>(rows * parts) : 0);
  const auto finish = [&](key_sorter<Key>& sorter, index_t row, std::vector<Key>& found) {
    sorter.sort(found.data(), std::ssize(found));
    coder.decode(row, 0, coder.kept, found.data());
  };
  share_if_large(rows * parts, rows * length, [&](index_t begin, index_t end) {
    selector<T, Key> own(coder);
    key_sorter<Key> sorter;
    for (index_t job = begin; job < end; ++job) {
      const index_t row = job / parts, part = job % parts;
      std::vector<Key>& found = own.best_of(row, length * part / parts, length * (part + 1) / parts);
      parts == 1 ? finish(sorter, row, found) : found.swap(of_parts[job]);
    }
  });
  key_sorter<Key> sorter;
  for (index_t row = 0; row < rows && parts > 1; ++row) {
    std::vector<Key> found;
    for (index_t job = row * parts; job < (row + 1) * parts; ++job)
      found.insert(found.end(), of_parts[job].begin(), of_parts[job].end());
    finish(sorter, row, found);
  }
}

template <class T, class Key>
void order_rows(index_t* indices, const row_block& x, index_t count, sort_order order) {
  const index_coder<T, Key> coder{static_cast<const T*>(x.data), indices, x.length, count,
                                  sort_key_t<T>(order == descending ? -1 : 0)};
  x.length / least_share_left_out >= count ? select_first(coder, x.rows) : sort_by_keys(coder, x.rows, x.length);
}

}  // namespace

void argsort_rows(index_t* indices, const row_block& x, index_t count, sort_order order) {
  visit_sortable(x.type, [&]<class T>(std::type_identity<T>) {
    if constexpr (sizeof(T) < 8) {
      if (x.length >> 32 == 0) return order_rows<T, std::uint64_t>(indices, x, count, order);
    }
    order_rows<T, wide_key>(indices, x, count, order);
  });
}

}  // namespace etl_like::detail::cpu
