// Pictures of flows.
#pragma once

#include <etl_like/etl_like.hpp>
#include <fstream>

namespace samples {

// Colours [height, width, 3] from 0 to 1: red at 1, white at 0 and blue at -1.
inline etl_like::tensor<float, 3> red_and_blue(const etl_like::tensor<float, 2>& values) {
  const auto turn = clip(values, -1, 1);
  return etl_like::stack<2>(1 + minimum(turn, 0), 1 - abs(turn), 1 - maximum(turn, 0));
}

// As a PPM file.
inline void write_picture(const std::string& path, const etl_like::tensor<float, 3>& colours) {
  const etl_like::tensor<std::uint8_t, 3> pixels = etl_like::cast<std::uint8_t>(255 * colours);
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << pixels.extent(1) << ' ' << pixels.extent(0) << "\n255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()), pixels.size());
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace samples
