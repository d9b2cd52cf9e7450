// The rows, and everything that the linked files have registered for them.
#pragma once

#include <map>

#include "harness/implementation.hpp"

namespace bench {

class dataset;

enum class mode {
  compared,    // Every implementation, on all threads.
  one_thread,  // Every implementation, on one thread.
  no_peers,
};

struct row {
  std::string group, workload;
  extents shape;
  mode how = mode::compared;

  // "group/workload/shape", which filters match.
  std::string name() const;
};

std::vector<row> all_rows();

struct registry {
  struct entry {
    std::string implementation;
    solution way;
  };

  std::vector<entry> solutions;
  std::map<std::string, std::string> versions;
  std::map<std::string, void (*)(dataset&, const extents&)> workloads;

  std::vector<void (*)()> cache_releases;

  static registry& instance();
};

}  // namespace bench
