// Built twice, with SIDE naming the instruction set. Both copies instantiate the same formulas.
#include "side.hpp"

#include "etl_like/etl_like.hpp"

namespace el = etl_like;

// Outside any unnamed namespace, so that its kernels are ones that the linker could merge.
struct lane_count {
  template <class L>
  L operator()(L) const {
    return L(static_cast<int>(sizeof(L) / sizeof(float)));
  }
};

namespace {

std::array<int, 2> lanes_used() {
  // Too short for a main loop, so each call sees one register.
  el::tensor<float, 1> x(2), assigned(2), viewed(2), added(2), tied(2);
  const auto e = el::map(el::vectorized(lane_count{}), x);
  const el::tensor<float, 1> made = e;
  assigned = e;
  el::view<float, 1>{viewed} = e;
  added += e;
  el::tie(tied) = std::tuple{e};
  const auto [least, most] = std::minmax({made(0), assigned(0), viewed(0), added(0), tied(0), el::max(e).item(),
                                          static_cast<float>(el::explain(x * 2).vector_width)});
  return {static_cast<int>(least), static_cast<int>(most)};
}

}  // namespace

const side SIDE{[](int length) { return el::eval(el::arange<float>(length)); },
                [](el::tensor<float, 1>&& x) {
                  const el::tensor<float, 1> owned = std::move(x);
                  return el::sum(owned).item();
                },
                lanes_used};
