// Reads the fixtures.
#include "numpy/calls.hpp"

#include <map>
#include <sstream>

namespace numpy {
namespace {

std::map<std::string, std::vector<call>> read_all() {
  std::stringstream words;
  for (const char* const* line = fixture_lines; *line != nullptr; ++line) words << *line << ' ';
  const auto number = [&] {
    std::string word;
    words >> word;
    return std::stod(word);
  };
  const auto count = [&] { return static_cast<std::size_t>(number()); };
  std::map<std::string, std::vector<call>> all;
  for (std::string name; words >> name;) {
    call& arrays = all[name].emplace_back();
    for (std::size_t left = count(); left > 0; --left) {
      oracle::extents shape(count());
      for (oracle::index& extent : shape) extent = static_cast<oracle::index>(count());
      oracle::numbers values(static_cast<std::size_t>(oracle::count(shape)));
      for (double& value : values) value = number();
      arrays.emplace_back(shape, values);
    }
  }
  return all;
}

}  // namespace

const std::vector<call>& calls(const std::string& name) {
  static const auto all = read_all();
  return all.at(name);
}

}  // namespace numpy
