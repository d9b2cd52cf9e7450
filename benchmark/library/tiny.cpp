// The library's side of the calls on tiny tensors. The operands are tensors, as a user's are, and are made untimed.
#include <etl_like/etl_like.hpp>

#include "library/operands.hpp"

namespace bench::library {
namespace {

kernel add_half(const problem& p) {
  return [a = el::eval(input<1>(p, 0)), b = el::eval(input<1>(p, 1)), c = output<1>(p, 0)] { c = a + 0.5 * b; };
}

kernel dot(const problem& p) {
  return [a = el::eval(input<1>(p, 0)), b = el::eval(input<1>(p, 1)), c = p.out(0)] { *c = el::dot(a, b); };
}

kernel matmul(const problem& p) {
  return [a = el::eval(input<2>(p, 0)), b = el::eval(input<2>(p, 1)), c = output<2>(p, 0)] { c = el::matmul(a, b); };
}

kernel centre_rows(const problem& p) {
  return [x = el::eval(input<2>(p, 0)), y = output<2>(p, 0)] { y = x - el::mean<1>(x, el::keepdims); };
}

const registration registered("library",
                              {{"add_half", add_half}, {"dot", dot}, {"matmul", matmul}, {"centre_rows", centre_rows}});

}  // namespace
}  // namespace bench::library
