// A destination serves as storage if it has a layout that the writer can fill, and nothing else reads it.
#include "direct_writes.hpp"

#include "unstored.hpp"

namespace etl_like::detail {
namespace {

// Single columns are slow to write one after another, and a reader of the unstored join interleaves them.
bool is_better_woven(const program& p, const stage& own, int reads) {
  return p.get_tiler().computes_unstored && own.joins() && own.external().axis == 0 &&
         own.extents[0] == own.operand_count && own.extents[0] <= most_woven_columns && reads == 1;
}

bool can_write_directly(const program& p, const stage& writer, int reads, const stage& output) {
  const access& read = p.operands(output)[0];
  if (writer.runs_whole()) {
    if (!reads_as_it_lies(writer, read, extents_of(output))) return false;
    const bool any_layout = reads == 1 && writer.external().run == nullptr;
    if (!any_layout && output.destination.strides != dense_result(writer).strides) return false;
  } else if (output.elements != writer.results || read.origin != 0 || read.strides != dense_result(output).strides ||
             output.destination.strides != read.strides) {
    return false;
  }
  for (int s = 0; s < p.size(); ++s) {
    int k = 0;
    for (const access& operand : inputs_of(p, p[s])) {
      if (hazard_of(output.destination, extents_of(output), operand, p.extents_read(p[s], k++)) != hazard::none)
        return false;
    }
  }
  return true;
}

}  // namespace

std::vector<int> choose_direct_writes(const program& p) {
  const inline_vector<int, 32> reads = count_reads(p);
  int last_check = -1, last_external = -1;
  for (int s = 0; s < p.size(); ++s) {
    if (p[s].live && p[s].runs_whole()) last_external = s;
    if (p[s].live && p[s].is_external() && p[s].external().checks) last_check = s;
  }
  std::vector<int> chosen;
  inline_vector<bool, 32> has_home(p.size(), false);
  for (int s = 0; s < p.size(); ++s) {
    if (!p[s].live || !p[s].is_output || !p[s].type->copies) continue;
    const int from = p.operands(p[s])[0].producer;
    if (from < 0 || from < last_check || has_home[from] || is_better_woven(p, p[from], reads[from])) continue;
    const bool needs_storage = p[from].runs_whole() || (from < last_external && reads[from] > 1);
    if (!needs_storage || !can_write_directly(p, p[from], reads[from], p[s])) continue;
    has_home[from] = true;
    chosen.push_back(s);
  }
  return chosen;
}

}  // namespace etl_like::detail
