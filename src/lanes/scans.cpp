// The scans of cpu/scan.hpp, for registers of ETL_LIKE_COMPILED_BYTES. Each lane takes a line of its own, step by step.
// Lines that do not lie side by side are transposed, a piece at a time, and a lone line is first cut into segments.
#include "etl_like/cpu/scan.hpp"

#include <atomic>
#include <thread>

#include "../machine/copy.hpp"
#include "../machine/scratch_memory.hpp"
#include "../machine/threads.hpp"
#include "etl_like/op/products.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t lines_at_once = 16;  // enough to hide the latency of a step
constexpr index_t piece_bytes = 16384;
constexpr index_t handed_bytes = 65536;  // of a piece of a lone line: handing on its states may take a microsecond
constexpr index_t most_states = 1024;
constexpr index_t rows_at_once = 2;  // of a wide array, which are as many streams from memory
constexpr index_t cached_rows_at_once = 4;
constexpr index_t short_line = plus_fold<float>::steps;

// Passes states from each piece of a line to the next, whichever threads have them.
struct baton {
  alignas(cache_line) std::atomic<index_t> next_piece{0};
  alignas(cache_line) std::atomic<index_t> holder{0};

  // Pieces are taken in order, so the one before is already running.
  void wait_for(index_t piece) const {
    constexpr int patience = 2000;
    for (int tries = 0; holder.load(std::memory_order_acquire) != piece; ++tries) {
      if (tries > patience) std::this_thread::yield();
    }
  }
};

// A Short line has too few roundings to need more precision than its elements have.
template <class T, bool Multiplies, bool Short = false>
class scanner {
 public:
  explicit scanner(const scan_job& job)
      : to_(as_address(job.to)),
        from_(as_address(job.from)),
        outer_(job.outer),
        length_(job.length),
        inner_(job.inner) {}

  void run() const {
    if (inner_ >= lines_at_once) return run_side_by_side();
    if constexpr (!Multiplies && !Short) {
      // A segment's product could overflow where the running one does not.
      if (outer_ < lines_at_once / 2 && length_ > short_line) return run_in_segments();
    }
    run_transposed();
  }

 private:
  using wide = compute_t<std::conditional_t<Short, T, widest_t<T>>>;
  static constexpr index_t size = sizeof(T), piece = piece_bytes / size;
  static constexpr bool compensates = std::same_as<T, double> && !Multiplies && !Short;
  static constexpr bool may_leave_range = !std::integral<T> && (Multiplies || compensates || Short);
  using careful = std::conditional_t<Multiplies, running_product<wide>, running_sum<double>>;
  static constexpr int vector = ETL_LIKE_COMPILED_BYTES / 4;

  // Of adjacent lines, with room for a last, partial vector.
  struct states {
    alignas(cache_line) wide total[most_states + lines_at_once], lost[compensates ? most_states + lines_at_once : 1];
    // Once a total has left its range, the lines of its vector go on from these.
    careful exact[may_leave_range ? most_states + lines_at_once : 1];
    bool is_exact[may_leave_range ? most_states + lines_at_once : 1];

    careful at(index_t column) const {
      if (is_exact[column]) return exact[column];
      careful own = careful::of(total[column]);
      if constexpr (compensates) own.lost = lost[column];
      return own;
    }
  };

  enum class does { start = 1, write = 2, keep = 4 };
  friend constexpr does operator|(does a, does b) { return does(static_cast<int>(a) | static_cast<int>(b)); }
  static constexpr bool has(does set, does one) { return (static_cast<int>(set) & static_cast<int>(one)) != 0; }

  template <class L>
  static ETL_LIKE_INLINE bool some_leave_range(L before, L x, L total) {
    if constexpr (Multiplies) {
      return simd::any(leaves_range(before, x, total));
    } else {
      const L top(simd::highest<wide>);
      return simd::any(simd::abs(total) == top) &&
             simd::any(simd::abs(total) == top && simd::abs(before) < top && simd::abs(x) < top);
    }
  }

  // Takes the rows [first, rows) of `count` lines, an element at a time.
  __attribute__((noinline)) static void down_exactly(does what, block_operand to, block_operand from, index_t first,
                                                     index_t rows, states& s, index_t left, int count) {
    for (index_t column = left; column < left + count; ++column) {
      careful own = s.at(column);
      for (index_t row = first; row < rows; ++row) {
        const careful x = careful::of(cast_fn<widest_t<T>>{}(simd::load<T, 1>(to_pointer(from.from(row, column).at))));
        if constexpr (Multiplies) {
          own = own * x;
        } else {
          own = own + x;
        }
        if (has(what, does::write)) simd::store<T>(to_pointer(to.from(row, column).at), cast_fn<T>{}(own.value()));
      }
      s.exact[column] = own, s.is_exact[column] = true;
    }
  }

