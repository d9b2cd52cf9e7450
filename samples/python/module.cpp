// A Python module of one fused kernel, in two forms.
#include <etl_like/nanobind.hpp>

namespace el = etl_like;
namespace nb = nanobind;

namespace {

auto standardised(const el::view<const float, 2>& x) {
  return (x - el::mean<1>(x, el::keepdims)) * el::rsqrt(el::var<1>(x, el::keepdims) + 1e-5F);
}

el::tensor<float, 2> standardise(const el::view<const float, 2>& x) { return standardised(x); }

void standardise_in_place(const el::view<float, 2>& x) { x = standardised(x); }

}  // namespace

NB_MODULE(fused, module) {
  module.def("standardise", standardise, nb::call_guard<nb::gil_scoped_release>());
  module.def("standardise_in_place", standardise_in_place, nb::call_guard<nb::gil_scoped_release>());
}
