// Calls of NumPy's functions, as make_fixtures.py recorded them.
#pragma once

#include <string>
#include <vector>

#include "support/oracle.hpp"

namespace numpy {

// Words: a name and a count of arrays, and then each array's rank, extents and values. It ends with null.
extern const char* const fixture_lines[];

// The arguments, and then the results.
using call = std::vector<oracle::array>;

// Throws if there are none of this name.
const std::vector<call>& calls(const std::string& name);

inline oracle::index whole(const oracle::array& number) { return static_cast<oracle::index>(number.values.at(0)); }

}  // namespace numpy
