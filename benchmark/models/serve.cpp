// Runs one row for compare.py: `etl_like_models ROW ARGUMENT...`.
#include <map>

#include "rows.hpp"

namespace model_bench {
namespace {

runner make_runner(const std::vector<std::string>& words) {
  const std::map<std::string, decltype(&embedder)> from_files{
      {"embed", embedder},  {"classify", classifier},     {"prompt", prompt_reader}, {"decode", token_decoder},
      {"product", product}, {"batched", batched_product}, {"loop", tbb_loop}};
  if (words.size() == 3 && words[1] == "peak") return multiply_adds(std::stod(words[2]));
  if (words.size() == 3 && words[1] == "bandwidth") return memory_reads(std::stod(words[2]));
  if (words.size() == 4 && from_files.contains(words[1])) return from_files.at(words[1])(words[2], words[3]);
  throw std::invalid_argument("this program is run by scripts/benchmark-models");
}

}  // namespace
}  // namespace model_bench

int main(int argc, char** argv) { return turns::serve({argv, argv + argc}, model_bench::make_runner); }
