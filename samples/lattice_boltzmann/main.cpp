// A flow past a cylinder, by the D2Q9 lattice Boltzmann method. It draws the vortices that the cylinder sheds.
#include <etl_like/etl_like.hpp>

#include "support/command_line.hpp"
#include "support/picture.hpp"

namespace el = etl_like;

namespace {

using el::index_t;
using el::range;
using populations = el::tensor<float, 3>;  // for each of nine directions, a grid

constexpr index_t height = 120, width = 480, radius = 12;
constexpr float inflow = 0.1F, reynolds = 150, viscosity = inflow * 2 * radius / reynolds;

struct lattice {
  static constexpr std::array<int, 9> right{0, 1, 0, -1, 0, 1, -1, -1, 1}, down{0, 0, 1, 0, -1, 1, 1, -1, -1},
      opposite{0, 3, 4, 1, 2, 7, 8, 5, 6};

  populations cx = el::along<0, 3>(el::borrow(right.data(), 9)), cy = el::along<0, 3>(el::borrow(down.data(), 9));
  populations weight = 4.F / 9 * el::pow(0.25F, cx* cx + cy * cy);

  static auto density(const populations& f) { return el::sum<0>(f, el::keepdims); }
  static auto velocity(const populations& f, const populations& c) {
    return el::sum<0>(f * c, el::keepdims) / density(f);
  }

  auto equilibrium(const auto& rho, const auto& ux, const auto& uy) const {
    const auto along = cx * ux + cy * uy;
    return weight * rho * (1 + 3 * along + 4.5F * along * along - 1.5F * (ux * ux + uy * uy));
  }
};

populations simulate(const lattice& d2q9, const el::tensor<bool, 2>& solid, index_t steps) {
  const populations steady = d2q9.equilibrium(1, inflow, 0);
  populations f = el::broadcast_to(steady, el::shape_t<3>{9, height, width}), collided = f;
  for (index_t step = 0; step < steps; ++step) {
    const auto settled =
        d2q9.equilibrium(lattice::density(f), lattice::velocity(f, d2q9.cx), lattice::velocity(f, d2q9.cy));
    collided = f + (settled - f) / (3 * viscosity + 0.5F);
    // What meets the cylinder bounces back.
    for (int k = 0; k < 9; ++k) collided[k] = el::where(solid, f[lattice::opposite[k]], collided[k]);
    for (int k = 0; k < 9; ++k) f[k] = el::roll<0, 1>(collided[k], lattice::down[k], lattice::right[k]);
    f(range{}, range{}, range{0, 1}) = steady;
    f(range{}, range{}, -1) = f(range{}, range{}, -2);
  }
  return f;
}

}  // namespace

int main(int argc, char** argv) {
  return samples::exit_status_of("lattice_boltzmann", [&] {
    const std::string path = argc > 1 ? argv[1] : "flow.ppm";
    if (path == "--help") return static_cast<void>(std::puts("lattice_boltzmann [PICTURE.ppm [STEPS]]"));
    if (argc > 3 || path.starts_with('-'))
      throw samples::usage_error("it takes a picture's name and a number of steps");
    const index_t steps = argc > 2 ? samples::parse_number("STEPS", argv[2], 0) : 12'000;

    const lattice d2q9;
    // A little off the centre line, so that the wake loses its symmetry.
    const auto y = el::along<0, 2>(el::arange<float>(height)) - 0.49F * height;
    const auto x = el::arange<float>(width) - 80;
    const el::tensor<bool, 2> solid = x * x + y * y < radius * radius;
    const populations f = simulate(d2q9, solid, steps);

    const el::tensor<float, 2> ux = lattice::velocity(f, d2q9.cx)[0], uy = lattice::velocity(f, d2q9.cy)[0];
    const el::tensor<float, 1> slope{-0.5F, 0, 0.5F};
    const auto curl = el::correlate<1>(uy, slope, el::edge) - el::correlate<0>(ux, slope, el::wrap);
    samples::write_picture(path, el::where(el::expand_dims<2>(solid), 0.3F, samples::red_and_blue(curl * 40)));
    std::printf("Wrote %s: mean density %.3f, greatest speed %.3f\n", path.c_str(),
                el::mean(lattice::density(f)).item(), el::max(el::where(solid, 0, el::sqrt(ux * ux + uy * uy))).item());
  });
}
