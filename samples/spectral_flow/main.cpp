// Lets small eddies merge into vortices, and draws them.
#include "flow.hpp"
#include "support/command_line.hpp"
#include "support/picture.hpp"

int main(int argc, char** argv) {
  return samples::exit_status_of("spectral_flow", [&] {
    const std::string path = argc > 1 ? argv[1] : "vortices.ppm";
    if (path == "--help") return static_cast<void>(std::puts("spectral_flow [PICTURE.ppm [STEPS]]"));
    if (argc > 3 || path.starts_with('-'))
      throw samples::usage_error("it takes a picture's name and a number of steps");
    const etl_like::index_t steps = argc > 2 ? samples::parse_number("STEPS", argv[2], 0) : 4000;

    samples::spectral_flow flow(samples::eddies(256), 2e-4, 2e-3);
    const double first_energy = flow.energy();
    for (etl_like::index_t step = 0; step < steps; ++step) flow.step();
    samples::write_picture(path, samples::red_and_blue(flow.vorticity() / 10));
    std::printf("Wrote %s: the flow keeps %.3f of its energy\n", path.c_str(), flow.energy() / first_energy);
  });
}
