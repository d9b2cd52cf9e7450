// Reading a sample's arguments, and reporting what goes wrong.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace samples {

struct usage_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::int64_t parse_number(const std::string& option, const std::string& text, std::int64_t least) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < least) {
    throw usage_error(option + " needs a whole number from " + std::to_string(least) + " up, not '" + text + "'");
  }
  return number;
}

// The body of `main`.
int exit_status_of(const char* program, const auto& run) {
  try {
    run();
    return 0;
  } catch (const usage_error& error) {
    std::fprintf(stderr, "%s: %s. See --help.\n", program, error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", program, error.what());
    return 1;
  }
}

}  // namespace samples
