// A statement that runs again on other memory without being bound, for a caller who knows that nothing else differs.
#pragma once

#include <optional>

#include "plan.hpp"

namespace etl_like::detail {

class replay {
 public:
  // Runs the program. There is no replay unless its plan is kept, and each address that it touches is clearly one of
  // these spans'. No payload may point at what may go.
  static std::optional<replay> run_first(program& p, std::span<const memory_span> memory);

  // With spans of the same sizes, of which those that are written overlap no other. False, with nothing done, if the
  // plan no longer serves.
  bool run(std::span<const memory_span> memory) const;

 private:
  struct base {
    int number;
    location in_memory;  // whose base is a span's place
  };

  std::weak_ptr<const plan> plan_;  // so that the cache's bound holds
  const tiler* backend_ = nullptr;
  index_t settings_ = 0;
  std::vector<payload_chunk> payloads_;
  std::vector<base> bases_;
  int base_count_ = 0;
  std::vector<std::pair<int, int>> twins_;  // spans that the plan takes to be the same
};

}  // namespace etl_like::detail
