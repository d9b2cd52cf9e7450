// libFuzzer's entry point; scripts/fuzz builds and runs it.
#include "fuzz_headers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string text(data, size);
  fuzzing::load_all(text);

  // Mutations seldom keep a length field right, so the input is also tried as a header's text with a true length.
  const std::string header = text.substr(0, text.find('\0')), rest = text.substr(header.size() + (header != text));
  const std::uint64_t length = header.size();
  const std::string length_bytes(reinterpret_cast<const char*>(&length), sizeof length);
  fuzzing::load_all(std::string("\x93NUMPY\x02\x00", 8) + length_bytes.substr(0, 4) + header + rest);
  fuzzing::load_all(length_bytes + header + rest);
  return 0;
}
