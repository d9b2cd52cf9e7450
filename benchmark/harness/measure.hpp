// Checks and times the implementations of one row.
#pragma once

#include <limits>

#include "harness/dataset.hpp"
#include "harness/python_peer.hpp"
#include "harness/registry.hpp"

namespace bench {

struct effort {
  int rounds;  // Each implementation gets one turn a round.
  double seconds_a_turn;
};

enum class outcome {
  right,
  scalar,     // Right, but its compiler made no use of SIMD.
  wrong,      // Its answer was.
  failed,     // It threw.
  reference,  // It would have run its reference code.
  absent,     // It has no such operation on this machine.
};

struct contestant {
  std::string implementation;
  int threads;
  const solution* way = nullptr;  // One of these two is set.
  const python_peer* python = nullptr;
  double seconds = std::numeric_limits<double>::infinity();  // The best time of one call.
  index extra_bytes = -1;
  outcome result = outcome::right;
  std::string reason = {};  // Why it did not pass.

  bool passed() const { return result == outcome::right || result == outcome::scalar; }
};

bool is_peer(const std::string& implementation);

// Other tenants of a machine change its bandwidth from minute to minute, so a row is judged by that of its own moment.
class read_probe {
 public:
  explicit read_probe(const row& read);

  // Bytes a second, from one call of each of the read loops.
  double bandwidth() const;

 private:
  std::string workload_;
  dataset data_;
};

struct row_figures {
  index bytes;  // The least memory traffic.
  double read_bandwidth = 0;
};

// Fills in the contestants' results. With no rounds it only checks them.
row_figures measure(const row& what, std::vector<contestant>& contestants, effort budget, const read_probe& probe);

}  // namespace bench
