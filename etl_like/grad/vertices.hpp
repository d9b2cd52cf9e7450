// The distinct nodes of an expression that is being differentiated.
#pragma once

#include <memory>

#include "etl_like/grad/linear.hpp"

namespace etl_like::detail {

struct vertex {
  const void* type;
  const void* node;       // one of its copies
  buffer terms;           // the std::vector<term> of its gradient, once one has reached it
  buffer value, operand;  // the nodes that stand for it in a backward pass
};

class vertex_table {
 public:
  vertex_table();
  vertex_table(const vertex_table&) = delete;
  ~vertex_table();

  // Adds it if it is new. `fields` is from list_fields.
  vertex& find(const void* type, const constant_bytes& fields, const void* node);
  void add_term(vertex& target, term added);
  // Those of this type that have terms, in the order of their first.
  std::vector<const vertex*> reached(const void* type) const;

 private:
  struct index;

  std::unique_ptr<index> index_;
  std::vector<const vertex*> reached_;
};

}  // namespace etl_like::detail
