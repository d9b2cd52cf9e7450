// Products with narrow weights, on every width of register and set of instructions that this processor has.
#include "support/narrow.hpp"

#include <tbb/task_arena.h>

#include <cfenv>

#include "product/support.hpp"

using namespace suite;

namespace {

template <class Check>
void on_each_kernel(const Check& check) {
  for (int choice = 0; choice < 6; ++choice) {
    INFO("kernel " << choice);
    el::detail::cpu::tuning sizes;
    sizes.register_bytes = 16 << choice / 2;
    sizes.uses_dot_instructions = choice % 2 == 1;
    const tuning_scope scope(sizes);
    check();
  }
}

el::tensor<float, 2> bell(int seed, index_t rows, index_t columns) {
  return el::normal<float>(el::seed{seed}, rows, columns);
}

}  // namespace

TEST_CASE_TEMPLATE("narrow products of any shape and layout", Format, el::q8, el::q4, el::bfloat16) {
  for (int seed = 0; seed < seed_count(250); ++seed) {
    INFO("seed " << seed);
    dice d(seed);
    const tuning_scope sizes(random_tuning(d));
    const index_t m = random_side(d), n = random_side(d), k = m * n < 300 && d.one_in(3) ? 700 : random_side(d);
    const auto w = el::quantize<Format>(random_input<float, 2>(d, {n, k}).view());
    const auto check = [&](auto product, const oracle::array& wanted) {
      sample<float, 4> c(d, random_layout(d, wanted.shape, false));
      c.view() = product;
      const oracle::array written = to_array(c.view());
      CHECK_VALUES(written, wanted, 2e-4);
      c.expect(c.where, written);
      CHECK_VALUES((c.storage), c.memory);
    };
    auto x = random_input<float, 4>(d, with_batch(d, m, k)), g = random_input<float, 4>(d, with_batch(d, m, n));
    check(el::matmul(x.view(), el::transpose(w)), plain_dense(as_multiplied<Format>(x.values(), k), to_array(w)));
    check(el::matmul(g.view(), w), plain_dense(g.values(), to_array(el::transpose(w))));
  }
}

TEST_CASE_TEMPLATE("the error of narrow products", Format, el::q8, el::q4, el::bfloat16) {
  const auto w = el::quantize<Format>(bell(1, 40, 1000));
  const el::tensor<float, 2> x = bell(2, 9, 1000) * el::exp(3 * bell(3, 9, 1000));
  const oracle::array doubt = std::same_as<Format, el::bfloat16>
                                  ? to_array(el::abs(x) / 255)
                                  : in_blocks(to_array(x), 1000, [](std::span<double> block) {
                                      std::ranges::fill(block, std::abs(peak_of(block)) / 253);
                                    });
  const auto bound = from_array<double, 2>(plain_dense(doubt, to_array(el::abs(w))));
  const auto exact = from_array<double, 2>(plain_dense(to_array(x), to_array(w)));
  CHECK_VALUES((el::reference(el::matmul(x, el::transpose(w)))), to_array(exact), 1e-12);
  on_each_kernel([&] { CHECK(el::all(el::abs(el::matmul(x, el::transpose(w)) - exact) <= bound).item()); });
}

TEST_CASE_TEMPLATE("no narrow product saturates", Format, el::q8, el::q4) {
  const el::tensor<float, 2> signs = el::broadcast_to(el::tensor<float, 2>{{127}, {-127}}, 2, 64);
  const auto w = el::quantize<Format>(el::where(el::arange(64) % 32 == 0, -signs, signs));
  const oracle::array wanted = plain_dense(to_array(signs), to_array(w));
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    on_each_kernel(
        [&] { CHECK_VALUES((el::matmul(signs, el::transpose(w))), wanted, mode == FE_TONEAREST ? 0 : 0.01); });
  }
}

