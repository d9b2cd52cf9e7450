// Statistics of an image set by fused formulas, each beside a naive loop. Reads Fashion-MNIST, or the .npy file given.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <etl_like/io.hpp>
#include <limits>
#include <string_view>
#include <vector>

#include "support/idx.hpp"

namespace el = etl_like;

namespace {

template <class T>
using matrix = el::tensor<T, 2>;

// Any rank, as one row for each index of the first axis.
template <int Rank = 0>
matrix<double> load_rows(const std::filesystem::path& path, std::size_t rank) {
  if constexpr (Rank < el::max_rank) {
    if (rank != Rank) return load_rows<Rank + 1>(path, rank);
  }
  const auto values = el::load_npy<double, Rank>(path, el::convert);
  if (values.empty()) throw el::io_error(path.string() + ": the array has no elements");
  const el::index_t rows = Rank == 0 ? 1 : values.extent(0);
  matrix<double> x(rows, values.size() / rows);
  std::copy_n(values.data(), values.size(), x.data());
  return x;
}

// Double holds a file's values whatever their type, but for the cases that this names.
matrix<double> load_file(const std::filesystem::path& path) {
  const el::array_info info = el::npy_info(path);
  if (info.type == el::dtype::complex64 || info.type == el::dtype::complex128)
    throw el::io_error(path.string() + ": the values are complex; save their real parts or their magnitudes");
  matrix<double> x = load_rows(path, info.shape.size());
  const auto note = [&](const char* text, auto applies) {
    const long long count = std::ranges::count_if(x, [&](double v) { return applies(std::abs(v)); });
    if (count > 0) std::printf("Note: %lld of the values %s.\n", count, text);
  };
  note("are NaN or infinite, and so are the figures that they enter", [](double v) { return !std::isfinite(v); });
  note("have squares near or past the limits of double, so deviations may be wrong",
       [](double v) { return std::isfinite(v) && v != 0 && (v > 1e140 || v < 1e-140); });
  if (info.type == el::dtype::int64 || info.type == el::dtype::uint64)
    note("are integers of 2^53 or more, which double rounds, so deviations may be wrong",
         [](double v) { return v >= 0x1p53; });
  return x;
}

// Three decimals, unless they would hide a small number or overflow the column.
void print_figure(double value) {
  const double size = std::abs(value);
  const bool plain = size == 0 || (size >= 1 && size < 1e10);
  std::printf(plain ? " %15.3f" : " %#15.7g", std::isnan(value) ? size : value);  // a NaN's sign means nothing
}

// Unlike std::max, and like el::max, it does not pass over a NaN.
template <class Range>
double largest(const Range& values) {
  double most = -HUGE_VAL;
  for (const double v : values) most = v > most || std::isnan(v) ? v : most;
  return most;
}

template <class F>
double best_milliseconds(F work) {
  double best = HUGE_VAL;
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

class table {
 public:
  table() {
    std::printf("%-38s %15s %15s %9s %9s %8s\n", "", "fused", "naive loop", "fused ms", "naive ms", "speed-up");
  }

  template <class Fused, class Naive>
  void time(Fused fused, Naive naive) {
    fused_ms_ = best_milliseconds(fused);
    naive_ms_ = best_milliseconds(naive);
  }

  // The first row after `time` shows the times.
  void row(const char* name, double fused, double naive) {
    std::printf("%-38s", name);
    print_figure(fused);
    print_figure(naive);
    if (fused_ms_ > 0) std::printf(" %9.2f %9.2f %7.1fx", fused_ms_, naive_ms_, naive_ms_ / fused_ms_);
    std::printf("\n");
    fused_ms_ = 0;
  }

 private:
  double fused_ms_ = 0, naive_ms_ = 0;
};

// Sums of distances from one of the values lose nothing to a large offset, and are exactly 0 if the values are equal.
double origin(double first) { return std::isfinite(first) ? first : 0; }

// The naive loops add in double: in float they would be just as slow, and wrong.
template <class T>
void overall_statistics(const matrix<T>& x, table& out) {
  T mean = 0, deviation = 0;
  double loop_mean = 0, loop_deviation = 0;
  out.time([&] { el::tie(mean, deviation) = std::tuple{el::mean(x), el::stddev(x)}; },
           [&] {
             const double first = origin(x(0, 0));
             double sum = 0, squares = 0;
             for (const T v : x) sum += v - first;
             const double offset = sum / static_cast<double>(x.size());
             for (const T v : x) squares += (v - first - offset) * (v - first - offset);
             loop_mean = first + offset;
             loop_deviation = std::sqrt(squares / static_cast<double>(x.size()));
           });
  out.row("mean(x)", mean, loop_mean);
  out.row("stddev(x)", deviation, loop_deviation);
}

struct column_statistics {
  std::vector<double> first, offset, mean, deviation;

  template <class T>
  explicit column_statistics(const matrix<T>& x)
      : first(static_cast<std::size_t>(x.extent(1))), offset(first), mean(first), deviation(first) {
    const el::index_t rows = x.extent(0), columns = x.extent(1);
    for (el::index_t j = 0; j < columns; ++j) first[j] = origin(x(0, j));
    for (el::index_t i = 0; i < rows; ++i) {
      for (el::index_t j = 0; j < columns; ++j) offset[j] += x(i, j) - first[j];
    }
    for (el::index_t j = 0; j < columns; ++j) {
      offset[j] /= static_cast<double>(rows);
      mean[j] = first[j] + offset[j];
    }
    for (el::index_t i = 0; i < rows; ++i) {
      for (el::index_t j = 0; j < columns; ++j) {
        const double centred = x(i, j) - first[j] - offset[j];
        deviation[j] += centred * centred;
      }
    }
    for (double& d : deviation) d = std::sqrt(d / static_cast<double>(rows));
  }
};

template <class T>
void pixel_statistics(const matrix<T>& x, table& out) {
  el::tensor<T, 1> mean, deviation;
  column_statistics loop(x);
  out.time([&] { el::tie(mean, deviation) = std::tuple{el::bias_batch_mean(x), el::stddev<0>(x)}; },
           [&] { loop = column_statistics(x); });
  out.row("bias_batch_mean(x), largest", largest(mean), largest(loop.mean));
  out.row("stddev<0>(x), largest", largest(deviation), largest(loop.deviation));
}

template <class T>
void scaled_sum(const matrix<T>& x, table& out) {
  const el::index_t half = x.extent(0) / 2;
  const auto a = el::slice<0>(x, 0, half), b = el::slice<0>(x, half, 2 * half);
  T total = 0;
  double loop_total = 0;
  out.time([&] { total = el::sum(a * 0.25F + b * 0.75F); },
           [&] {
             double sum = 0;
             for (el::index_t i = 0, n = a.size(); i < n; ++i) sum += a.data()[i] * 0.25F + b.data()[i] * 0.75F;
             loop_total = sum;
           });
  out.row("sum(a*0.25 + b*0.75), the two halves", total, loop_total);
}

template <class T>
void standardise(const matrix<T>& x, table& out) {
  // A constant column, less its first value, is all 0. This keeps it from 0 / 0, and is too small to change any other.
  constexpr T tiny = std::numeric_limits<T>::min();
  const auto shifted = x - el::slice<0>(x, 0, 1);
  matrix<T> z(x.shape()), loop_z(x.shape());
  out.time([&] { z = (shifted - el::mean<0>(shifted)) / (el::stddev<0>(shifted) + tiny); },
           [&] {
             const column_statistics columns(x);
             const std::vector<T> offset(columns.offset.begin(), columns.offset.end());
             const std::vector<T> deviation(columns.deviation.begin(), columns.deviation.end());
             for (el::index_t i = 0, rows = x.extent(0), width = x.extent(1); i < rows; ++i) {
               for (el::index_t j = 0; j < width; ++j)
                 loop_z(i, j) = (x(i, j) - x(0, j) - offset[j]) / (deviation[j] + tiny);
             }
           });
  out.row("(x - mean<0>) / stddev<0>, largest", largest(z), largest(loop_z));
  std::ranges::transform(z, loop_z, z.begin(), [](T a, T b) { return std::abs(a - b); });
  if (const double gap = largest(z); !std::isnan(gap))
    std::printf("\nThe two standardised sets differ by at most %.1e.\n", gap);
}

template <class T>
void report(const char* name, const matrix<T>& x) {
  std::printf("%s: %lld rows of %lld values, as %s\n\n", name, static_cast<long long>(x.extent(0)),
              static_cast<long long>(x.extent(1)), el::name_of(el::dtype_of<T>));
  table out;
  overall_statistics(x, out);
  pixel_statistics(x, out);
  scaled_sum(x, out);
  standardise(x, out);
}

}  // namespace

int main(int argc, char** argv) try {
  const bool wants_help = argc == 2 && (std::string_view(argv[1]) == "--help" || std::string_view(argv[1]) == "-h");
  if (wants_help || argc > 2) {
    std::fputs("usage: demo [FILE.npy]\nStatistics of Fashion-MNIST's training images, or of the rows of FILE.npy.\n",
               wants_help ? stdout : stderr);
    return wants_help ? 0 : 2;
  }
  if (argc == 2) {
    report(argv[1], load_file(argv[1]));
  } else {
    const auto images = samples::read_idx<3>(samples::fashion_mnist_folder / "train-images-idx3-ubyte.gz");
    report<float>("Fashion-MNIST", el::reshape(images, images.extent(0), -1));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
