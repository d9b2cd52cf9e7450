// Checks the extents of einsum's operands.
#include "etl_like/product/subscripts.hpp"

#include <string>

namespace etl_like::detail {

void check_labels(std::initializer_list<labelled_shape> operands) {
  for (const labelled_shape* a = operands.begin(); a != operands.end(); ++a) {
    for (const labelled_shape* b = a; b != operands.end(); ++b) {
      for (int i = 0; i < a->names.size; ++i) {
        const char label = a->names.of[i];
        const int j = b->names.find(label);
        if (j < 0 || a->shape[i] == b->shape[j] || (a != b && (a->shape[i] == 1 || b->shape[j] == 1))) continue;
        throw shape_error("einsum: the axes named " + (label <= max_rank ? "..." : std::string(1, label)) +
                          " differ in extent in " + shape_text(a->shape) +
                          (a == b ? "" : " and " + shape_text(b->shape)));
      }
    }
  }
}

}  // namespace etl_like::detail
