// The register tile, on every width of register that this processor has. The operands are such that every sum is exact.
#include <numeric>

#include "product/support.hpp"

using namespace suite;

namespace {

template <class A, class B, class C>
void check_products(int seeds) {
  for (int seed = 0; seed < seed_count(seeds); ++seed) {
    INFO("seed " << seed);
    dice d(seed);
    const tuning_scope sizes(random_tuning(d));
    const index_t m = random_side(d), n = random_side(d), k = m * n < 100 && d.one_in(3) ? 1500 : random_side(d);
    auto a = random_input<A, 4>(d, with_batch(d, m, k));
    auto b = random_input<B, 4>(d, with_batch(d, k, n));
    const oracle::array wanted = plain_product(a.values(), b.values());
    sample<C, 4> c(d, random_layout(d, wanted.shape, false));
    c.view() = el::matmul(a.view(), b.view());
    c.expect(c.where, wanted);
    CHECK_VALUES((c.storage), c.memory);
  }
}

}  // namespace

TEST_CASE("products of any shape and layout") {
  check_products<float, float, float>(500);
  check_products<double, double, double>(200);
}

TEST_CASE("products of mixed types") {
  check_products<float, el::bfloat16, float>(150);
  check_products<el::half, float, float>(100);
  check_products<el::bfloat16, el::half, float>(50);
  check_products<float, std::int8_t, float>(100);
  check_products<std::uint8_t, float, float>(50);
  check_products<float, std::int16_t, float>(50);
  check_products<float, double, double>(50);
  check_products<double, el::bfloat16, double>(50);
}

TEST_CASE_TEMPLATE("complex products", T, float, double) {
  using complex = std::complex<T>;
  for (int seed = 0; seed < seed_count(100); ++seed) {
    INFO("seed " << seed);
    dice d(seed);
    const tuning_scope sizes(random_tuning(d));
    const index_t m = random_side(d), n = random_side(d), k = random_side(d);
    const auto random_complex = [&](const oracle::extents& shape) {
      const layout l = random_layout(d, shape, false);
      tensor<complex, 1> storage(l.room);
      for (complex& z : storage) z = {static_cast<T>(d.below(9) - 4), static_cast<T>(d.below(9) - 4)};
      return el::view<complex, 2>(storage.data() + l.start, {shape[0], shape[1]}, {l.strides[0], l.strides[1]},
                                  storage.owner());
    };
    const auto a = random_complex({m, k}), b = random_complex({k, n}), c = random_complex({m, n});
    c.assign(el::matmul(a, b));
    index_t wrong = 0;
    for (index_t cell = 0; cell < m * n; ++cell) {
      complex total = 0;
      for (index_t i = 0; i < k; ++i) total += a(cell / n, i) * b(i, cell % n);
      wrong += total != c(cell / n, cell % n) ? 1 : 0;
    }
    CHECK(wrong == 0);
  }
}

// Terms of one sign are the worst that is common, since their roundings do not cancel with them.
TEST_CASE("the error of float products") {
  for (const index_t k : {64, 1024, 4608, 65536}) {
    for (const index_t m : {1, 64}) {
      const tensor<float, 4> a = el::uniform<float>(el::seed{1}, 1, 1, m, k),
                             b = el::uniform<float>(el::seed{2}, 1, 1, k, 128);
      const oracle::array exact = plain_product(to_array(a), to_array(b)), found = to_array(el::matmul(a, b));
      double error = 0;
      for (std::size_t i = 0; i < exact.values.size(); ++i)
        error = std::max(error, std::abs(found.values[i] / exact.values[i] - 1));
      INFO(m << " rows of " << k << " terms");
      CHECK(error < 3e-6);
    }
  }
}

TEST_CASE("the error of one row times a wide matrix") {
  const tensor<float, 1> a = el::uniform<float>(el::seed{1}, 65536), row = el::uniform<float>(el::seed{2}, 8195) + 1;
  const tensor<float, 1> found = el::matmul(a, el::broadcast_to(row, a.size(), row.size()));
  const double total = std::accumulate(a.begin(), a.end(), 0.0);
  double error = 0;
  for (index_t i = 0; i < row.size(); ++i) error = std::max(error, std::abs(found(i) / (total * row(i)) - 1));
  CHECK(error < 1e-6);
}

TEST_CASE("an infinity or NaN reaches only its own row and column") {
  for (const index_t side : {3, 17, 70}) {
    tensor<float, 2> a = el::ones<float>(side, side), b = a;
    a(1, side - 1) = inf;
    b(side - 1, 2) = suite::nan;
    const tensor<float, 2> c = el::matmul(a, b);
    CHECK(el::sum(el::isnan(c)).item() == side);
    CHECK(el::sum(c == inf).item() == side - 1);
  }
}

TEST_CASE("products of the highest rank") {
  const tensor<float, el::max_rank> x = el::reshape(el::arange<float>(8), 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2);
  CHECK_VALUES((el::reshape(el::eval(el::matmul(x, x)), 8)), vec({2, 3, 6, 11, 46, 55, 66, 79}));
}