TEST_CASE_TEMPLATE("what is not finite reaches only its own row", Format, el::q8, el::q4, el::bfloat16) {
  const auto w = el::quantize<Format>(el::abs(bell(1, 20, 70)) + 4);
  el::tensor<float, 2> x = bell(2, 19, 70);
  const el::tensor<float, 2> tame = x;
  x(1, 69) = suite::nan, x(3, 0) = inf, x(4, 40) = -inf, x(17, 1) = inf, x(17, 65) = -inf;
  x[5] = 0, x[6] *= 0x1p112F, x[7] *= 0x1p-90F;
  const el::tensor<float, 2> turned = el::transpose(x);
  on_each_kernel([&] {
    el::tensor<float, 2> wanted = el::matmul(tame, el::transpose(w));
    wanted[1] = suite::nan, wanted[3] = inf, wanted[4] = -inf, wanted[17] = suite::nan, wanted[5] = 0;
    for (const el::view<const float, 2>& rows : {el::view<const float, 2>(x), el::transpose(turned)}) {
      el::tensor<float, 2> y = el::matmul(rows, el::transpose(w));
      y[6] *= 0x1p-112F, y[7] *= 0x1p90F;
      CHECK_VALUES(y, to_array(wanted), 1e-5);
    }
  });
}

TEST_CASE_TEMPLATE("narrow products fuse, and keep their bits on any threads", Format, el::q8, el::q4, el::bfloat16) {
  const auto w = el::quantize<Format>(bell(1, 600, 600));
  const el::tensor<float, 1> bias = bell(3, 1, 600)[0];
  for (const index_t rows : {1, 300}) {
    el::tensor<float, 2> x = bell(2, rows, 600);
    const auto layer = el::tanh(el::matmul(x, el::transpose(w)) / 30 + bias);
    CHECK(el::explain(layer).passes == 1);
    CHECK(el::explain(layer).scratch_bytes < 600 * 600 * 2);
    const el::tensor<float, 2> y = layer;
    for (const int threads : {1, 3})
      tbb::task_arena(threads).execute([&] { CHECK(el::all(el::eval(layer) == y).item()); });
    x = layer;
    CHECK(el::all(x == y).item());
  }
}

TEST_CASE("a narrow weight takes vectors, narrow operands and wider ones") {
  const auto w = el::quantize<el::q8>(bell(1, 5, 40));
  const el::tensor<el::half, 1> x = el::cast<el::half>(bell(2, 1, 40)[0]);
  const oracle::array rounded = plain_dense(as_multiplied<el::q8>(to_array(x), 40), to_array(w));
  CHECK_VALUES((el::matmul(w, x)), rounded, 1e-5);
  CHECK_VALUES((el::matmul(x, el::matrix_transpose(w))), rounded, 1e-5);
  CHECK_VALUES((el::matmul(w, el::cast<double>(x))), plain_dense(to_array(x), to_array(w)), 1e-12);
  CHECK_VALUES((el::matmul(el::slice<0>(w, 0, 5), x)), plain_dense(to_array(x), to_array(w)), 1e-5);
  CHECK_VALUES((el::matmul(w, el::transpose(w))), plain_dense(to_array(w), to_array(w)), 1e-5);
}

TEST_CASE("integers with a scale are never stored widened") {
  const el::tensor<std::int8_t, 2> w = el::saturate_cast<std::int8_t>(40 * bell(1, 900, 800));
  const el::tensor<float, 2> x = bell(2, 3, 800), of_rows = bell(3, 900, 1);
  const el::tensor<float, 1> of_terms = x[1];
  const auto check = [&](const auto& scaled) {
    const auto product = el::matmul(x, el::transpose(scaled));
    CHECK(el::explain(product).scratch_bytes < 900 * 800);
    CHECK_VALUES(product, plain_dense(to_array(x), to_array(scaled)), 3e-4);
  };
  check(w), check(el::cast<float>(w)), check(w * 0.05F), check(0.05 * w), check(w * of_rows), check(of_terms * w);
  check(el::cast<float>(w) * (of_rows / 127));
}
