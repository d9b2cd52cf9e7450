// OpenBLAS's sum of magnitudes.
#include <cblas.h>

#include <sstream>

#include "core/implementation.hpp"

namespace bench::openblas {
namespace {

kernel asum(const problem& p) {
  openblas_set_num_threads(p.threads);
  return [n = static_cast<blasint>(p.dims<1>()[0]), x = p.in(0), total = p.out(0)] { *total = cblas_sasum(n, x, 1); };
}

std::string version() {
  std::string name, number;
  std::istringstream(openblas_get_config()) >> name >> number;
  return number;
}

const registration registered("OpenBLAS", {{"asum", asum}}, version());

}  // namespace
}  // namespace bench::openblas
