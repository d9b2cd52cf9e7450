// A .npy file on its own.
#include "failure.hpp"
#include "npy_header.hpp"
#include "replacement.hpp"

namespace etl_like {

namespace io = detail::io;

array_info npy_info(const std::filesystem::path& path) {
  return io::about_file(path, [&] {
    const io::input_file file(path);
    io::file_source source(file);
    return file.read_unchanged([&] { return io::read_npy_header(source).info; });
  });
}

void detail::read_npy(const std::filesystem::path& path, const load_target& target) {
  io::about_file(path, [&] {
    const io::input_file file(path);
    io::file_source source(file);
    file.read_unchanged([&] { io::read_array(source, io::read_npy_header(source), target); });
  });
}

void detail::write_npy(const std::filesystem::path& path, const save_source& array) {
  io::about_file(path, [&] {
    const std::string header = io::make_npy_header(array.type, array.shape);
    io::replacement file(path);
    file.write(header.data(), header.size());
    file.write(array.evaluate().get(), io::byte_count(array.shape, array.type));
    file.commit();
  });
}

}  // namespace etl_like
