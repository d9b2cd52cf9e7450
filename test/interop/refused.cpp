// Sharing a variable must not compile.
#include "etl_like/dlpack.hpp"
#include "etl_like/grad.hpp"

void* share(const etl_like::variable<float, 1>& w) {
#if CASE == 1  // expect: share x.value
  return etl_like::to_dlpack(w);
#else
  return etl_like::to_dlpack(w.value());
#endif
}
