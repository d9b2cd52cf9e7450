// Fourier transforms, against sums by their definition.
#include <tbb/task_arena.h>

#include <numbers>

#include "etl_like/fft.hpp"
#include "support/fork.hpp"
#include "support/tuning.hpp"

using namespace suite;

namespace {

using complex = std::complex<double>;
using spectrum = el::tensor<complex, 3>;

// The first `count` frequencies.
spectrum plain_transform(const spectrum& z, int axis, double sign, index_t count = -1) {
  el::shape_t<3> shape = z.shape();
  const index_t n = shape[axis];
  if (count >= 0) shape[axis] = count;
  spectrum result(shape);
  for (index_t i = 0; i < result.size(); ++i) {
    el::shape_t<3> at{i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]};
    const index_t k = at[axis];
    for (at[axis] = 0; at[axis] < n; ++at[axis]) {
      const double turns = static_cast<double>(k * at[axis] % n) / static_cast<double>(n);
      result.data()[i] += z(at[0], at[1], at[2]) * std::polar(1., sign * 2 * std::numbers::pi * turns);
    }
  }
  return result;
}

bool is_near(const spectrum& got, const spectrum& wanted, double share) {
  return got.shape() == wanted.shape() && el::norm(got - wanted).item() <= share * el::norm(wanted).item();
}

}  // namespace

TEST_CASE_TEMPLATE("transforms of any shape and layout", T, float, double) {
  const double share = sizeof(T) == 4 ? 1e-6 : 1e-14;
  for (int seed = 0; seed < seed_count(120); ++seed) {
    INFO("seed " << seed);
    dice d(seed);
    const tuning_scope sizes(random_tuning(d));
    const oracle::extents shape = random_shape(d, 3, 700);
    auto real = random_input<T, 3>(d, shape);
    sample<T, 3> back(d, random_layout(d, shape, false));
    const auto x = real.view();
    const spectrum half = el::fft::rfft<0, 1>(x);
    CHECK(is_near(half, plain_transform(plain_transform(x, 1, -1, shape[1] / 2 + 1), 0, -1), share));
    back.view() = el::fft::irfft<2, 0>(el::fft::rfft<2, 0>(x), shape[0]);
    CHECK(is_near(back.view(), x, share));

    const spectrum given = x + el::flip(x) * complex(0, 2);
    el::tensor<std::complex<T>, 3> z = given;
    CHECK(is_near(el::fft::ifft<1>(z) * shape[1], plain_transform(given, 1, 1), share));
    const auto doubled = el::permute<2, 0, 1>(2 * el::permute<1, 2, 0>(z));
    CHECK(is_near(el::fft::ifft<0>(el::fft::fft<0>(doubled) - el::fft::fft<0>(z)) + doubled, 3 * given, share));
    const auto means = el::broadcast_to(el::mean<1>(z, el::keepdims), z.shape());
    CHECK(is_near(el::fft::fft(means * 2) + means, plain_transform(means * 2, 2, -1) + means, 4 * share));
    z = el::fft::fft(z + 0);
    CHECK(is_near(z, plain_transform(given, 2, -1), share));
  }
}

TEST_CASE("the manual's example of a transform") {
  const el::tensor<double, 1> signal = el::sin(el::arange<double>(64) * (std::numbers::pi / 8)) + el::arange(64) % 2;
  const auto spectrum = el::fft::rfft(signal);
  const auto frequency = el::fft::rfftfreq<double>(signal.size(), 0.01);  // in hertz, for 100 samples a second
  const el::tensor<double, 1> smooth = el::fft::irfft(el::where(frequency < 10, spectrum, 0), signal.size());
  CHECK_VALUES(smooth, to_array(signal - el::arange(64) % 2 + 0.5), 1e-13);
  CHECK_VALUES((el::reference(el::fft::irfft(spectrum))), to_array(signal), 1e-13);
}

TEST_CASE("what surrounds a batch of transforms shares their pass, and their bits do not depend on the threads") {
  const el::tensor<float, 2> x = el::normal<float>(el::seed{1}, 3000, 100);
  const auto loudest = el::max<1>(el::abs(el::fft::rfft(x * x[0])));
  CHECK(el::explain(loudest).passes == 1);
  CHECK(el::explain(el::fft::irfft(2 * el::fft::rfft(x - el::mean<1>(x, el::keepdims)))).passes == 1);
  CHECK(el::explain(el::fft::stft(el::reshape(x, -1), x[0], 10)).scratch_bytes < 1 << 20);
  const el::tensor<float, 1> y = loudest;
  tbb::task_arena(1).execute([&] { CHECK(el::all(el::eval(loudest) == y).item()); });
  CHECK(el::max(el::abs(el::fft::rfft(x[77] * x[0]))).item() == y(77));
}

TEST_CASE("plans are made and dropped on several threads, and beside a fork") {
  const auto sums_ones = [] {
    bool is_right = true;
    for (index_t n = 1; n < 90; ++n) is_right &= std::abs(el::fft::fft(el::ones<double>(n))[0].item() - 1. * n) < 1e-9;
    return is_right;
  };
  std::thread other([&] { CHECK(sums_ones()); });
  CHECK(sums_ones());
  other.join();
  if (!is_sanitized) CHECK(succeeds_in_children(5, sums_ones));
}

TEST_CASE("transforms refuse what has no length") {
  CHECK(el::eval(el::fft::rfft(el::zeros<float>(0, 6))).shape() == el::shape_t<2>{0, 4});
  CHECK_THROWS_WITH_AS(el::fft::fft(el::zeros<float>(3, 0)),
                       "fft: the length is [0] for the shape [3, 0], but must be from 1 to 2^31 - 1", el::shape_error);
  const auto window = el::fft::hann<float>(8);
  CHECK_THROWS_AS(el::fft::stft(el::zeros<float>(4), window, 2), el::shape_error);
  CHECK_THROWS_AS(el::fft::stft(el::zeros<float>(40), window, 0), el::shape_error);
  CHECK_THROWS_WITH(el::fft::istft(el::zeros<float>(5, 4), window, 8),
                    "istft: the windows are 0 at some sample; use a shorter hop");
}

TEST_CASE("istft undoes stft for each signal of a batch") {
  const el::tensor<double, 3> signals = el::normal<double>(el::seed{9}, 2, 3, 40);
  const auto window = el::fft::hann<double>(8);
  CHECK(el::max(el::abs(el::fft::istft(el::fft::stft(signals, window, 2), window, 2) - signals)).item() < 1e-13);
}
