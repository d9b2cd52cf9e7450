// Convolution on the CPU. A task copies a strip of one image's windows into the columns of a matrix that stays in its
// core's cache, and multiplies that by the filters.
#include <algorithm>
#include <functional>

#include "blas.hpp"
#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/memory/view.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t strip_bytes = 256 << 10;
constexpr index_t least_strip_windows = 128;  // or BLAS would spend its time copying the filters
constexpr index_t most_partials = 16, partials_bytes = 32 << 20;

index_t divide_up(index_t a, index_t b) { return (a + b - 1) / b; }

// The windows [first, last) of an axis whose element `tap` is inside the image; window w's is w * stride + shift.
struct reach {
  index_t first, last, shift;

  reach(const sliding& s, index_t tap) : shift(tap * s.dilation - s.padding) {
    last = std::min(divide_up(std::max<index_t>(s.input - shift, 0), s.stride), s.output);
    first = std::min(divide_up(std::max<index_t>(-shift, 0), s.stride), last);
  }
};

// A [depth, windows] matrix for the windows of one strip, of one group of one image.
template <class T>
class strip_matrix {
 public:
  static index_t strip_count(const convolution& c) {
    return divide_up(c.windows(), std::max(strip_bytes / index_t{sizeof(T)} / c.depth(), least_strip_windows));
  }

  explicit strip_matrix(const convolution& c)
      : c_(c),
        strips_(strip_count(c)),
        storage_(allocate_view<T, host>("conv2d", make_shape(c.depth(), divide_up(c.windows(), strips_)))) {}

  void select(index_t strip) {
    begin = c_.windows() * strip / strips_;
    count = c_.windows() * (strip + 1) / strips_ - begin;
  }

  T* data() const { return storage_.data(); }

  void unfold(const T* image) const {
    each_tap([&](const tap& t, T* line, index_t plane) {
      if (t.whole_rows()) {
        // One copy takes all the rows. What it brings in from beyond their ends is cleared.
        const auto [from, to] = t.span();
        std::fill(line, line + from, T{});
        if (from < to) std::copy_n(image + (plane + t.pixel(from)), to - from, line + from);
        std::fill(line + to, line + count, T{});
        t.clear_margins(line);
      } else {
        std::fill_n(line, count, T{});
        t.each_run([&](index_t at, index_t pixel, index_t length) {
          const T* source = image + plane + pixel;
          for (index_t i = 0, step = c_.across.stride; i < length; ++i) line[at + i] = source[i * step];
        });
      }
    });
  }

  // The transpose of unfold: adds each element to its pixel. The matrix is spoilt.
  void fold(T* image) const {
    each_tap([&](const tap& t, T* line, index_t plane) {
      const auto add = [&](index_t at, index_t pixel, index_t length) {
        T* target = image + plane + pixel;
        for (index_t i = 0, step = c_.across.stride; i < length; ++i) target[i * step] += line[at + i];
      };
      if (!t.whole_rows()) return t.each_run(add);
      t.clear_margins(line);
      if (const auto [from, to] = t.span(); from < to) add(from, t.pixel(from), to - from);
    });
  }

  index_t begin = 0, count = 0;

 private:
  // One element of the filter, over the strip's windows, which are numbered from the strip's first.
  struct tap {
    const convolution& c;
    index_t begin, count, top, bottom;  // the strip touches the rows [top, bottom)
    reach rows, columns;

    // Whether the next window reads the next pixel even at the end of a row.
    bool whole_rows() const { return c.down.stride == 1 && c.across.stride == 1 && c.across.output == c.across.input; }
    index_t pixel(index_t at) const { return begin + at + rows.shift * c.across.input + columns.shift; }

    // From the first window that is inside the image to the last.
    std::pair<index_t, index_t> span() const {
      if (rows.first == rows.last || columns.first == columns.last) return {0, 0};
      const auto place = [&](index_t row, index_t column) {
        return std::clamp<index_t>(row * c.across.output + column - begin, 0, count);
      };
      return {place(rows.first, columns.first), place(rows.last - 1, columns.last)};
    }

    void clear_margins(T* line) const {
      const auto clear_columns = [&, width = c.across.output](index_t first, index_t last) {
        for (index_t column = first; column < last; ++column) {
          index_t at = top * width + column - begin;
          for (at += at < 0 ? width : 0; at < count; at += width) line[at] = T{};
        }
      };
      clear_columns(0, columns.first);
      clear_columns(columns.last, c.across.output);
    }

    // Calls run(window, pixel, length) for the part of each row that is inside the image.
    void each_run(const auto& run) const {
      for (index_t row = std::max(top, rows.first); row < std::min(bottom, rows.last); ++row) {
        const index_t origin = row * c.across.output - begin;
        const index_t first = std::max(columns.first, -origin), last = std::min(columns.last, count - origin);
        const index_t pixel = (row * c.down.stride + rows.shift) * c.across.input + first * c.across.stride;
        if (first < last) run(origin + first, pixel + columns.shift, last - first);
      }
    }
  };

