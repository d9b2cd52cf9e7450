// Reads the small part of Python's literal syntax that .npy headers use, and writes it as NumPy does.
#include "npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

constexpr std::string_view signature = "\x93NUMPY";

struct type_code {
  dtype type;
  std::string_view sized;  // What NumPy writes.
  std::string_view letter;
};

constexpr type_code type_codes[] = {
    {dtype::boolean, "b1", "?"},   {dtype::int8, "i1", "b"},        {dtype::int16, "i2", "h"},
    {dtype::int32, "i4", "i"},     {dtype::int64, "i8", "q"},       {dtype::uint8, "u1", "B"},
    {dtype::uint16, "u2", "H"},    {dtype::uint32, "u4", "I"},      {dtype::uint64, "u8", "Q"},
    {dtype::float16, "f2", "e"},   {dtype::float32, "f4", "f"},     {dtype::float64, "f8", "d"},
    {dtype::complex64, "c8", "F"}, {dtype::complex128, "c16", "D"},
};

std::optional<dtype> type_named(std::string_view text) {
  if (text.find_first_of("<>=|") == 0) text.remove_prefix(1);
  for (const type_code& code : type_codes) {
    if (text == code.sized || text == code.letter || text == name_of(code.type)) return code.type;
  }
  return std::nullopt;
}

class dictionary_parser {
 public:
  explicit dictionary_parser(std::string_view text) : rest_(text) {}

  stored_array parse() {
    stored_array array;
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      read_value(key, array);
      keys.insert(key);
      if (!next_is("}")) expect(",");
    }
    skip_spaces();
    if (!rest_.empty()) fail("the end of the header");
    for (const char* key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) throw failure("damaged header: it has no " + in_quotes(key));
    }
    return array;
  }

 private:
  void read_value(std::string_view key, stored_array& array) {
    if (key == "descr") {
      array.info.stored_type = next_is("[") ? field_list() : string();
      array.info.type = type_named(array.info.stored_type);
      array.big_endian = array.info.stored_type.starts_with('>');
    } else if (key == "fortran_order") {
      array.column_major = accept("True");
      if (!array.column_major && !accept("False")) fail("True or False");
    } else if (key == "shape") {
      array.info.shape = shape();
    } else {
      throw failure("damaged header: unknown key " + in_quotes(key));
    }
  }

  std::vector<index_t> shape() {
    std::vector<index_t> extents;
    expect("(");
    while (!accept(")")) {
      if (extents.size() == max_stored_rank)
        throw failure("the rank is over the limit of " + std::to_string(max_stored_rank));
      extents.push_back(extent());
      if (!next_is(")")) expect(",");
    }
    return extents;
  }

  index_t extent() {
    skip_spaces();
    index_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{} || value < 0) fail("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2's long integers.
    return value;
  }

  std::string_view string() {
    accept("u");  // Python 2's Unicode strings.
    if (!next_is("'") && !next_is("\"")) fail("a string");
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) fail("a closed string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  // A structured type cannot be loaded, but its text is kept so that the array can be listed.
  std::string_view field_list() {
    const std::string_view start = rest_;
    int depth = 0;
    do {
      if (next_is("'") || next_is("\"")) {
        string();
        continue;
      }
      if (rest_.empty()) fail("a closed list");
      if (rest_[0] == '[' || rest_[0] == '(') ++depth;
      if (rest_[0] == ']' || rest_[0] == ')') --depth;
      if (depth > max_nesting)
        throw failure("the header nests deeper than the limit of " + std::to_string(max_nesting));
      rest_.remove_prefix(1);
    } while (depth > 0);
    return start.substr(0, start.size() - rest_.size());
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool next_is(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(in_quotes(token));
  }

  [[noreturn]] void fail(const std::string& expected) const {
    throw failure("damaged header: expected " + expected + " at " +
                  (rest_.empty() ? "its end" : in_quotes(rest_.substr(0, 24))));
  }

  std::string_view rest_;
};

}  // namespace

stored_array read_npy_header(byte_source& source) {
  const std::string start =
      source.read_text(std::min<std::uint64_t>(source.remaining(), signature.size()), "the header");
  if (!signature.starts_with(start)) {
    const std::string more = source.read_text(std::min<std::uint64_t>(source.remaining(), 26), "the header");
    throw failure("not a .npy file" + guess_format(start + more));
  }
  const std::uint64_t major = source.read_little_endian(1, "the version");
  const std::uint64_t minor = source.read_little_endian(1, "the version");
  if (major < 1 || major > 3 || minor != 0) {
    throw failure("unknown .npy version " + std::to_string(major) + "." + std::to_string(minor));
  }
  const std::uint64_t length = source.read_little_endian(major == 1 ? 2 : 4, "the header's length");
  if (length > max_npy_header_bytes) {
    throw failure("the header claims " + std::to_string(length) + " bytes, over the limit of " +
                  std::to_string(max_npy_header_bytes));
  }
  stored_array array = dictionary_parser(source.read_text(length, "the header")).parse();
  if (array.info.type) source.require(byte_count(array.info.shape, *array.info.type), "the data");
  return array;
}

std::string make_npy_header(dtype type, extents_ref shape) {
  const auto* code =
      std::find_if(std::begin(type_codes), std::end(type_codes), [&](const type_code& c) { return c.type == type; });
  if (code == std::end(type_codes)) {
    throw failure(std::string("NumPy has no ") + name_of(type) + "; save cast<float>(x), or use save_safetensors");
  }
  std::string text = size_of(type) == 1 ? "{'descr': '|" : "{'descr': '<";
  text.append(code->sized).append("', 'fortran_order': False, 'shape': (");
  const std::string extents = shape_text(shape);
  text.append(extents, 1, extents.size() - 2).append(shape.size() == 1 ? ",), }" : "), }");

  // The data starts at a multiple of 64, which suits readers that map the file.
  constexpr std::size_t prefix_bytes = 10, alignment = 64;
  text.append(alignment - 1 - (prefix_bytes + text.size()) % alignment, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return std::string(signature) + version_and_length + text;
}

}  // namespace etl_like::detail::io
