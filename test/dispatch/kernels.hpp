// What kernels.cpp, which is built for each instruction set, offers the rest of the program.
#pragma once

#include <memory>
#include <string>
#include <vector>

struct speaker {
  speaker() = default;
  speaker(const speaker&) = delete;
  virtual ~speaker() = default;
  virtual int lanes() const = 0;
};

inline int starts = 0;
extern const std::string greeting;
extern long (*const count_weights)();
extern const int* const early_starts;

std::unique_ptr<speaker> make_speaker();
std::vector<double> results(int rows);
