// Values for printers.py to look at.
#include <etl_like/grad.hpp>

namespace el = etl_like;

int main() {
  const el::tensor<float, 2> matrix{{1, 2.5, 3}, {4, 5, 6}}, none;
  const auto turned = el::flip<0>(el::transpose(matrix));
  const el::tensor<std::int8_t, 1> bytes{-1, 65};
  const auto thin = el::along<0, 2>(bytes);
  const el::tensor<el::half, 1> halves{0.5, -2};
  const el::tensor<el::bfloat16, 1> brains{0.5, -2};
  const el::tensor<std::complex<double>, 1> waves{{1, -2}};
  const el::tensor<bool, 0> truth;
  const el::variable<float, 2> weight(matrix);
  [[maybe_unused]] const auto& same = bytes;
  return 0;  // stop here
}
