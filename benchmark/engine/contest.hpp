// What a row of the benchmark is, and how a file adds rows.
#pragma once

#include <stdexcept>
#include <string>

#include "engine/turns.hpp"

namespace bench {

inline const std::string ours = "etl_like";

struct wrong_answer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Leaves out a peer or a row that cannot run here, and says why.
struct unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Of several with one name, the fastest counts.
struct contender {
  std::string name;
  stopwatch time;
  std::function<void()> check;  // Throws wrong_answer. A limit of the machine has none, and is no peer.
  std::string accuracy{};       // Shown beside its time.
};

// Ours comes first.
using contest = std::vector<contender>;

struct row {
  std::string name;
  std::function<contest()> make;
};

void add_rows(const std::string& group, const std::vector<row>& added);

// An object of this type adds rows to the program that it is linked into.
struct rows {
  rows(const std::string& group, const std::vector<row>& added) { add_rows(group, added); }
};

// Has the report say which version of a peer ran.
void note_version(const std::string& peer, const std::string& version);

// The machine's limits on all threads: so many multiply-adds in registers, or bytes read.
contender multiply_adds(double count);
contender memory_reads(double bytes);

}  // namespace bench
