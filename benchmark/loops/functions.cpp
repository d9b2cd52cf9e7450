// Rows about what is computed for each element.
#include "engine/race.hpp"

namespace bench {
namespace {

constexpr index_t n = 1'000'000;
using byte = std::uint8_t;
using complex = std::complex<double>;

// y = formula(inputs...), beside y[i] = one(inputs[i]...).
template <class... Ts>
contest element_wise(auto formula, auto one, el::tensor<Ts, 1>... inputs) {
  using result = decltype(one(Ts{}...));
  return race([formula](auto& y, auto&... x) { y = formula(x...); },
              [one](auto on, result* y, const auto*... x) { on.each(0, n, [=](index_t i) { y[i] = one(x[i]...); }); },
              el::tensor<result, 1>(n), std::move(inputs)...);
}

contest sevenths() {
  return element_wise([](auto& x) { return x / 7; }, [](int x) { return x / 7; }, between<int>(-1e9, 1e9, n));
}

contest last_digits() {
  return element_wise([](auto& x) { return x % 1000; }, [](std::int64_t x) { return x % 1000; },
                      between<std::int64_t>(-1e18, 1e18, n));
}

contest average_bytes() {
  return element_wise([](auto& a, auto& b) { return el::cast<byte>((el::cast<int>(a) + b) / 2); },
                      [](byte a, byte b) { return static_cast<byte>((a + b) / 2); }, between<byte>(0, 256, n),
                      between<byte>(0, 256, n));
}

contest brighten_bytes() {
  return element_wise([](auto& x) { return el::cast<byte>(el::clip(el::cast<int>(x) * 3 / 2 - 20, 0, 255)); },
                      [](byte x) { return static_cast<byte>(std::clamp(x * 3 / 2 - 20, 0, 255)); },
                      between<byte>(0, 256, n));
}

contest squares() {
  return element_wise([](auto& x) { return el::pow(x, 2); }, [](float x) { return x * x; }, between<float>(-1, 1, n));
}

contest cubes() {
  return element_wise([](auto& x) { return el::pow(x, 3); }, [](float x) { return x * x * x; },
                      between<float>(-1, 1, n));
}

contest inverse_cubes() {
  return element_wise([](auto& x) { return el::pow(x, -1.5); }, [](double x) { return 1 / (x * std::sqrt(x)); },
                      between<double>(1, 9, n));
}

contest rare_power() {
  return element_wise([](auto& x, auto& y) { return el::where(x > 0.99F, el::pow(x, y), x); },
                      [](float x, float y) { return x > 0.99F ? std::pow(x, y) : x; }, between<float>(0, 1, n),
                      between<float>(0, 3, n));
}

contest guarded_log() {
  return element_wise([](auto& x) { return el::where(x > 0, el::log(x), 0); },
                      [](float x) { return x > 0 ? std::log(x) : 0; }, between<float>(-9, 1, n));
}

contest double_erf() {
  return element_wise([](auto& x) { return el::erf(x); }, [](double x) { return std::erf(x); },
                      between<double>(-3, 3, n));
}

contest double_pow() {
  return element_wise([](auto& x, auto& y) { return el::pow(x, y); }, [](double x, double y) { return std::pow(x, y); },
                      between<double>(0, 3, n), between<double>(0, 3, n));
}

template <class T>
contest large_angles() {
  return element_wise([](auto& x) { return el::sin(x); }, [](T x) { return std::sin(x); }, between<T>(0, 1e5, n));
}

contest complex_step() {
  return element_wise([](auto& z, auto& c) { return z * z + c; }, [](complex z, complex c) { return z * z + c; },
                      between<complex>(-1, 1, n), between<complex>(-1, 1, n));
}

contest complex_quotient() {
  return element_wise([](auto& a, auto& b) { return a / b; }, [](complex a, complex b) { return a / b; },
                      between<complex>(-1, 1, n), between<complex>(1, 2, n));
}

contest scale_rows() {
  constexpr index_t side = 1000;
  return race([](auto& y, auto& x, auto& w) { y = x * el::tanh(w); },
              [](auto on, float* y, const float* x, const float* w) {
                on.each(0, side, [=](index_t i) {
                  const float scale = std::tanh(w[i]);
                  for (index_t at = i * side; at < (i + 1) * side; ++at) y[at] = x[at] * scale;
                });
              },
              el::tensor<float, 2>(side, side), between<float>(0, 1, side, side), between<float>(0, 1, side, 1));
}

const rows added("Short programs", {{"`x / 7`, 10^6 `int32`", sevenths},
                                    {"`x % 1000`, 10^6 `int64`", last_digits},
                                    {"`(cast<int>(a) + b) / 2`, 10^6 bytes", average_bytes},
                                    {"`clip(cast<int>(x) * 3 / 2 - 20, 0, 255)`, 10^6 bytes", brighten_bytes},
                                    {"`pow(x, 2)`, 10^6", squares},
                                    {"`pow(x, 3)`, 10^6", cubes},
                                    {"`pow(x, -1.5)`, 10^6 `double`", inverse_cubes},
                                    {"`where(x > t, pow(x, y), x)`, 10^6, 1% true", rare_power},
                                    {"`where(x > 0, log(x), 0)`, 10^6, 10% true", guarded_log},
                                    {"`erf(x)`, 10^6 `double`", double_erf},
                                    {"`pow(x, y)`, 10^6 `double`", double_pow},
                                    {"`sin` of angles up to 10^5, 10^6", large_angles<float>},
                                    {"`sin` of angles up to 10^5, 10^6 `double`", large_angles<double>},
                                    {"`z * z + c`, 10^6 complex", complex_step},
                                    {"`a / b`, 10^6 complex", complex_quotient},
                                    {"`x * tanh(w)`, [1000, 1000] and [1000, 1]", scale_rows}});

}  // namespace

}  // namespace bench
