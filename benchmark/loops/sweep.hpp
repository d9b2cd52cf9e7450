// Twelve kinds of formula of a matrix x, at any extents, in any type and layout.
#pragma once

#include "engine/race.hpp"

namespace bench {

enum class layout { dense, transposed, stepped, reversed };

// What the loops know of x at compile time is its layout, and not its extents.
template <class T, layout Layout = layout::dense>
struct sweep_of {
  using total = el::value_t<decltype(el::sum(el::tensor<T, 1>()))>;

  index_t rows, columns;

  el::tensor<T, 2> storage() const {
    return Layout == layout::transposed ? between<T>(0, 9, columns, rows)
                                        : between<T>(0, 9, rows, Layout == layout::stepped ? 2 * columns : columns);
  }

  static el::view<T, 2> seen(el::tensor<T, 2>& stored) {
    if constexpr (Layout == layout::transposed) return el::transpose(stored);
    return stored(range{}, range{.step = Layout == layout::stepped ? 2 : Layout == layout::reversed ? -1 : 1});
  }

  // `formula(x, others...)`, beside `loop(way, result, x, others...)`, in which x(i, j) is an element.
  template <class Result, class... Others>
  contest of(auto formula, auto loop, Result start, Others... others) const {
    auto stored = std::make_shared<el::tensor<T, 2>>(storage());
    const auto element = [data = stored->data(), m = rows, n = columns](index_t i, index_t j) {
      return data[Layout == layout::transposed ? j * m + i
                  : Layout == layout::stepped  ? 2 * (i * n + j)
                  : Layout == layout::reversed ? i * n + n - 1 - j
                                               : i * n + j];
    };
    return race([formula, x = seen(*stored)](auto& y, auto&... rest) { y = formula(x, rest...); },
                [=](auto on, auto* y, auto*... rest) { loop(on, y, element, rest...); }, std::move(start),
                std::move(others)...);
  }

  // y(i, j) = one(x, i, j, others...), with `width` columns.
  contest by_element(auto formula, auto one, index_t width, auto... others) const {
    const auto loop = [one, width, m = rows](auto on, T* y, auto x, auto*... rest) {
      on.each(0, m, [=](index_t i) {
        for (index_t j = 0; j < width; ++j) y[i * width + j] = static_cast<T>(one(x, i, j, rest...));
      });
    };
    return of(formula, loop, el::tensor<T, 2>(rows, width), std::move(others)...);
  }

  // `one(y, x, i)` computes row i of the result.
  contest by_row(auto formula, auto one, auto start) const {
    const auto loop = [one, m = rows](auto on, auto* y, auto x) { on.each(0, m, [=](index_t i) { one(y, x, i); }); };
    return of(formula, loop, std::move(start));
  }

  contest scaled_sum() const {
    return by_element([](auto& x, auto& z) { return 3 * x + z; },
                      [n = columns](auto x, index_t i, index_t j, const T* z) { return 3 * x(i, j) + z[i * n + j]; },
                      columns, between<T>(0, 9, rows, columns));
  }

  contest choice() const {
    return by_element([](auto& x) { return el::where(x > 4, x, 0); },
                      [](auto x, index_t i, index_t j) { return x(i, j) > 4 ? x(i, j) : 0; }, columns);
  }

  contest plus_row() const {
    return by_element([](auto& x, auto& b) { return x + b; },
                      [](auto x, index_t i, index_t j, const T* b) { return x(i, j) + b[j]; }, columns,
                      between<T>(0, 9, columns));
  }

  contest times_column() const {
    return by_element([](auto& x, auto& w) { return x * w; },
                      [](auto x, index_t i, index_t j, const T* w) { return x(i, j) * w[i]; }, columns,
                      between<T>(0, 9, rows, 1));
  }

  contest differences() const {
    return by_element([](auto& x) { return el::diff<1>(x); },
                      [](auto x, index_t i, index_t j) { return x(i, j + 1) - x(i, j); }, columns - 1);
  }

  contest joined() const {
    const auto one = [n = columns](T* y, auto x, index_t i) {
      for (index_t j = 0; j < n; ++j) y[2 * i * n + j] = x(i, j);
      for (index_t j = 0; j < n; ++j) y[(2 * i + 1) * n + j] = static_cast<T>(2 * x(i, j));
    };
    return by_row([](auto& x) { return el::concatenate<1>(x, 2 * x); }, one, el::tensor<T, 2>(rows, 2 * columns));
  }

