// Prints results for against_python.py, which has the same inputs. A line is a name, a shape, "=" and the values.
#include <etl_like/fft.hpp>
#include <etl_like/grad.hpp>
#include <iomanip>
#include <iostream>

namespace el = etl_like;
namespace fft = el::fft;

namespace {

using complex = std::complex<double>;
constexpr complex i{0, 1};

template <class E>
void show(const char* name, const E& e) {
  const el::tensor<complex, E::rank> values = e;
  std::cout << name;
  for (const el::index_t extent : values.shape()) std::cout << ' ' << extent;
  std::cout << " =" << std::setprecision(17);
  for (const complex value : values) std::cout << ' ' << value.real() << ' ' << value.imag();
  std::cout << '\n';
}

el::tensor<double, 2> wave(double pace, el::index_t rows, el::index_t columns) {
  return el::reshape(el::sin(pace * el::square(el::arange<double>(1, rows * columns + 1))), rows, columns);
}

void show_transforms(const el::tensor<double, 2>& x, const el::tensor<complex, 2>& z) {
  show("fft", fft::fft<0, 1>(z));
  show("ifft", fft::ifft<0>(z));
  show("rfft", fft::rfft<1, 0>(x));
  show("irfft", fft::irfft<0, 1>(z));
  show("irfft_cut", fft::irfft(z, 7));
  show("irfft_filled", fft::irfft<0>(z, 16));
  show("fftfreq",
       el::concatenate<0>(fft::fftfreq<double>(5, 0.1), fft::fftfreq<double>(6), fft::rfftfreq<double>(7, 2)));
  show("fftshift", fft::fftshift<0, 1>(z));
  show("ifftshift", fft::ifftshift(z));
  show("stft", fft::stft(x, fft::hann<double>(8), 3));
  show("stft_complex", fft::stft(z[0], fft::hann<double>(5), 1));
  show("istft", fft::istft(z, fft::hann<double>(9), 2));
  show("istft_long", fft::istft(z, fft::hann<double>(8) + 1, 3, 40));
}

void show_gradients(const el::tensor<double, 2>& x, const el::tensor<complex, 2>& z) {
  const auto show_gradient = [](const char* name, const auto& at, auto f) {
    const auto shape = f(at).shape();
    const el::tensor<complex, 2> weights = wave(0.7, shape[0], shape[1]) + i * wave(0.9, shape[0], shape[1]);
    show(name, std::get<0>(el::grad([&](auto own) { return el::sum(el::real(f(own) * weights)); }, at)));
  };
  show_gradient("through_fft", z, [](auto own) { return fft::fft<0>(own) + fft::ifft(own); });
  show_gradient("through_rfft", x, [](auto own) { return fft::rfft<0, 1>(own); });
  show_gradient("through_irfft", z, [](auto own) { return fft::irfft(own, 8); });
  show_gradient("through_irfft_filled", z, [](auto own) { return fft::irfft<0>(own, 13); });
  show_gradient("through_istft", z,
                [](auto own) { return el::expand_dims<0>(fft::istft(own, fft::hann<double>(8), 2)); });
  el::variable<double, 1> signal(x[0]);
  el::sum(el::abs(fft::stft(signal, fft::hann<double>(6), 2))).backward();
  show("through_stft", signal.grad());
}

void show_sparse(const el::tensor<double, 2>& x) {
  const auto k = el::arange(30);
  const el::csr_matrix<double> a(9, 5, k * k % 9, k * 3 % 5, wave(0.3, 1, 30)[0]);
  show("sparse", el::matmul(a, x));
  show("sparse_turned", el::matmul(el::transpose(a), x(0, el::range{0, 9})));
}

}  // namespace

int main() {
  const el::tensor<double, 2> x = wave(0.1, 5, 11);
  const el::tensor<complex, 2> z = x + i * wave(0.2, 5, 11);
  show_transforms(x, z);
  show_gradients(x, z);
  show_sparse(x);
}
