// The passes that take a bound program to its segments, in order. A back end's tiler goes on from there.
#include "lower.hpp"

#include "direct_writes.hpp"
#include "segments.hpp"
#include "unstored.hpp"

namespace etl_like::detail {
namespace {

void lower(program& p, first_run* run, explanation* report) {
  p.mark_live();
  p.narrow_to_reads();
  p.absorb_copies();
  const std::vector<int> written_directly = choose_direct_writes(p);
  const inline_vector<bool, 32> is_unstored = choose_unstored(p, written_directly);
  cut_into_segments(p, written_directly, is_unstored, run, report);
}

}  // namespace

void lower_and_run(program& p, first_run& run) { lower(p, &run, nullptr); }

explanation explain(program& p) {
  explanation report;
  lower(p, nullptr, &report);
  return report;
}

}  // namespace etl_like::detail
