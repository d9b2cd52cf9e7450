// A step of the spectral flow sample, beside a loop around FFTW and beside SciPy. Each answer is the vorticity after
// three steps.
#include <fftw3.h>

#include "engine/python.hpp"
#include "engine/race.hpp"
#include "spectral_flow/flow.hpp"

namespace bench {
namespace {

constexpr double viscosity = 2e-4, dt = 1e-5;  // so short that the flow stays as it is while it is timed

// With FFTW's own two-dimensional plans, which it has measured. On threads the four inverse transforms run at once.
template <class On>
class by_hand {
  using complex = std::complex<double>;

 public:
  explicit by_hand(const el::tensor<double, 2>& start)
      : n_(start.extent(0)),
        half_(n_ / 2 + 1),
        spectra_(4, n_, half_),
        fields_(4, n_, n_),
        w_(n_, half_),
        change_(w_),
        last_(w_),
        decay_(n_, half_),
        to_stream_(decay_) {
    const auto side = static_cast<int>(n_);
    forward_.reset(fftw_plan_dft_r2c_2d(side, side, fields_.data(), raw(w_.data()), FFTW_MEASURE), fftw_destroy_plan);
    back_.reset(fftw_plan_dft_c2r_2d(side, side, raw(spectra_.data()), fields_.data(), FFTW_MEASURE),
                fftw_destroy_plan);
    fftw_forget_wisdom();  // or our plans would gain by it
    fields_[0] = start;
    fftw_execute(forward_.get());
    each_frequency([&](index_t at, double kx, double ky) {
      decay_.data()[at] = std::exp(-viscosity * dt * (kx * kx + ky * ky));
      to_stream_.data()[at] = at == 0 ? 0 : 1 / (kx * kx + ky * ky);
    });
    advance(0, 0);
    last_ = change_;
  }

  void step() { advance(1.5 * dt, 0.5 * dt); }
  el::tensor<double, 2> vorticity() const { return el::fft::irfft<0, 1>(w_, n_); }

 private:
  static fftw_complex* raw(complex* z) { return reinterpret_cast<fftw_complex*>(z); }

  void each_frequency(auto visit) const {
    On::each(0, n_, [=, n = n_, half = half_](index_t row) {
      const auto ky = static_cast<double>(2 * row < n ? row : row - n);
      for (int column = 0; column < half; ++column) visit(row * half + column, column, ky);
    });
  }

  void advance(double now, double before) {
    const index_t size = n_ * half_, pixels = n_ * n_;
    const double scale = 1 / static_cast<double>(pixels), limit = static_cast<double>(n_) / 3;
    each_frequency([=, w = w_.data(), change = change_.data(), last = last_.data(), decay = decay_.data(),
                    to_stream = to_stream_.data(), z = spectra_.data()](index_t at, double kx, double ky) {
      if (now != 0) w[at] = decay[at] * (w[at] + now * change[at] - before * decay[at] * last[at]);
      const complex turned = complex(-w[at].imag(), w[at].real()) * scale;
      z[at] = ky * to_stream[at] * turned, z[size + at] = -kx * to_stream[at] * turned;
      z[2 * size + at] = kx * turned, z[3 * size + at] = ky * turned;
    });
    On::each(0, 4, [&](index_t k) { fftw_execute_dft_c2r(back_.get(), raw(&spectra_(k, 0, 0)), &fields_(k, 0, 0)); });
    On::each(0, pixels, [=, f = fields_.data()](index_t i) {
      f[i] = f[i] * f[2 * pixels + i] + f[pixels + i] * f[3 * pixels + i];
    });
    std::swap(change_, last_);
    fftw_execute_dft_r2c(forward_.get(), fields_.data(), raw(change_.data()));
    each_frequency([=, change = change_.data()](index_t at, double kx, double ky) {
      change[at] *= std::max(kx, std::abs(ky)) < limit ? -1. : 0.;
    });
  }

  index_t n_, half_;
  el::tensor<complex, 3> spectra_;
  el::tensor<double, 3> fields_;
  el::tensor<complex, 2> w_, change_, last_;
  el::tensor<double, 2> decay_, to_stream_;
  std::shared_ptr<fftw_plan_s> forward_, back_;
};

template <class Flow>
entrant stepping(const std::string& name, const Flow& start) {
  const auto flow = std::make_shared<Flow>(start);
  return {name, timed([flow] { flow->step(); }), [start] {
            Flow own = start;
            for (int step = 0; step < 3; ++step) own.step();
            const auto field = own.vorticity();
            return answer_of(field.data(), field.size());
          }};
}

contest flow_step(index_t n, bool beside_scipy) {
  const auto start = samples::eddies(n);
  const entrant own = stepping(ours, samples::spectral_flow(start, viscosity, dt));
  share(start, el::tensor<double, 1>{viscosity, dt});
  if (beside_scipy) return compared({own, in_python("SciPy", "arrays.spectral.Flow")}, 1e-10);
  return compared(
      {own, stepping("FFTW, serial", by_hand<serial>(start)), stepping("FFTW, TBB", by_hand<threaded>(start))}, 1e-10);
}

std::vector<row> sizes(bool beside_scipy) {
  return {{"256²", [=] { return flow_step(256, beside_scipy); }},
          {"1024²", [=] { return flow_step(1024, beside_scipy); }}};
}

const rows beside_a_loop("A spectral flow's step, beside a loop around FFTW", sizes(false));
const rows beside_python("A spectral flow's step, beside NumPy and SciPy", sizes(true));

}  // namespace
}  // namespace bench
