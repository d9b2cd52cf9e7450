// Loads every array of one file and saves them as another, for the comparisons in the Python tests.
// Usage: copy_arrays FROM TO [TYPE]. The endings choose the formats, and TYPE is an element type to convert to, or
// q8 or q4.
#include <etl_like/core/shape.hpp>
#include <etl_like/io/formats.hpp>
#include <iostream>

namespace el = etl_like;
using std::filesystem::path;

namespace {

// The public functions fix the type and rank at compile time. The layer under them takes any, with no templates.
template <class Read>
el::detail::save_source load(const el::array_info& info, const std::string& type_name, const Read& read) {
  el::dtype type = info.type.value_or(el::dtype::float32);
  for (int code = 0; code <= static_cast<int>(el::dtype::complex128); ++code) {
    if (type_name == name_of(static_cast<el::dtype>(code))) type = static_cast<el::dtype>(code);
  }
  const auto bytes = std::make_shared<std::vector<char>>();
  read({type, info.shape.size(), true, [&](el::detail::extents_ref shape) {
          bytes->resize(static_cast<std::size_t>(el::detail::checked_count("load", shape)) * size_of(type));
          return bytes->data();
        }});
  return {info.name, type, info.shape, [bytes] { return std::shared_ptr<const void>(bytes, bytes->data()); }};
}

el::detail::save_source load_narrow(const el::detail::archive& file, el::array_info info,
                                    el::detail::narrow_format to) {
  const el::detail::narrow_weight weight = file.load_narrow(info.name, to, info.shape);
  return {info.name, el::dtype::float32, info.shape, {}, [weight] { return el::detail::narrow_weight(weight); }, to};
}

void copy(const path& from, const path& to, const std::string& type) {
  using target = const el::detail::load_target&;
  std::vector<el::detail::save_source> arrays;
  el::file_metadata metadata;
  if (from.extension() == ".npy") {
    arrays.push_back(load(el::npy_info(from), type, [&](target t) { el::detail::read_npy(from, t); }));
  } else {
    const auto file = from.extension() == ".npz"    ? el::detail::open_npz(from)
                      : from.extension() == ".gguf" ? el::detail::open_gguf(from)
                                                    : el::detail::open_safetensors(from);
    metadata = file->metadata();
    for (const std::string& name : file->names()) {
      using format = el::detail::narrow_format;
      arrays.push_back(type.starts_with('q')
                           ? load_narrow(*file, file->info(name), type == "q8" ? format::bytes : format::nibbles)
                           : load(file->info(name), type, [&](target t) { file->load(name, t); }));
    }
  }
  if (to.extension() == ".npy") return el::detail::write_npy(to, arrays.at(0));
  if (to.extension() == ".npz") return el::detail::write_npz(to, arrays, to.stem() == "compressed");
  el::detail::write_safetensors(to, arrays, metadata);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 3) return 2;
  copy(arguments[1], arguments[2], count > 3 ? arguments[3] : "");
  return 0;
} catch (const el::io_error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
