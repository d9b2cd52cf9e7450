// The wording shared by the errors of all formats.
#include "failure.hpp"

#include <system_error>
#include <utility>

namespace etl_like::detail::io {

void fail(const char* action, int error) {
  throw failure(std::string(action) + ": " + std::generic_category().message(error));
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 120;
  std::string result = "'";
  for (const char c : text.substr(0, longest)) result += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  return result + (text.size() > longest ? "...'" : "'");
}

std::string guess_format(std::string_view start) {
  static constexpr std::pair<std::string_view, const char*> signatures[] = {
      {"\x93NUMPY", "a .npy file, which load_npy reads"},
      {"PK\x03\x04", "a ZIP archive, which npz_file reads if it is a .npz"},
      {"GGUF", "a GGUF file, which gguf_file reads"},
      {"\x1f\x8b", "a gzip file, which must be unpacked first"},
      {"version https://git-lfs", "a Git LFS pointer, so the real file was not downloaded"},
      {"<!DOCTYPE", "a web page"},
      {"<!doctype", "a web page"},
  };
  for (const auto& signature : signatures) {
    if (start.starts_with(signature.first)) return std::string("; it looks like ") + signature.second;
  }
  if (start.size() > 9 && start.substr(8, 2) == "{\"" && start.substr(4, 4) == std::string(4, '\0')) {
    return "; it looks like a safetensors file, which safetensors_file reads";
  }
  return "";
}

}  // namespace etl_like::detail::io