  // With Offsets the lines are summed from 0 again, so that a segment ends on the very value from which the next
  // starts.
  template <int N, bool Offsets, class... Valid>
  static ETL_LIKE_INLINE void down_lanes(does what, block_operand to, block_operand from, index_t rows, states& s,
                                         index_t column, Valid... valid) {
    using lanes = simd::pack<wide, N>;
    auto* const totals = reinterpret_cast<std::byte*>(s.total + column);
    auto* const losts = reinterpret_cast<std::byte*>(s.lost + (compensates ? column : 0));
    lanes total = Multiplies ? 1 : 0, lost = 0;
    const auto keep = [&](lanes own) {
      simd::store_raw(totals, own);
      if constexpr (compensates) simd::store_raw(losts, lost);
      if constexpr (may_leave_range) std::fill_n(s.is_exact + column, N, false);
    };
    if (!has(what, does::start)) {
      if constexpr (may_leave_range) {
        if (s.is_exact[column]) return down_exactly(what, to, from, 0, rows, s, column, std::min({N, valid...}));
      }
      total = simd::load_raw<wide, N>(totals);
      if constexpr (compensates) lost = simd::load_raw<wide, N>(losts);
    }
    const lanes offset = Offsets ? std::exchange(total, lanes(0)) : total;
    for (index_t row = 0; row < rows; ++row) {
      const lanes x =
          simd::convert<wide>(simd::load<T, N>(to_pointer(from.at + row * from.row_step + column * size), valid...));
      const lanes before = std::exchange(total, Multiplies ? total * x : total + x);
      if constexpr (may_leave_range) {
        if (__builtin_expect(some_leave_range(before, x, total), 0)) {
          keep(before);
          return down_exactly(what, to, from, row, rows, s, column, std::min({N, valid...}));
        }
      }
      if constexpr (compensates) lost += simd::lost_in_sum(before, x, total);
      if (!has(what, does::write)) continue;
      lanes value = total;
      if constexpr (Offsets) value += offset;
      if constexpr (compensates) value += simd::select(simd::abs(lost) < lanes(simd::highest<double>), lost, lanes(0));
      simd::store<T>(to_pointer(to.at + row * to.row_step + column * size), simd::convert<compute_t<T>>(value),
                     valid...);
    }
    if (has(what, does::keep)) keep(total);
  }

  template <bool Offsets = false>
  __attribute__((noinline)) ETL_LIKE_FLATTEN static void down(does what, block_operand to, block_operand from,
                                                              index_t rows, index_t columns, states& s) {
    constexpr int main = compensates || complex_number<T> ? vector : std::min<int>(2 * vector, lines_at_once);
    index_t column = 0;
    for (; column + main <= columns; column += main) down_lanes<main, Offsets>(what, to, from, rows, s, column);
    for (; column < columns; column += vector)
      down_lanes<vector, Offsets>(what, to, from, rows, s, column,
                                  static_cast<int>(std::min<index_t>(vector, columns - column)));
  }

  bool is_worth_threads() const { return outer_ * length_ * inner_ >= current_tuning().task_elements; }

  template <class Body>
  void share(index_t count, const Body& body) const {
    is_worth_threads() ? parallel_for(count, body) : body(0, count);
  }

  void run_side_by_side() const {
    // Threads that shared shorter rows would spoil each other's prefetching.
    constexpr index_t least_strip = 4096 / size;
    const index_t wanted = is_worth_threads() ? ceil_divide(thread_count(), outer_) : 1;
    const index_t parts = std::max(std::min(wanted, inner_ / least_strip), ceil_divide(inner_, most_states));
    const index_t strip = round_up(ceil_divide(inner_, parts), lines_at_once);
    const index_t strips = ceil_divide(inner_, strip), row_bytes = inner_ * size;
    const index_t depth = row_bytes <= 4 * cache_line                            ? piece / inner_
                          : length_ * row_bytes <= current_tuning().stream_bytes ? cached_rows_at_once
                                                                                 : rows_at_once;
    share(outer_ * strips, [&](index_t begin, index_t end) {
      states s;
      for (index_t job = begin; job < end; ++job) {
        const index_t left = job % strips * strip;
        for (index_t top = 0; top < length_; top += depth) {
          const index_t offset = (job / strips * length_ + top) * row_bytes + left * size;
          down(steps_at(top, depth), {to_ + offset, row_bytes, size}, {from_ + offset, row_bytes, size},
               std::min(depth, length_ - top), std::min(strip, inner_ - left), s);
        }
      }
    });
  }

  does steps_at(index_t top, index_t depth) const {
    const does last = top == 0 ? does::write | does::start : does::write;
    return top + depth < length_ ? last | does::keep : last;
  }

  // `rows` of each of `count` stretches of the array, side by side.
  struct turned {
    index_t offset, step, count, rows;
    scratch_memory memory;
    std::byte* elements;
  };

