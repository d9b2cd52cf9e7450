// Parses and checks a GGUF header. No count in it is trusted beyond the bytes that are there.
#include "gguf_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "convert.hpp"

namespace etl_like::detail::io {
namespace {

// The format's numbers for the types of metadata.
constexpr std::uint32_t gguf_text = 8, gguf_list = 9;
constexpr std::optional<dtype> gguf_numbers[] = {
    dtype::uint8, dtype::int8, dtype::uint16, dtype::int16, dtype::uint32, dtype::int32, dtype::float32, dtype::boolean,
    {},           {},          dtype::uint64, dtype::int64, dtype::float64};

constexpr std::uint64_t length_bytes = 8;

std::string kind_of_value(std::uint32_t type, bool is_list) {
  return (is_list ? "a list of " : "") + std::string(type == gguf_text   ? "text"
                                                     : type == gguf_list ? "lists"
                                                                         : name_of(gguf_numbers[type].value()));
}

template <class T>
std::vector<T> converted_to(dtype from, const void* source, std::size_t count) {
  std::vector<T> values(count);
  convert_elements(from, source, dtype_of<T>, values.data(), count);
  return values;
}

// Doubles tell all numbers apart but large integers, and those differ as 64 bits.
bool are_equal_numbers(dtype a_type, const void* a, dtype b_type, const void* b, std::size_t count) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return std::ranges::equal(converted_to<double>(a_type, a, count), converted_to<double>(b_type, b, count), same) &&
         (converted_to<std::int64_t>(a_type, a, count) == converted_to<std::int64_t>(b_type, b, count) ||
          converted_to<std::uint64_t>(a_type, a, count) == converted_to<std::uint64_t>(b_type, b, count));
}

}  // namespace

// Reads ahead into the header's bytes.
class gguf_header::parser {
 public:
  parser(byte_source& source, std::string& bytes) : source_(source), bytes_(bytes) {}

  std::uint64_t place() const { return place_; }

  // Throws unless `count` items, each of at least `least` bytes, can follow.
  void expect(std::uint64_t count, std::uint64_t least, const char* what) const {
    if (count > (bytes_.size() - place_ + source_.remaining()) / least)
      throw failure(std::string("truncated or damaged: the file is too short for ") + what);
    if (count > (max_gguf_header_bytes - place_) / least)
      throw failure("the header is longer than " + std::to_string(max_gguf_header_bytes) + " bytes");
  }

  std::string_view take(std::uint64_t count, std::uint64_t size, const char* what) {
    constexpr std::uint64_t least_read = 1 << 16;
    expect(count, size, what);
    const std::uint64_t begin = std::exchange(place_, place_ + count * size), held = bytes_.size();
    if (place_ > held) {
      bytes_.resize(held + std::min(std::max(place_ - held, least_read), source_.remaining()));
      source_.read(&bytes_[held], bytes_.size() - held, what);
    }
    return std::string_view(bytes_).substr(begin, count * size);
  }

  template <class T>
  T number(const char* what) {
    T own;
    std::memcpy(&own, take(1, sizeof own, what).data(), sizeof own);
    return own;
  }

  std::string_view text(const char* what) { return take(number<std::uint64_t>(what), 1, what); }

  void read_start() {
    const std::string_view start = take(std::min<std::uint64_t>(source_.remaining(), 4), 1, "the signature");
    if (start != "GGUF") throw failure("not a GGUF file" + guess_format(bytes_));
    const auto version = number<std::uint32_t>("the version");
    if (version != 0 && version % (1 << 24) == 0) throw failure("a big-endian GGUF file cannot be read");
    if (version != 2 && version != 3)
      throw failure("GGUF version " + std::to_string(version) + " cannot be read; versions 2 and 3 can");
  }

  value read_value(std::uint32_t type, int depth = 0) {
    if (depth > max_nesting) throw failure("lists nest more than " + std::to_string(max_nesting) + " deep");
    value own{type, type == gguf_list, 1, 0};
    if (own.is_list) own.type = number<std::uint32_t>("a list"), own.count = number<std::uint64_t>("a list");
    if (own.type >= std::size(gguf_numbers)) throw failure("its type " + std::to_string(own.type) + " is not known");
    own.begin = place_;
    if (const std::optional<dtype> items = gguf_numbers[own.type]) {
      const std::string_view all = take(own.count, size_of(*items), "its value");
      if (items == dtype::boolean && all.find_first_not_of({"\0\1", 2}) != std::string_view::npos)
        throw failure("a bool is neither 0 nor 1");
      return own;
    }
    expect(own.count, length_bytes, "its value");
    for (std::uint64_t i = 0; i < own.count; ++i)
      own.type == gguf_text ? static_cast<void>(text("its value"))
                            : static_cast<void>(read_value(gguf_list, depth + 1));
    return own;
  }

  // Its `begin` counts from the data's.
  gguf_entry read_entry(std::string name) {
    const auto rank = number<std::uint32_t>("its rank");
    if (rank > max_stored_rank) throw failure("its rank of " + std::to_string(rank) + " is too high");
    std::vector<index_t> shape(rank);
    for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
      if (*extent = number<index_t>("its shape"); *extent < 0) throw failure("an extent is too large");
    }
    const auto type_number = number<std::uint32_t>("its type");
    const gguf_type* const type = gguf_type_numbered(type_number);
    return {{std::move(name), type == nullptr ? std::nullopt : type->loads_as,
             type == nullptr ? "type " + std::to_string(type_number) : type->name, std::move(shape)},
            type,
            number<std::uint64_t>("its offset")};
  }

 private:
  byte_source& source_;
  std::string& bytes_;
  std::uint64_t place_ = 0;
};

