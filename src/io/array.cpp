// Byte order, element order and element type, each put right one chunk at a time.
#include "array.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "convert.hpp"
#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

constexpr std::size_t chunk_elements = 1 << 16;

template <std::size_t Width>
void reverse_each(char* bytes, std::size_t size) {
  for (char* word = bytes; word != bytes + size; word += Width) std::reverse(word, word + Width);
}

void read_elements(byte_source& source, const stored_array& array, char* bytes, std::size_t count) {
  const dtype type = *array.info.type;
  const std::size_t size = count * size_of(type);
  source.read(bytes, size, "the data");
  // NumPy takes any byte but 0 as true, and C++ allows only 1.
  if (type == dtype::boolean) std::transform(bytes, bytes + size, bytes, [](char byte) -> char { return byte != 0; });
  if (!array.big_endian) return;
  visit_dtype(type, [&]<class T>(std::type_identity<T>) { reverse_each<sizeof(real_t<T>)>(bytes, size); });
}

// Puts elements that arrive in column-major order at their row-major places.
class column_scatter {
 public:
  column_scatter(extents_ref shape, char* destination, dtype type) : destination_(destination), type_(type) {
    std::size_t stride = size_of(type);
    for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
      if (*extent > 1) axes_.insert(axes_.begin(), {static_cast<std::size_t>(*extent), stride, 0});
      stride *= static_cast<std::size_t>(*extent);
    }
  }

  void put(const char* elements, std::size_t count) {
    visit_dtype(type_, [&]<class T>(std::type_identity<T>) { put_sized<sizeof(T)>(elements, count); });
  }

 private:
  struct axis {
    std::size_t extent, stride, index;
  };

  template <std::size_t Size>
  void put_sized(const char* elements, std::size_t count) {
    while (count > 0) {
      const axis first = axes_.front();
      const std::size_t run = std::min(count, first.extent - first.index);
      char* const place = destination_ + offset_;
      for (std::size_t i = 0; i < run; ++i) std::memcpy(place + i * first.stride, elements + i * Size, Size);
      advance(run);
      elements += run * Size;
      count -= run;
    }
  }

  void advance(std::size_t steps) {
    for (axis& next : axes_) {
      next.index += steps;
      offset_ += steps * next.stride;
      if (next.index < next.extent) return;
      offset_ -= next.extent * next.stride;
      next.index = 0;
      steps = 1;
    }
  }

  std::vector<axis> axes_;
  char* destination_;
  dtype type_;
  std::size_t offset_ = 0;
};

}  // namespace

std::uint64_t byte_count(extents_ref shape, dtype type) {
  auto bytes = static_cast<index_t>(size_of(type));
  for (const index_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<index_t>(extent, 1), &bytes)) {
      throw failure("the shape " + shape_text(shape) + " is too large");
    }
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : static_cast<std::uint64_t>(bytes);
}

void check_loadable(const array_info& info, const load_target& target) {
  if (!info.type) {
    const char* kind = "elements";
    if (info.stored_type.starts_with("|O")) kind = "pickled Python objects";
    if (info.stored_type.starts_with('[')) kind = "structured records";
    throw failure(std::string("holds ") + kind + " of type " + in_quotes(info.stored_type) +
                  ", which no tensor can hold");
  }
  if (info.shape.size() != target.rank) {
    throw failure("has rank " + std::to_string(info.shape.size()) + " (shape " + shape_text(info.shape) +
                  "), but rank " + std::to_string(target.rank) + " was asked for");
  }
  if (!target.may_narrow && !is_lossless(*info.type, target.type)) {
    throw failure(std::string("holds ") + name_of(*info.type) + ", and loading it as " + name_of(target.type) +
                  " could change values; pass etl_like::convert to allow that");
  }
  byte_count(info.shape, target.type);
}

void read_array(byte_source& source, const stored_array& array, const load_target& target) {
  check_loadable(array.info, target);
  const extents_ref shape = array.info.shape;
  const dtype from = *array.info.type, to = target.type;
  const std::uint64_t bytes = byte_count(shape, from);
  source.require(bytes, "the data");

  char* const destination = static_cast<char*>(target.allocate(shape));
  const std::size_t count = bytes / size_of(from), chunk = std::min(count, chunk_elements);
  const bool converting = from != to;
  const bool reordering =
      array.column_major && std::count_if(shape.begin(), shape.end(), [](index_t extent) { return extent > 1; }) > 1;

  // A stage that is not needed gets no buffer, so the usual case reads straight into the tensor.
  std::vector<char> before_conversion(converting ? chunk * size_of(from) : 0);
  std::vector<char> before_reordering(reordering ? chunk * size_of(to) : 0);
  column_scatter scatter(shape, destination, to);
  for (std::size_t done = 0; done < count; done += chunk) {
    const std::size_t step = std::min(chunk, count - done);
    char* const converted = reordering ? before_reordering.data() : destination + done * size_of(to);
    char* const raw = converting ? before_conversion.data() : converted;
    read_elements(source, array, raw, step);
    if (converting) convert_elements(from, raw, to, converted, step);
    if (reordering) scatter.put(converted, step);
  }
}

void check_distinct_names(std::span<const save_source> arrays) {
  std::set<std::string_view> names;
  for (const save_source& array : arrays) {
    if (!names.insert(array.name).second) throw failure("two arrays are named " + in_quotes(array.name));
  }
}

}  // namespace etl_like::detail::io