  // Calls visit(tap, its line of the matrix, the offset of its channel in the image).
  void each_tap(const auto& visit) const {
    const index_t top = begin / c_.across.output, bottom = divide_up(begin + count, c_.across.output);
    for (index_t i = 0; i < c_.down.kernel; ++i) {
      for (index_t j = 0; j < c_.across.kernel; ++j) {
        const tap t{c_, begin, count, top, bottom, {c_.down, i}, {c_.across, j}};
        for (index_t channel = 0; channel < c_.inputs; ++channel) {
          visit(t, data() + ((channel * c_.down.kernel + i) * c_.across.kernel + j) * count, channel * c_.pixels());
        }
      }
    }
  }

  convolution c_;
  index_t strips_;
  view<T, 2> storage_;
};

// Calls work(matrix, job) for each job, with a matrix for each run of jobs.
template <class T>
void each_job(const convolution& c, index_t jobs, const auto& work) {
  const serial_blas serial;
  const auto run = [&](index_t begin, index_t end) {
    strip_matrix<T> matrix(c);
    for (index_t job = begin; job < end; ++job) work(matrix, job);
  };
  const auto results = static_cast<double>(c.images * c.groups * c.outputs * c.windows());
  if (results * static_cast<double>(c.depth()) < 2 * task_multiplies) return run(0, jobs);
  parallel_for(jobs, run);
}

}  // namespace

// A sheet is one group's channels of one image.
template <class T>
void convolve(const convolution& c, const T* x, const T* w, const T* bias, T* y) {
  const index_t strips = strip_matrix<T>::strip_count(c);
  each_job<T>(c, c.images * c.groups * strips, [&](strip_matrix<T>& m, index_t job) {
    const index_t sheet = job / strips, filter = sheet % c.groups * c.outputs;
    m.select(job % strips);
    m.unfold(x + sheet * c.inputs * c.pixels());
    T* const out = y + sheet * c.outputs * c.windows() + m.begin;
    for (index_t i = 0; i < c.outputs; ++i) std::fill_n(out + i * c.windows(), m.count, bias ? bias[filter + i] : T{});
    gemm({dtype_of<T>,
          c.outputs,
          m.count,
          c.depth(),
          {w + filter * c.depth(), c.depth(), 1, {}},
          {m.data(), m.count, 1, {}},
          {out, c.windows(), 1, {}},
          true});
  });
}

template <class T>
void convolve_to_input(const convolution& c, const T* dy, const T* w, T* dx) {
  // Strips add to the same pixels, so one task takes all of a sheet's.
  each_job<T>(c, c.images * c.groups, [&](strip_matrix<T>& m, index_t sheet) {
    T* const image = dx + sheet * c.inputs * c.pixels();
    std::fill_n(image, c.inputs * c.pixels(), T{});
    for (index_t strip = 0; strip < m.strip_count(c); ++strip) {
      m.select(strip);
      gemm({dtype_of<T>,
            c.depth(),
            m.count,
            c.outputs,
            {w + sheet % c.groups * c.outputs * c.depth(), 1, c.depth(), {}},
            {dy + sheet * c.outputs * c.windows() + m.begin, c.windows(), 1, {}},
            {m.data(), m.count, 1, {}}});
      m.fold(image);
    }
  });
}

template <class T>
void convolve_to_weight(const convolution& c, const T* dy, const T* x, T* dw) {
  // The shape alone decides which strips go into which partial sum, so the bits do not depend on the threads.
  const index_t strips = strip_matrix<T>::strip_count(c), terms = c.images * strips;
  const index_t size = c.groups * c.outputs * c.depth();
  const index_t parts = std::min({terms, most_partials, 1 + partials_bytes / index_t{sizeof(T)} / size});
  const auto partials = allocate_view<T, host>("conv2d_backward", make_shape(parts - 1, size));

  each_job<T>(c, parts * c.groups, [&](strip_matrix<T>& m, index_t job) {
    const index_t part = job / c.groups, group = job % c.groups, first = terms * part / parts;
    T* const total = (part == 0 ? dw : &partials(part - 1, 0)) + group * c.outputs * c.depth();
    for (index_t term = first; term < terms * (part + 1) / parts; ++term) {
      const index_t sheet = term / strips * c.groups + group;
      m.select(term % strips);
      m.unfold(x + sheet * c.inputs * c.pixels());
      gemm({dtype_of<T>,
            c.outputs,
            c.depth(),
            m.count,
            {dy + sheet * c.outputs * c.windows() + m.begin, c.windows(), 1, {}},
            {m.data(), 1, m.count, {}},
            {total, c.depth(), 1, {}},
            term != first});
    }
  });
  for (index_t part = 0; part < parts - 1; ++part) std::transform(dw, dw + size, &partials(part, 0), dw, std::plus<>());
}

template void convolve(const convolution&, const float*, const float*, const float*, float*);
template void convolve(const convolution&, const double*, const double*, const double*, double*);
template void convolve_to_input(const convolution&, const float*, const float*, float*);
template void convolve_to_input(const convolution&, const double*, const double*, double*);
template void convolve_to_weight(const convolution&, const float*, const float*, float*);
template void convolve_to_weight(const convolution&, const double*, const double*, double*);

}  // namespace etl_like::detail::cpu
