// Each public function, on a variable. A result that has a gradient can be stored only in a variable, which either
// derives its backward pass or does not compile. test/misuse/variables.cpp has the functions that refuse a variable.
#include <sstream>

#include "etl_like/fft.hpp"
#include "etl_like/io.hpp"
#include "etl_like/linalg.hpp"
#include "grad/support.hpp"
#include "io/support.hpp"

namespace every_function {

extern el::variable<float, 1> v;
extern el::variable<float, 2> m;
extern el::variable<float, 3> lines;
extern el::variable<float, 4> images;
extern el::tensor<float, 2> t;
extern el::tensor<int, 1> labels;

struct total {
  float identity() const { return 0; }
  float step(float s, float x) const { return s + x; }
  float merge(float s, float x) const { return s + x; }
  float finish(float s, el::index_t) const { return s; }
};

#define PASSES(...) static_assert(std::remove_cvref_t<decltype(__VA_ARGS__)>::has_gradient)
#define PASSES_BOTH(f) \
  PASSES(f(m, t));     \
  PASSES(f(t, m))
#define COUNTS(...) static_assert(std::is_integral_v<el::value_t<decltype(__VA_ARGS__)>>)

// Of one operand.
PASSES(el::abs(m));
PASSES(el::acos(m));
PASSES(el::acosh(m));
PASSES(el::asin(m));
PASSES(el::asinh(m));
PASSES(el::atan(m));
PASSES(el::atanh(m));
PASSES(el::cbrt(m));
PASSES(el::ceil(m));
PASSES(el::conj(m));
PASSES(el::cos(m));
PASSES(el::cosh(m));
PASSES(el::erf(m));
PASSES(el::erfc(m));
PASSES(el::exp(m));
PASSES(el::lgamma(m));
PASSES(el::expm1(m));
PASSES(el::floor(m));
PASSES(el::log(m));
PASSES(el::log10(m));
PASSES(el::log1p(m));
PASSES(el::log2(m));
PASSES(el::real(m));
PASSES(el::reciprocal(m));
PASSES(el::round(m));
PASSES(el::rsqrt(m));
PASSES(el::sigmoid(m));
PASSES(el::sign(m));
PASSES(el::sin(m));
PASSES(el::sinh(m));
PASSES(el::sqrt(m));
PASSES(el::square(m));
PASSES(el::tan(m));
PASSES(el::tanh(m));
PASSES(el::trunc(m));
PASSES(el::cast<double>(m));
PASSES(el::saturate_cast<double>(m));
PASSES(el::eval(m));
PASSES(el::asum(m));
PASSES(el::logsumexp(m));
PASSES(el::max(m));
PASSES(el::mean(m));
PASSES(el::median(m));
PASSES(el::min(m));
PASSES(el::nanmax(m));
PASSES(el::nanmean(m));
PASSES(el::nanmin(m));
PASSES(el::nanstd(m));
PASSES(el::nansum(m));
PASSES(el::nanvar(m));
PASSES(el::norm(m));
PASSES(el::prod(m));
PASSES(el::stddev(m));
PASSES(el::sum(m));
PASSES(el::var(m));
PASSES(el::cumprod<0>(m));
PASSES(el::cumsum<0>(m));
PASSES(el::diff(m));
PASSES(el::sort(m));
PASSES(el::diagonal(m));
PASSES(el::trace(m));
PASSES(el::tril(m));
PASSES(el::triu(m));
PASSES(el::expand_dims<0>(m));
PASSES(el::flip(m));
PASSES(el::matrix_transpose(m));
PASSES(el::transpose(m));
PASSES(el::moveaxis<0, 1>(m));
PASSES(el::permute<1, 0>(m));
PASSES(el::squeeze<0>(m));
PASSES(el::bias_batch_mean(m));
PASSES(el::bias_batch_sum(m));
PASSES(el::bias_batch_var(m));
PASSES(el::bias_batch_mean_2d(m));
PASSES(el::bias_batch_sum_2d(m));
PASSES(el::linalg::inv(m));
PASSES(el::linalg::det(m));
PASSES(el::linalg::cholesky(m));
PASSES(nn::gelu(m));
PASSES(nn::gelu_tanh(m));
PASSES(nn::relu(m));
PASSES(nn::leaky_relu(m));
PASSES(nn::silu(m));
PASSES(nn::softplus(m));
PASSES(nn::softmax<1>(m));
PASSES(nn::log_softmax<1>(m));
PASSES(nn::layer_norm(m));
PASSES(el::bias_batch_mean_4d(images));
PASSES(el::bias_batch_sum_4d(images));
PASSES(nn::avg_pool2d(images));
PASSES(nn::max_pool2d(images));

// Of two, each of which is the variable in turn.
PASSES_BOTH(el::atan2);
PASSES_BOTH(el::copysign);
PASSES_BOTH(el::hypot);
PASSES_BOTH(el::logaddexp);
PASSES_BOTH(el::maximum);
PASSES_BOTH(el::minimum);
PASSES_BOTH(el::nextafter);
PASSES_BOTH(el::pow);
PASSES_BOTH(el::remainder);
PASSES_BOTH(el::floor_divide);
PASSES_BOTH(el::concatenate);
PASSES_BOTH(el::stack);
PASSES_BOTH(el::cross);
PASSES_BOTH(el::dot<1>);
PASSES_BOTH(el::matmul);
PASSES_BOTH(el::tensordot);
PASSES_BOTH(el::vecdot);
PASSES_BOTH(el::linalg::solve);
PASSES_BOTH(nn::dense);
PASSES_BOTH(nn::binary_cross_entropy);
PASSES_BOTH(nn::binary_cross_entropy_with_logits);
PASSES_BOTH(nn::cross_entropy);
PASSES_BOTH(nn::mse_loss);

// The others.
PASSES(el::along<0, 2>(v));
PASSES(el::bias_add(t, v));
PASSES(el::bias_add_2d(t, v));
PASSES(el::bias_add_4d(images, v));
PASSES(el::bias_batch_var_2d(m, v));
PASSES(el::bias_batch_var_4d(images, v));
PASSES(std::get<0>(el::broadcast_arrays(v, t)));
PASSES(el::broadcast_to(v, 2, 2));
PASSES(el::clip(t, v, 1));
PASSES(el::concatenate(std::vector{m}));
PASSES(el::einsum<"ij,j->i">(t, v));
PASSES(el::fft::ifft(el::fft::fft(m)));
PASSES(el::fft::irfft(el::fft::rfft(m)));
PASSES(el::fft::ifftshift(el::fft::fftshift(m)));
PASSES(el::fft::istft(el::fft::stft(m, t[0], 1), v, 1));
PASSES(el::imag(el::cast<std::complex<float>>(m)));
PASSES(el::map([](float p) { return p; }, m));
PASSES(el::correlate<1>(m, v));
PASSES(std::get<0>(el::meshgrid(v, v)));
PASSES(el::outer(v, v));
PASSES(el::pad(m, 1, 1));
PASSES(el::quantile(m, 0.5));
PASSES(el::reduce(m, total{}));
PASSES(el::repeat(m, 2));
PASSES(el::repeat(m, labels));
PASSES(el::reshape(m, -1));
PASSES(el::roll(m, 1));
PASSES(el::scaled_sum({1, 2}, t, m));
PASSES(el::slice<0>(m, 0, 1));
PASSES(el::sliding_window<0>(m, 2));
PASSES(el::take(m, labels));
PASSES(el::take_along_axis<0>(v, labels));
PASSES(el::tile(m, 2));
PASSES(el::topk(m, 1).values);
PASSES(el::unstack(m)[0]);
PASSES(el::where(t > 0, t, m));
PASSES(el::recompute([](auto x) { return x; }, m));
PASSES(std::get<0>(el::grad([](auto x) { return el::sum(x * x); }, m)));
PASSES(std::get<0>(el::value_and_grad([](auto x) { return el::sum(x * x); }, m)));
PASSES(std::get<0>(el::vjp([](auto x) { return x; }, m, t)));
PASSES(el::linalg::slogdet(m).logabsdet);
PASSES(el::linalg::eigh(m).eigenvectors);
PASSES(nn::adaptive_avg_pool2d(images, 1));
PASSES(nn::interpolate(images, 1));
PASSES(nn::attention(t, t, t, m));
PASSES(nn::batch_norm(t, v, v, v, v));
PASSES(nn::conv1d(lines, lines));
PASSES(nn::conv2d(images, images));
PASSES(nn::conv_transpose2d(images, images));
PASSES(nn::cross_entropy(t, labels, v));
PASSES(nn::dropout(m, 0.5, el::seed{1}));
PASSES(nn::embedding(labels, m));
PASSES(nn::group_norm(t, 1, v, v));
PASSES(nn::rms_norm(t, v));
PASSES(nn::rope(t, m, m));

// Backward passes by hand are formulas too.
PASSES(nn::gelu_backward(m, t));
PASSES(nn::gelu_tanh_backward(m, t));
PASSES(nn::leaky_relu_backward(m, t));
PASSES(nn::relu_backward(m, t));
PASSES(nn::sigmoid_backward(m, t));
PASSES(nn::silu_backward(m, t));
PASSES(nn::softplus_backward(m, t));
PASSES(nn::tanh_backward(m, t));
PASSES(nn::softmax_backward<1>(m, t));
PASSES(nn::log_softmax_backward<1>(m, t));
PASSES(nn::binary_cross_entropy_backward(m, t));
PASSES(nn::binary_cross_entropy_with_logits_backward(m, t));
PASSES(nn::cross_entropy_backward(m, t));
PASSES(nn::mse_loss_backward(m, t));
PASSES(nn::avg_pool2d_backward(images, images));
PASSES(nn::max_pool2d_backward(images, images));
PASSES(nn::dropout_backward(m, 0.5, el::seed{1}));
PASSES(nn::embedding_backward(m, labels, t));
PASSES(nn::rope_backward(m, t, t));
PASSES(std::get<0>(nn::attention_backward(m, t, t, t)));
PASSES(std::get<0>(nn::batch_norm_backward(m, t, v, v, v)));
PASSES(std::get<0>(nn::batch_norm_inference_backward(m, t, v, v, v)));
PASSES(std::get<0>(nn::conv1d_backward(lines, lines, lines)));
PASSES(std::get<0>(nn::conv2d_backward(images, images, images)));
PASSES(std::get<0>(nn::conv_transpose2d_backward(images, images, images)));
PASSES(std::get<0>(nn::dense_backward(m, t, t)));
PASSES(std::get<0>(nn::group_norm_backward(m, t, 1, v)));
PASSES(std::get<0>(nn::layer_norm_backward(m, t, v)));
PASSES(std::get<0>(nn::rms_norm_backward(m, t, v)));

// No gradient flows to integers and conditions.
COUNTS(el::all(m));
COUNTS(el::any(m));
COUNTS(el::argmax(m));
COUNTS(el::argmin(m));
COUNTS(el::argsort(m));
COUNTS(el::count_nonzero(m));
COUNTS(el::isfinite(m));
COUNTS(el::isinf(m));
COUNTS(el::isnan(m));
COUNTS(el::signbit(m));
COUNTS(el::histogram(m, 4));
COUNTS(el::histogram(m, 4, 0, 1));
COUNTS(el::isin(m, v));
COUNTS(el::logical_xor(m, m));
COUNTS(el::multinomial(el::seed{1}, m, 1));
COUNTS(el::nonzero(m)[0]);
COUNTS(el::searchsorted(v, m));

#undef PASSES
#undef PASSES_BOTH
#undef COUNTS

TEST_CASE("what takes only the shape, or says that it takes only the value, accepts a variable") {
  el::variable<float, 1> w{1, 2}, other;
  const auto doubled = w * 2;
  const el::tensor<float, 1> plain =
      el::zeros_like(w) + el::ones_like(w) + el::full_like(w, 2) + el::stop_gradient(doubled);
  CHECK(el::empty_like(doubled).size() == 2);
  CHECK(el::allclose(plain, doubled + 3));
  CHECK(el::allclose(el::reference(doubled), doubled));
  CHECK(el::explain(doubled).passes == 1);
  CHECK(el::explain(std::tuple{doubled, w + 1}).passes == 1);
  CHECK(el::all(el::histogram(doubled, 2) == 1).item());
  CHECK(el::multinomial(el::seed{1}, w - 1, 1).item() == 1);
  std::ostringstream text;
  text << doubled << w;
  CHECK(text.str() == "[2. 4.][1. 2.]");

  const io_test::scratch_folder folder;
  el::save_npy(folder / "w.npy", doubled);
  CHECK(el::allclose(el::load_npy<float, 1>(folder / "w.npy"), doubled));

  el::tie(w, other) = std::tuple{doubled, w};
  el::scatter_add(other, el::arange(2), w);
  CHECK(!other.is_leaf());
}

}  // namespace every_function
