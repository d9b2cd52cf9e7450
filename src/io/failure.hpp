// Errors are raised with their cause alone, and gain the file's name on the way out.
#pragma once

#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "etl_like/core/error.hpp"

namespace etl_like::detail::io {

struct failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws the failure of a system call.
[[noreturn]] void fail(const char* action, int error = errno);

// Text from a file, in quotes, made short and safe for a terminal.
std::string in_quotes(std::string_view text);

// "; it looks like ...", if a file that starts with these bytes is a common thing to pass by mistake.
std::string guess_format(std::string_view start);

template <class F>
decltype(auto) about_file(const std::filesystem::path& path, F&& work) {
  try {
    return work();
  } catch (const failure& cause) {
    throw io_error(path.string() + ": " + cause.what());
  }
}

template <class F>
decltype(auto) about(const char* kind, std::string_view name, F&& work) {
  try {
    return work();
  } catch (const failure& cause) {
    throw failure(kind + (" " + in_quotes(name)) + ": " + cause.what());
  }
}

template <class F>
decltype(auto) about_array(std::string_view name, F&& work) {
  return about("array", name, work);
}

}  // namespace etl_like::detail::io
