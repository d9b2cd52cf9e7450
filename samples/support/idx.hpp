// Reads the gzipped IDX files that Fashion-MNIST comes in.
#pragma once

#include <zlib.h>

#include <etl_like/etl_like.hpp>
#include <filesystem>
#include <memory>

namespace samples {

// Where Debian's dataset-fashion-mnist puts them.
inline const std::filesystem::path fashion_mnist_folder = "/usr/share/datasets/fashion-mnist";

// An IDX file is 0, 0, a type code and a rank, then big-endian 32-bit extents, then the elements.
template <int Rank>
etl_like::tensor<std::uint8_t, Rank> read_idx(const std::filesystem::path& path) {
  const auto fail = [&](const std::string& cause) { throw etl_like::io_error(path.string() + ": " + cause); };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) fail("cannot open the file");
  const auto read = [&](std::uint8_t* to, std::size_t bytes) {
    if (gzfread(to, 1, bytes, file.get()) != bytes) fail("the file is damaged or cut short");
  };

  constexpr std::uint8_t unsigned_bytes = 8;
  std::array<std::uint8_t, 4> word{};
  read(word.data(), word.size());
  if (word != std::array<std::uint8_t, 4>{0, 0, unsigned_bytes, Rank})
    fail("not an IDX file of bytes with rank " + std::to_string(Rank));
  etl_like::shape_t<Rank> shape{};
  for (auto& extent : shape) {
    read(word.data(), word.size());
    for (const std::uint8_t byte : word) extent = extent * 256 + byte;
  }
  etl_like::tensor<std::uint8_t, Rank> values(etl_like::uninitialized, shape);
  read(values.data(), static_cast<std::size_t>(values.size()));
  return values;
}

}  // namespace samples
