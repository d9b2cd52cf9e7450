// An incompressible flow in a periodic square of side 2π, by the pseudo-spectral method.
#pragma once

#include <etl_like/fft.hpp>

namespace samples {

namespace el = etl_like;

class spectral_flow {
  using field = el::tensor<double, 2>;
  using spectrum = el::tensor<std::complex<double>, 2>;
  static constexpr std::complex<double> i{0, 1};

 public:
  spectral_flow(const field& vorticity, double viscosity, double dt)
      : n_(vorticity.extent(0)),
        dt_(dt),
        kx_(el::along<1, 2>(el::fft::rfftfreq(n_, 1. / static_cast<double>(n_)))),
        ky_(el::along<0, 2>(el::fft::fftfreq(n_, 1. / static_cast<double>(n_)))),
        w_(el::fft::rfft<0, 1>(vorticity)) {
    const auto squared = kx_ * kx_ + ky_ * ky_;
    to_stream_ = el::where(squared == 0, 0, 1 / squared);
    decay_ = el::exp(-viscosity * dt * squared);
    // The highest third of the frequencies would alias.
    resolved_ = 3 * el::maximum(kx_, el::abs(ky_)) < n_;
    find_change();
    last_change_ = change_;
  }

  // Adams and Bashforth's second-order step, with the viscosity taken exactly.
  void step() {
    w_ = decay_ * (w_ + dt_ * (1.5 * change_ - 0.5 * decay_ * last_change_));
    std::swap(change_, last_change_);
    find_change();
  }

  field vorticity() const { return el::fft::irfft<0, 1>(w_, n_); }
  double energy() const { return el::mean(vorticity() * el::fft::irfft<0, 1>(w_ * to_stream_, n_)) / 2; }

 private:
  // The flow carries its vorticity along.
  void find_change() {
    const auto in_space = [&](const auto& z) { return el::fft::irfft<0, 1>(z, n_); };
    const auto u = in_space(i * ky_ * to_stream_ * w_), v = in_space(-i * kx_ * to_stream_ * w_);
    change_ = -resolved_ * el::fft::rfft<0, 1>(u * in_space(i * kx_ * w_) + v * in_space(i * ky_ * w_));
  }

  el::index_t n_;
  double dt_;
  field kx_, ky_, to_stream_, decay_, resolved_;
  spectrum w_, change_, last_change_;
};

// Noise with eddies of about one size.
inline el::tensor<double, 2> eddies(el::index_t n) {
  const auto k = el::fft::fftfreq(n, 1. / static_cast<double>(n));
  const auto size = el::hypot(el::along<0, 2>(k), k);
  const el::tensor<double, 2> noise = el::real(el::fft::ifft<0, 1>(
      el::fft::fft<0, 1>(el::normal<double>(el::seed{1}, n, n)) * el::exp(-el::square(size - 10) / 8)));
  return noise * (5 / el::stddev(noise));
}

}  // namespace samples
