// Runs one row for compare.py: `etl_like_training block ARRAYS.npz HEADS`, `lstm_loop|lstm_layer ARRAYS.npz WIDTH`, or
// `derived|by_hand LAYER`.
#include "serve.hpp"

#include <etl_like/io.hpp>

#include "rows.hpp"

namespace training_bench {
namespace {

turns::runner saving(auto step) {
  return [step = std::move(step)](const std::string& path) {
    const auto result = step();
    if (!path.empty()) el::save_npy(path, result);
  };
}

turns::runner make_runner(const std::vector<std::string>& words) {
  if (words.size() == 3) return saving(backward_pass(words[2], words[1] == "derived"));
  if (words.size() != 4) throw std::invalid_argument("this program is run by scripts/benchmark-training");
  const el::npz_file arrays(words[2]);
  const auto shape = arrays.load<el::index_t, 1>("shape");
  const auto fill = [&](const std::string& name, const el::view<float, 1>& values) {
    values = arrays.load<float, 1>(name);
  };
  const el::shape_t<3> extents{shape(0), shape(1), shape(2)};
  if (words[1] == "block") return saving(block_step(extents, std::stoi(words[3]), fill));
  return saving(lstm_pass(extents, std::stoi(words[3]), words[1] == "lstm_loop", fill));
}

}  // namespace
}  // namespace training_bench

int main(int argc, char** argv) { return turns::serve({argv, argv + argc}, training_bench::make_runner); }
