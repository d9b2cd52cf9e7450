// Gathered terms that are summed.
#include <etl_like/grad.hpp>

#include "engine/race.hpp"

namespace bench {
namespace {

constexpr index_t row_length = 7;

// Each row's columns lie within 500 of it, as on a mesh that is numbered well.
template <index_t N>
el::tensor<int, 2> nearby_columns() {
  return (el::expand_dims<1>(el::arange<int>(N)) + between<int>(1, 500, N, row_length)) % N;
}

template <index_t N>
void multiply_rows(auto on, double* y, const double* values, const int* columns, const double* x, auto start_of) {
  on.each(0, N, [=](index_t i) {
    double total = 0;
    for (index_t k = start_of(i); k < start_of(i + 1); ++k) total += values[k] * x[columns[k]];
    y[i] = total;
  });
}

template <index_t N>
contest fixed_rows() {
  return race([](auto& y, auto& values, auto& columns, auto& x) { y = el::sum<1>(values * el::take(x, columns)); },
              [](auto on, double* y, const double* values, const int* columns, const double* x) {
                multiply_rows<N>(on, y, values, columns, x, [](index_t i) { return i * row_length; });
              },
              el::tensor<double, 1>(N), between<double>(-1, 1, N, row_length), nearby_columns<N>(),
              between<double>(-1, 1, N));
}

// The formula has each term's row, and the loop where each row starts.
template <index_t N>
contest listed_terms() {
  constexpr index_t terms = N * row_length;
  return race(
      [](auto& y, auto& values, auto& columns, auto& x, auto& row_of, auto&) {
        y = 0;
        el::scatter_add(y, row_of, values * el::take(x, columns));
      },
      [](auto on, double* y, const double* values, const int* columns, const double* x, const int*, const int* starts) {
        multiply_rows<N>(on, y, values, columns, x, [=](index_t i) { return starts[i]; });
      },
      el::tensor<double, 1>(N), between<double>(-1, 1, terms), el::eval(el::reshape(nearby_columns<N>(), terms)),
      between<double>(-1, 1, N), el::eval(el::arange<int>(terms) / row_length),
      el::eval(el::arange<int>(N + 1) * row_length));
}

// The loop adds each pair's force to both of its atoms, so it has one thread.
template <index_t N>
contest lennard_jones() {
  constexpr index_t pairs = N * row_length;
  el::tensor<double, 2> places = between<double>(0, 0.2, N, 3);
  places(range{}, 0) += el::arange<double>(N);
  return race(
      [](auto& slopes, auto& atoms, auto& first, auto& second) {
        const auto energy = [&](auto x) {
          const auto inverse = 1 / el::sum<1>(el::square(el::take(x, first) - el::take(x, second)));
          const auto sixth = inverse * inverse * inverse;
          return el::sum(4 * sixth * (sixth - 1));
        };
        el::tie(slopes) = el::grad(energy, atoms);
      },
      [](double* slopes, const double* x, const int* first, const int* second) {
        std::fill_n(slopes, 3 * N, 0.0);
        for (index_t p = 0; p < pairs; ++p) {
          const index_t a = 3 * index_t{first[p]}, b = 3 * index_t{second[p]};
          const std::array apart{x[a] - x[b], x[a + 1] - x[b + 1], x[a + 2] - x[b + 2]};
          const double inverse = 1 / (apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
          const double sixth = inverse * inverse * inverse, scale = 24 * sixth * (1 - 2 * sixth) * inverse;
          for (int c = 0; c < 3; ++c) slopes[a + c] += scale * apart[c], slopes[b + c] -= scale * apart[c];
        }
      },
      el::tensor<double, 2>(N, 3), std::move(places), el::eval(el::arange<int>(pairs) / row_length),
      el::eval(el::reshape(nearby_columns<N>(), pairs)));
}

const rows added("Simulations", {{"A sparse product with rows of 7, 10^4 rows", fixed_rows<10'000>},
                                 {"A sparse product with rows of 7, 10^6 rows", fixed_rows<1'000'000>},
                                 {"A sparse product by `scatter_add`, 10^4 rows", listed_terms<10'000>},
                                 {"A sparse product by `scatter_add`, 10^6 rows", listed_terms<1'000'000>},
                                 {"Lennard-Jones forces by `grad`, 2000 atoms", lennard_jones<2000>},
                                 {"Lennard-Jones forces by `grad`, 200,000 atoms", lennard_jones<200'000>}});

}  // namespace
}  // namespace bench
