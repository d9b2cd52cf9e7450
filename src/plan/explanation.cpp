// The text of a plan.
#include "etl_like/plan/explanation.hpp"

#include <ostream>

#include "etl_like/core/error.hpp"

namespace etl_like {

std::string explanation::str() const {
  using std::to_string;
  std::string text = "passes over memory: " + to_string(passes) + ", scratch bytes: " + to_string(scratch_bytes) +
                     ", vector width: " + to_string(vector_width) + "\n";
  for (const pass& s : schedule) {
    text += std::string(s.minor ? "minor pass" : "pass") + " (tiles: " + to_string(s.tiles) + " of " +
            to_string(s.tile_elements) + " elements, tasks: " + to_string(s.tasks) + ")\n";
    for (const step& l : s.steps) {
      text +=
          "  " + l.operation + " " + detail::shape_text(l.extents) + ": " + l.shape + (l.split ? ", split\n" : "\n");
    }
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const explanation& plan) { return out << plan.str(); }

}  // namespace etl_like
