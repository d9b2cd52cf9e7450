// The short-time Fourier transform, with PyTorch's defaults.
#pragma once

#include <numbers>

#include "etl_like/fft/transform.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Window>
index_t checked_window(const char* operation, const Window& window, index_t hop) {
  static_assert(Window::rank == 1 && !complex_number<value_t<Window>>, "etl_like: a window is a real vector");
  if (window.size() < 1 || hop < 1)
    throw_shape_error(operation, "the window's shape {} and the hop {} must be 1 or more", window.shape(),
                      shape_t<1>{hop});
  return window.size();
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::fft::inline ETL_LIKE_ISA {

/// The periodic Hann window.
template <std::floating_point T>
auto hann(index_t n) {
  const auto k = arange<double>(n);
  return cast<T>(where(k == 0 && n == 1, 1, square(sin(k * (std::numbers::pi / static_cast<double>(n))))));
}

/// The spectra of frames of `signal` [..., samples], each times `window`, as [..., frequencies, frames]. Frame i is
/// centred on sample i × hop, and the signal is reflected at its ends. A real signal gives `rfft`'s frequencies.
template <expression Signal, expression Window>
auto stft(const Signal& signal, const Window& window, index_t hop) {
  const index_t size = detail::checked_window("stft", window, hop);
  if (signal.extent(-1) <= size / 2)
    detail::throw_shape_error("stft", "the signal {} must be longer than half of the window {}", signal.shape(),
                              window.shape());
  const auto all = sliding_window<-1>(pad<-1>(signal, size / 2, size / 2, reflect), size);
  const auto frames = slice<-2>(all, 0, all.extent(-2), hop) * window;
  if constexpr (detail::complex_number<value_t<Signal>>) {
    return matrix_transpose(fft(frames));
  } else {
    return matrix_transpose(rfft(frames));
  }
}

/// The real signal of `length` samples whose `stft` is nearest to `spectra`. Throws `std::invalid_argument` if the
/// windows leave a gap in it.
template <expression Spectra, expression Window>
auto istft(const Spectra& spectra, const Window& window, index_t hop, index_t length) {
  static_assert(Spectra::rank >= 2, "etl_like: istft takes spectra [..., frequencies, frames]");
  const index_t size = detail::checked_window("istft", window, hop), frames = spectra.extent(-1);
  if (spectra.extent(-2) != size / 2 + 1 || frames < 1)
    detail::throw_shape_error("istft", "spectra {} do not go with a window {}", spectra.shape(), window.shape());
  detail::checked_count("istft", shape_t<1>{length});
  // For each sample, its place in each frame that may hold it.
  const auto time = expand_dims<1>(arange(length) + size / 2);
  const auto frame = time / hop - arange((size + hop - 1) / hop);
  const auto place = time - frame * hop;
  const tensor<bool, 2> is_inside = frame >= 0 && frame < frames && place < size;
  const tensor<index_t, 2> places = where(is_inside, place, 0), terms = where(is_inside, frame * size + place, 0);

  const auto weights = where(is_inside, take(window, places), 0);
  const auto overlap = sum<1>(square(weights));
  const auto is_past_the_end = arange(length) + size / 2 >= (frames - 1) * hop + size;
  if (any(overlap < 1e-11 && !is_past_the_end).item())
    throw std::invalid_argument("istft: the windows are 0 at some sample; use a shorter hop");
  shape_t<Spectra::rank - 1> flat{};
  std::copy_n(spectra.shape().begin(), flat.size(), flat.begin());
  flat.back() = frames * size;
  const auto pieces = take<-1>(reshape(irfft(matrix_transpose(spectra), size), flat), terms);
  return sum<-1>(where(is_inside, pieces * weights, 0)) /
         along<-1, Spectra::rank - 1>(where(is_past_the_end, 1, overlap));
}

/// The same, from the first frame's centre to the last one's.
template <expression Spectra, expression Window>
auto istft(const Spectra& spectra, const Window& window, index_t hop) {
  return istft(spectra, window, hop, (spectra.extent(-1) - 1) * hop + window.size() % 2);
}

}  // namespace etl_like::fft::inline ETL_LIKE_ISA
