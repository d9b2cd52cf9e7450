// Calls the code that the library chooses at run time. check.py runs it on processors that lack some instructions.
#include "etl_like/etl_like.hpp"

namespace el = etl_like;

int main() {
  const el::tensor<double, 1> falling = -el::arange(1000);
  const bool sorts = el::all(el::argsort(falling) == 999 - el::arange(1000)).item() &&
                     el::all(el::sort(falling) == el::arange(1000) - 999).item();
  const el::tensor<el::half, 2> ones = el::ones<el::half>(40, 40);
  return sorts && el::all(el::matmul(ones, ones) == 40).item() ? 0 : 1;
}