gguf_header::gguf_header(byte_source& source) {
  constexpr std::uint64_t least_pair = 13, least_entry = 24;  // bytes
  const std::uint64_t file_bytes = source.remaining();
  parser in(source, bytes_);
  in.read_start();
  const auto tensors = in.number<std::uint64_t>("the counts"), pairs = in.number<std::uint64_t>("the counts");
  in.expect(tensors, least_entry, "so many tensors");
  in.expect(pairs, least_pair, "so many keys");
  for (std::uint64_t i = 0; i < pairs; ++i) {
    const std::string& key = keys_.emplace_back(in.text("a key"));
    about("key", key, [&] {
      if (!values_.emplace(key, in.read_value(in.number<std::uint32_t>("its type"))).second)
        throw failure("it is given twice");
    });
  }
  for (std::uint64_t i = 0; i < tensors; ++i) {
    const std::string name(in.text("a tensor's name"));
    entries_.push_back(about_array(name, [&] { return in.read_entry(name); }));
  }
  place_entries(in.place(), file_bytes);
}

std::uint64_t gguf_header::alignment() const {
  constexpr std::string_view key = "general.alignment";
  std::uint32_t bytes = 32;
  if (has_key(key)) read_numbers(key, {dtype::uint32, 0, false, [&](extents_ref) { return &bytes; }});
  if (bytes == 0 || bytes % 8 != 0) throw failure("the alignment " + std::to_string(bytes) + " is no multiple of 8");
  return bytes;
}

// Of a type that cannot be loaded, only the start is checked.
void gguf_header::place_entries(std::uint64_t header_bytes, std::uint64_t file_bytes) {
  const std::uint64_t step = alignment(), data = std::min((header_bytes + step - 1) / step * step, file_bytes);
  std::vector<gguf_entry*> order;
  order.reserve(entries_.size());
  for (gguf_entry& own : entries_) order.push_back(&own);
  std::ranges::sort(order, {}, &gguf_entry::begin);
  std::uint64_t end = 0;
  for (gguf_entry* own : order) {
    about_array(own->info.name, [&] {
      std::uint64_t bytes = 0;
      if (const std::vector<index_t>& shape = own->info.shape; const auto type = own->info.type) {
        const std::size_t block = own->type->block_elements;
        if (static_cast<std::uint64_t>(shape.empty() ? 1 : shape.back()) % block != 0)
          throw failure("the rows of " + shape_text(shape) + " are not whole blocks of " + std::to_string(block));
        bytes = byte_count(shape, *type) / size_of(*type) / block * own->type->block_bytes;
      }
      if (own->begin % step != 0) throw failure("its offset is no multiple of the alignment");
      if (own->begin > file_bytes - data || bytes > file_bytes - data - own->begin)
        throw failure("truncated: its data ends past the end of the file");
      if (bytes > 0 && own->begin < std::exchange(end, own->begin + bytes))
        throw failure("its data overlaps another array's");
      own->begin += data;
    });
  }
}

const gguf_header::value& gguf_header::value_of(std::string_view key, bool is_text, bool is_list) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw failure("it is not among the metadata");
  const value& own = found->second;
  if (own.type == gguf_list || (own.type == gguf_text) != is_text || own.is_list != is_list) {
    throw failure("it holds " + kind_of_value(own.type, own.is_list) + ", but " +
                  (is_list   ? is_text ? "a list of text" : "a list of numbers"
                   : is_text ? "text"
                             : "a number") +
                  " was asked for");
  }
  return own;
}

void gguf_header::read_numbers(std::string_view key, const load_target& target) const {
  about("key", key, [&] {
    const value& own = value_of(key, false, target.rank == 1);
    const dtype from = gguf_numbers[own.type].value();
    const std::array shape{static_cast<index_t>(own.count)};
    void* const to = target.allocate(extents_ref(shape).first(target.rank));
    if (own.count == 0) return;
    const char* const first = bytes_.data() + own.begin;
    const std::vector<char> aligned(first, first + own.count * size_of(from));
    convert_elements(from, aligned.data(), target.type, to, own.count);
    if (!is_lossless(from, target.type) && !are_equal_numbers(from, aligned.data(), target.type, to, own.count))
      throw failure("it holds " + kind_of_value(own.type, own.is_list) + " that does not fit " + name_of(target.type) +
                    " exactly");
  });
}

std::vector<std::string> gguf_header::read_texts(std::string_view key, bool is_list) const {
  const value own = about("key", key, [&] { return value_of(key, true, is_list); });
  std::vector<std::string> texts(own.count);
  std::uint64_t place = own.begin;
  for (std::string& text : texts) {
    std::uint64_t length = 0;
    std::memcpy(&length, &bytes_[place], length_bytes);
    text = bytes_.substr(place + length_bytes, length);
    place += length_bytes + length;
  }
  return texts;
}

}  // namespace etl_like::detail::io
