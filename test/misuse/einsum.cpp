// Bad subscripts, each with its first message. Case 0 is the nearest code that must compile.
#include "etl_like/etl_like.hpp"

namespace el = etl_like;

void misuse([[maybe_unused]] el::tensor<float, 2>& x) {
#if CASE == 0
  el::einsum<"ij, ...j -> ...i">(x, x);
#elif CASE == 1  // expect: may hold only letters
  el::einsum<"i1,jk">(x, x);
#elif CASE == 2  // expect: one term, between commas, for each operand
  el::einsum<"ij,jk">(x);
#elif CASE == 3  // expect: one letter for each axis
  el::einsum<"ijk->i">(x);
#elif CASE == 4  // expect: repeated after
  el::einsum<"ij->ii">(x);
#elif CASE == 5  // expect: is in no operand
  el::einsum<"ij->k">(x);
#elif CASE == 6  // expect: cannot be summed
  el::einsum<"...j->j">(x);
#endif
}