  void turn_in(turned& t) const {
    t.elements = t.memory.at_least(t.rows * inner_ * t.count * size);
    copy_block({as_address(t.elements), t.count * size, size}, {from_ + t.offset, size, t.step}, t.rows * inner_,
               t.count, size);
  }
  void turn_out(const turned& t) const {
    copy_block({to_ + t.offset, size, t.step}, {as_address(t.elements), t.count * size, size}, t.rows * inner_, t.count,
               size);
  }
  template <bool Offsets = false>
  void scan_turned(does what, turned& t, states& s) const {
    const block_operand rows{as_address(t.elements), inner_ * t.count * size, size};
    down<Offsets>(what, rows, rows, t.rows, inner_ * t.count, s);
  }

  void run_transposed() const {
    const index_t line = length_ * inner_;
    const index_t group =
        std::max(lines_at_once, std::min(piece / line, most_states / inner_) / lines_at_once * lines_at_once);
    const index_t depth = piece / (group * inner_);
    share(ceil_divide(outer_, group), [&](index_t begin, index_t end) {
      states s;
      turned t;
      for (index_t first = begin * group; first < std::min(end * group, outer_); first += group) {
        for (index_t top = 0; top < length_; top += depth) {
          t.offset = (first * line + top * inner_) * size, t.step = line * size;
          t.count = std::min(group, outer_ - first), t.rows = std::min(depth, length_ - top);
          turn_in(t);
          scan_turned(steps_at(top, depth), t, s);
          turn_out(t);
        }
      }
    });
  }

  using carry = std::array<running_sum<T>, lines_at_once>;  // for each of `inner`

  // Replaces each segment's totals by those of all before it.
  void hand_on(carry& before, const turned& t, states& s) const {
    bool is_out_of_range = false;
    for (index_t i = 0; i < inner_; ++i) {
      running_sum<T> sum = before[i];
      for (index_t column = i * t.count; column < (i + 1) * t.count; ++column) {
        running_sum<T> own{};
        if constexpr (compensates) {
          own = s.at(column);
          s.lost[column] = sum.lost, s.exact[column] = sum;
          is_out_of_range |= sum.is_shrunk != 0 && simd::abs(sum.total) < simd::highest<double>;
        } else {
          own.total = s.total[column];
        }
        s.total[column] = sum.total;
        sum = sum + own;
      }
      before[i] = sum;
    }
    if constexpr (compensates) std::fill_n(s.is_exact, inner_ * t.count, is_out_of_range);
  }

  // The rows from `top` that make no whole segments.
  void finish_line(carry& before, index_t line, index_t top) const {
    for (index_t at = (line * length_ + top) * inner_ * size; top < length_; ++top) {
      for (index_t i = 0; i < inner_; ++i, at += size) {
        before[i] = before[i] + running_sum<T>::of(simd::load_one<T>(to_pointer(from_ + at)));
        simd::store<T>(to_pointer(to_ + at), static_cast<T>(before[i].value()));
      }
    }
    before = {};
  }

  void run_in_segments() const {
    // Segments that are a power of two apart would evict each other.
    const index_t depth = (handed_bytes / lines_at_once - cache_line) / size / inner_, most = depth * lines_at_once;
    const index_t pieces = ceil_divide(length_, most);
    baton order;
    carry before{};
    share(is_worth_threads() ? thread_count() : 1, [&](index_t, index_t) {
      states s;
      turned t;
      t.memory.at_least(handed_bytes);  // a thread that threw with a piece in hand would leave the others waiting
      for (index_t own = 0; (own = order.next_piece++) < outer_ * pieces;) {
        const index_t line = own / pieces, top = own % pieces * most;
        t.rows = std::min(depth, (length_ - top) / lines_at_once), t.count = lines_at_once;
        t.offset = (line * length_ + top) * inner_ * size, t.step = t.rows * inner_ * size;
        turn_in(t);
        scan_turned(does::start | does::keep, t, s);
        order.wait_for(own);
        hand_on(before, t, s);
        if (top + most >= length_) finish_line(before, line, top + t.rows * lines_at_once);
        order.holder.store(own + 1, std::memory_order_release);
        scan_turned<std::same_as<T, float>>(does::write, t, s);
        turn_out(t);
      }
    });
  }

  index_t to_, from_, outer_, length_, inner_;
};

template <class T>
void scan_as(scan_job job) {
  if (job.multiplies) return scanner<T, true>(job).run();
  if constexpr (complex_number<T>) job.inner *= 2;
  if (floating<real_t<T>> && job.length <= short_line) return scanner<real_t<T>, false, floating<real_t<T>>>(job).run();
  scanner<real_t<T>, false>(job).run();
}

}  // namespace

template <int Bytes>
void compiled_scans<Bytes>::run(const scan_job& job) {
  switch (job.type) {
    case dtype_of<float>: return scan_as<float>(job);
    case dtype_of<double>: return scan_as<double>(job);
    case dtype_of<std::complex<float>>: return scan_as<std::complex<float>>(job);
    case dtype_of<std::complex<double>>: return scan_as<std::complex<double>>(job);
    default: return scan_as<std::uint64_t>(job);
  }
}

template struct compiled_scans<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu
