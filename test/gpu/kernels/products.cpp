// Which kernel or library call takes a product, and that each gives the reference's answer.
#include "gpu/support/mirror.hpp"

namespace products_test {

using namespace test;

constexpr auto product = [](auto a, auto b) { return el::matmul(a, b); };
constexpr auto by_transpose = [](auto a, auto b) { return el::matmul(a, el::matrix_transpose(b)); };

// The mirrors hold multiples of 1/8, so these sums are exact.
TEST_CASE_TEMPLATE("a few vectors times a matrix, in either order and layout", W, float, el::bfloat16, std::int8_t) {
  std::mt19937 random(41);
  for (const el::shape_t<3>& sizes :
       {el::shape_t<3>{1, 16, 16}, {1, 528, 48}, {4, 80, 272}, {3, 4112, 16}, {2, 70, 21}}) {
    CAPTURE_SHAPE(sizes);
    const auto [m, k, n] = sizes;
    mirror<float, 2> x({m, k}, random);
    mirror<W, 2> by_terms({n, k}, random), by_outputs({k, n}, random);
    CHECK(matches_reference(by_transpose, 0, x, by_terms));
    CHECK(matches_reference(product, 0, x, by_outputs));
    mirror<float, 2> turned({k + 1, m}, random);
    CHECK(matches_reference(
        [](auto v, auto w) { return by_transpose(el::transpose(el::slice<0>(v, 1, v.extent(0))), w); }, 0, turned,
        by_terms));
    CHECK(matches_reference(by_transpose, 0, by_terms, x));
    CHECK(matches_reference([](auto w, auto v) { return by_transpose(el::transpose(w), v); }, 0, by_outputs, x));
  }
}

TEST_CASE_TEMPLATE("batches of vectors in any layout", T, el::half, double) {
  std::mt19937 random(42);
  for (int trial = 0; trial < 24; ++trial) {
    const index_t m = 1 + trial % 4, k = 8 * (1 + trial % 5), n = 8 * (1 + trial % 3);
    mirror<T, 4> x({2, 3, m, k}, random, trial % 2 == 1), w({trial % 3 == 0 ? 1 : 2, 3, k, n}, random, trial > 7);
    CHECK(matches_reference(product, sizeof(T) == 2 ? 1e-3 : 0, x, w));
  }
}

TEST_CASE_TEMPLATE("a few vectors times a quantised matrix", Format, el::q8, el::q4, el::bfloat16) {
  std::mt19937 random(43);
  for (const el::shape_t<3>& sizes : {el::shape_t<3>{1, 1, 1}, {1, 576, 37}, {4, 70, 130}, {2, 2100, 3}, {5, 70, 21}}) {
    CAPTURE_SHAPE(sizes);
    const auto [m, k, n] = sizes;
    mirror<float, 2> x({m, k}, random, m == 4), values({n, k}, random);
    const auto w = el::quantize<Format>(values.device());
    const el::tensor<float, 2> wide = el::quantize<Format>(values.host());
    CHECK(close(el::gpu::to_host(el::matmul(x.device(), el::transpose(w))), el::reference(by_transpose(x.host(), wide)),
                2e-6));
  }
}

TEST_CASE("a batch with several axes, or one that steps backwards") {
  std::mt19937 random(44);
  for (const index_t side : {8, 104, 105}) {
    for (const index_t gap : {0, 1}) {  // which leaves the matrices out of line for a list
      mirror<float, 4> a({2, side, 2, side + gap}, random), b({2, side, 2, side}, random);
      const auto by_heads = [&](auto p, auto q) {
        return by_transpose(el::permute<0, 2, 1, 3>(el::slice<3>(p, gap, gap + side)), el::permute<0, 2, 1, 3>(q));
      };
      CHECK(matches_reference(by_heads, 0, a, b));
#if defined(ETL_LIKE_TEST_RUNNER)
      const counting_chip chip;
      const auto counted = counts_of([&] { el::eval(by_heads(a.device(), b.device())); });
      CHECK(counted.launches == (side == 105 ? 4 : side == 104 ? 1 + gap : 1));
      CHECK(counted.library_calls == (side > 100 ? 1 : 0));
#endif
    }
  }
  for (const index_t side : {8, 7}) {
    mirror<el::half, 3> a({3, side, 15}, random), b({3, 15, side}, random), shared({1, 15, side}, random);
    const auto backwards = [](auto p, auto q) { return el::matmul(el::flip<0>(p), q); };
    CHECK(matches_reference(backwards, 1e-3, a, b));
    CHECK(matches_reference([&](auto p, auto q) { return backwards(el::slice<2>(p, 1, 15), el::slice<1>(q, 1, 15)); },
                            1e-3, a, shared));
  }
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("one row reads each weight once, 16 bytes at a time, in a launch that fills the chip") {
  constexpr index_t terms = 576, outputs = 1536;
  const runner::scoped_settings settings;
  settings->processors = 132;
  const el::gpu::tensor<float, 1> x(terms);
  const el::gpu::tensor<el::bfloat16, 2> by_terms(outputs, terms), by_outputs(terms, outputs);
  const auto nibbles = el::quantize<el::q4>(by_terms);
  el::gpu::tensor<float, 1> y(outputs);
  const auto loads_of = [&](const auto& formula) {
    const auto counted = counts_of([&] { y = formula; });
    CHECK(counted.queued() == 1);
    CHECK(counted.allocated_bytes == 0);
    CHECK(counted.blocks >= 132);
    return counted.wide_accesses;
  };
  constexpr index_t packs = terms * outputs / 8;
  CHECK(loads_of(el::matmul(x, by_outputs)) == packs);
  CHECK(loads_of(el::matmul(by_terms, x)) == 3 * packs);  // Two more are the row's.
  const el::gpu::tensor<float, 1> longer(terms + 1);
  CHECK(loads_of(el::matmul(by_terms, el::slice<0>(longer, 1, terms + 1))) == packs);
  CHECK(loads_of(el::matmul(nibbles, x)) == packs / 4);
}

TEST_CASE("a long dot product is left to the vendor") {
  const counting_chip chip;
  const el::gpu::tensor<float, 1> x(1 << 20);
  CHECK(counts_of([&] { el::eval(el::matmul(x, x)); }).library_calls == 1);
}
#endif

}  // namespace products_test