  contest row_sums() const {
    const auto one = [n = columns](total* y, auto x, index_t i) {
      total sum = 0;
      for (index_t j = 0; j < n; ++j) sum += x(i, j);
      y[i] = sum;
    };
    return by_row([](auto& x) { return el::sum<1>(x); }, one, el::tensor<total, 1>(rows));
  }

  contest column_sums() const {
    const auto loop = [m = rows, n = columns]<class Way>(Way on, total* y, auto x) {
      const auto add = [=](auto& sums, index_t i) {
        for (index_t j = 0; j < n; ++j) sums[j] += x(i, j);
      };
      if constexpr (std::same_as<Way, serial>) {
        std::fill_n(y, n, 0);
        on.fold(m, y, add, add_each);
      } else {
        std::ranges::copy(on.fold(m, std::vector<total>(static_cast<std::size_t>(n)), add, add_each), y);
      }
    };
    return of([](auto& x) { return el::sum<0>(x); }, loop, el::tensor<total, 1>(columns));
  }

  contest greatest_places() const {
    const auto one = [n = columns](index_t* y, auto x, index_t i) {
      index_t place = 0;
      T best = x(i, 0);
      for (index_t j = 1; j < n; ++j) {
        if (x(i, j) > best) best = x(i, j), place = j;
      }
      y[i] = place;
    };
    return by_row([](auto& x) { return el::argmax<1>(x); }, one, el::tensor<index_t, 1>(rows));
  }

  contest less_least() const {
    const auto one = [n = columns](T* y, auto x, index_t i) {
      T least = x(i, 0);
      for (index_t j = 1; j < n; ++j) least = std::min(least, x(i, j));
      for (index_t j = 0; j < n; ++j) y[i * n + j] = static_cast<T>(x(i, j) - least);
    };
    return by_row([](auto& x) { return x - el::min<1>(x, el::keepdims); }, one, el::tensor<T, 2>(rows, columns));
  }

  contest sums_along() const {
    const auto one = [n = columns](total* y, auto x, index_t i) {
      total sum = 0;
      for (index_t j = 0; j < n; ++j) y[i * n + j] = sum += x(i, j);
    };
    return by_row([](auto& x) { return el::cumsum<1>(x); }, one, el::tensor<total, 2>(rows, columns));
  }

  contest sums_down() const {
    const auto loop = [m = rows, n = columns]<class Way>(Way on, total* y, auto x) {
      const index_t strip = std::same_as<Way, serial> ? n : 256;
      on.each(0, (n + strip - 1) / strip, [=](index_t part) {
        const index_t begin = part * strip, end = std::min(n, begin + strip);
        for (index_t j = begin; j < end; ++j) y[j] = x(0, j);
        for (index_t i = 1; i < m; ++i) {
          for (index_t j = begin; j < end; ++j) y[i * n + j] = y[(i - 1) * n + j] + x(i, j);
        }
      });
    };
    return of([](auto& x) { return el::cumsum<0>(x); }, loop, el::tensor<total, 2>(rows, columns));
  }

  void add(const std::string& panel, const std::string& variant) const {
    const std::pair<const char*, contest (sweep_of::*)() const> kinds[] = {
        {"3 * x + z", &sweep_of::scaled_sum},
        {"where(x > 4, x, 0)", &sweep_of::choice},
        {"x + row", &sweep_of::plus_row},
        {"x * column", &sweep_of::times_column},
        {"diff<1>(x)", &sweep_of::differences},
        {"concatenate<1>(x, 2 * x)", &sweep_of::joined},
        {"sum<1>(x)", &sweep_of::row_sums},
        {"sum<0>(x)", &sweep_of::column_sums},
        {"argmax<1>(x)", &sweep_of::greatest_places},
        {"x - min<1>(x, keepdims)", &sweep_of::less_least},
        {"cumsum<1>(x)", &sweep_of::sums_along},
        {"cumsum<0>(x)", &sweep_of::sums_down}};
    for (const auto& kind : kinds)
      add_rows("Sweep: " + panel, {{kind.first + ("; " + variant), [*this, kind] { return (this->*kind.second)(); }}});
  }
};

}  // namespace bench
