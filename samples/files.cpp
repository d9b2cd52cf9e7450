// The examples of docs/files.md.
#include <etl_like/io.hpp>
#include <iostream>

namespace el = etl_like;

int main() {
  const el::tensor<float, 2> w{{1, 2, 3}, {4, 5, 6}};

  el::save_npy("centred.npy", w - el::mean<0>(w));
  auto x = el::load_npy<double, 2>("centred.npy");                 // widening is automatic
  auto h = el::load_npy<el::half, 2>("centred.npy", el::convert);  // narrowing is asked for

  el::save_npz("layer.npz", {{"weight", w}, {"bias", el::sum<1>(w)}}, el::compression::deflate);
  auto bias = el::npz_file("layer.npz").load<float, 1>("bias");

  el::save_safetensors("layer.safetensors", {{"weight", w}, {"bias", bias}}, {{"format", "pt"}});
  for (const el::array_info& array : el::safetensors_file("layer.safetensors").list()) {
    std::cout << array.name << ": " << array.stored_type << ", rank " << array.shape.size() << '\n';
  }

  return x(0, 0) == -1.5 && h(1, 2) == 1.5F && bias(1) == 15 ? 0 : 1;
}
