// A peer that lives in a Python process. peers/python/serve.py is the other end, and describes the messages.
#pragma once

#include "harness/child.hpp"
#include "harness/implementation.hpp"

namespace bench {

// The process works only during a call here, so it takes its turns like any other contestant. There is one for each
// thread count, because JAX sizes its pool once.
class python_peer {
 public:
  // Throws `unsupported` if the interpreter cannot import the peer.
  python_peer(const std::string& interpreter, const std::string& peer, int thread_count);

  // Copies the inputs over, compiles the workload, and fills in the outputs. Returns false if the code is scalar.
  bool load(const std::string& workload, const problem& operands) const;

  // The time of one call of the loaded workload, in the best of `samples` runs of `calls` calls.
  double best_time(index calls, int samples) const;

  std::string name, version;
  int threads;

 private:
  void send_line(const std::string& text) const;
  std::string reply() const;

  child process_;
};

}  // namespace bench
