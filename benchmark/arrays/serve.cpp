// Runs one row for compare.py: `etl_like_arrays CONTENDER ROW X.npy LABELS.npy`.
#include "rows.hpp"

namespace array_bench {
namespace {

runner make_runner(const std::vector<std::string>& words) {
  std::map<std::string, row_table> contenders{
      {"library", library_rows()}, {"loop", loop_rows()}, {"fixed", fixed_rows()}, {"eigen", eigen_rows()}};
  if (words.size() != 5 || !contenders[words[1]].contains(words[2]))
    throw std::invalid_argument("this program is run by scripts/benchmark-arrays");
  return contenders[words[1]][words[2]]({el::load_npy<float, 2>(words[3]), el::load_npy<el::index_t, 1>(words[4])});
}

}  // namespace
}  // namespace array_bench

int main(int argc, char** argv) { return turns::serve({argv, argv + argc}, array_bench::make_runner); }
