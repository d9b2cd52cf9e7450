// Another program, and a two-way stream of bytes to it.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <vector>

namespace bench {

// The stream is the program's standard input. Its standard output joins our standard error, since ours is for results.
// Every call throws std::runtime_error once the program has gone.
class child {
 public:
  // `settings` read NAME=VALUE, and override our own environment.
  child(std::vector<std::string> command, std::vector<std::string> settings);
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child();

  pid_t id() const { return id_; }

  void write(const void* data, std::size_t size) const;
  void read(void* data, std::size_t size) const;
  std::string read_line() const;

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace bench
