// Calls the code that the library chooses at run time. check.py runs it on processors that lack some instructions.
#include "etl_like/etl_like.hpp"

namespace el = etl_like;

int main() {
  const el::tensor<double, 1> falling = -el::arange(1000);
  const bool sorts = el::all(el::argsort(falling) == 999 - el::arange(1000)).item() &&
                     el::all(el::sort(falling) == el::arange(1000) - 999).item();
  const el::tensor<el::half, 2> ones = el::ones<el::half>(40, 40);
  const el::tensor<float, 2> x = 127 * el::ones<float>(40, 40);
  const auto multiplies = [&](const auto& w) { return el::all(el::abs(el::matmul(w, x) - 40 * 127) < 4).item(); };
  const bool narrows = multiplies(el::quantize<el::q8>(ones)) && multiplies(el::quantize<el::q4>(ones)) &&
                       multiplies(el::quantize<el::bfloat16>(ones));
  return sorts && narrows && el::all(el::matmul(ones, ones) == 40).item() ? 0 : 1;
}
