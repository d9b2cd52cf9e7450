// Prints the lanes that were chosen, and some results. check.py reads them.
#include <cstdio>
#include <stdexcept>

#include "kernels.hpp"

int main() {
  if (starts != 2 || *early_starts != 1 || greeting.size() != 40 || count_weights() != 100) return 1;
  std::printf("%d", make_speaker()->lanes());
  for (const double value : results(500)) std::printf(" %a", value);
  try {
    results(-1);
  } catch (const std::exception&) {
    return 0;
  }
  return 1;
}
