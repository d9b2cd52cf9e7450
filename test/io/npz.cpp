// .npz archives: listing, loading from several threads and processes, names, and damage.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "io/support.hpp"

using namespace io_test;

namespace {

constexpr el::compression both_methods[] = {el::compression::none, el::compression::deflate};

void overwrite(std::string& bytes, std::size_t offset, const std::string& with) {
  bytes.replace(offset, with.size(), with);
}

// Archives as other tools make them: stored members, with names that are not marked as UTF-8.
std::string zip_of(const std::vector<std::pair<std::string, std::string>>& members) {
  std::string data, directory;
  for (const auto& [name, content] : members) {
    std::uint32_t crc = ~0U;
    for (const unsigned char byte : content) {
      crc ^= byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    const std::string size = little_endian(content.size(), 4);
    std::string fields = little_endian(20, 2) + little_endian(0, 8) + little_endian(~crc, 4);
    fields.append(size).append(size).append(little_endian(name.size(), 4));
    directory.append("PK\x01\x02").append(little_endian(20, 2)).append(fields).append(10, '\0');
    directory.append(little_endian(data.size(), 4)).append(name);
    data.append("PK\x03\x04").append(fields).append(name).append(content);
  }
  const std::string count = little_endian(members.size(), 2);
  return data + directory + "PK\x05\x06" + little_endian(0, 4) + count + count + little_endian(directory.size(), 4) +
         little_endian(data.size(), 6);
}

std::string npy_of(int value) { return npy("<i4", "()", bytes_of<int>({value})); }

pid_t in_child(const std::function<bool()>& check) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  ::alarm(20);
  try {
    ::_exit(check() ? 0 : 1);
  } catch (...) {
    ::_exit(2);
  }
}

int status_of(pid_t child) {
  int status = -1;
  if (child > 0) ::waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_CASE_FIXTURE(scratch_folder, "npz: names, types, shapes and values") {
  const el::tensor<float, 2> w{{1, 2, 3}, {4, 5, 6}};
  const el::tensor<std::uint8_t, 1> zeros(1 << 20);
  const auto path = *this / "a.npz";
  for (const auto method : both_methods) {
    el::save_npz(path, {{"layer/größe", w}, {"zeros", zeros}}, method);
    CHECK((fs::file_size(path) < 1 << 12) == (method == el::compression::deflate));

    const el::npz_file file(path);
    CHECK(file.names() == std::vector<std::string>{"layer/größe", "zeros"});
    CHECK(file.contains("zeros"));
    CHECK(!file.contains("ones"));
    const el::array_info first = file.list().at(0);
    CHECK(first.name == "layer/größe");
    CHECK(first.type == el::dtype::float32);
    CHECK(first.shape == std::vector<el::index_t>{2, 3});
    CHECK(values(file.load<float, 2>("layer/größe")) == values(w));
    CHECK(file.load<int, 2>("layer/größe", el::convert)(1, 2) == 6);
    CHECK(values(file.load<std::uint8_t, 1>("zeros")) == values(zeros));
    check_refused(path, "no array is named 'ones'; the file holds 'layer/größe', 'zeros'", [&] { file.info("ones"); });
    check_refused(path, "array 'zeros': has rank 1", [&] { file.load<float, 2>("zeros"); });
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: an archive may be empty") {
  el::save_npz(*this / "a.npz", {});
  CHECK(el::npz_file(*this / "a.npz").names().empty());
}

TEST_CASE_FIXTURE(scratch_folder, "npz: threads load from one file at once") {
  el::tensor<int, 1> t(100000);
  for (int i = 0; i < t.size(); ++i) t(i) = i * 7919;
  el::save_npz(*this / "a.npz", {{"t", t}}, el::compression::deflate);
  const el::npz_file file(*this / "a.npz");
  std::vector<int> loaded[4];
  std::vector<std::thread> threads;
  for (auto& result : loaded) threads.emplace_back([&] { result = values(file.load<int, 1>("t")); });
  for (auto& thread : threads) thread.join();
  for (const auto& result : loaded) CHECK(result == values(t));
}

TEST_CASE_FIXTURE(scratch_folder, "npz and safetensors: forked children load from one open file at once") {
  el::tensor<int, 1> t(100000);
  for (int i = 0; i < t.size(); ++i) t(i) = i * 7919;
  el::save_npz(*this / "a.npz", {{"t", t}});
  el::save_npz(*this / "b.npz", {{"t", t}}, el::compression::deflate);
  el::save_safetensors(*this / "c", {{"t", t}});
  const el::archive_file files[] = {el::npz_file(*this / "a.npz"), el::npz_file(*this / "b.npz"),
                                    el::safetensors_file(*this / "c")};
  for (const el::archive_file& file : files) {
    const auto loads = [&] {
      bool same = true;
      for (int round = 0; round < 30; ++round) same &= values(file.load<int, 1>("t")) == values(t);
      return same;
    };
    for (const pid_t child : {in_child(loads), in_child(loads)}) CHECK(status_of(child) == 0);
    CHECK(loads());
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a child that is forked during a load can load") {
  const auto file = el::detail::open_npz(write(zip_of({{"t.npy", npy_of(7)}})));
  int outer = 0, inner = 0;
  const auto loads = [&] {
    file->load("t", {el::dtype::int32, 0, false, [&](auto) { return &inner; }});
    return inner == 7;
  };
  const auto fork_midway = [&](auto) {
    CHECK(status_of(in_child(loads)) == 0);
    return &outer;
  };
  file->load("t", {el::dtype::int32, 0, false, fork_midway});
  CHECK(outer == 7);
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a file that is rewritten while open never gives another array") {
  const auto path = write(zip_of({{"a.npy", npy_of(1)}, {"b.npy", npy_of(2)}}));
  const auto file = el::detail::open_npz(path);
  int value = 0;
  // A load within a load makes the reader look at the directory again.
  const auto rewrite_midway = [&](auto) {
    write(zip_of({{"b.npy", npy_of(2)}, {"a.npy", npy_of(1)}}));
    check_refused(path, "changed since it was opened", [&] { file->info("b"); });
    return &value;
  };
  check_refused(path, "array 'a': the file has changed",
                [&] { file->load("a", {el::dtype::int32, 0, false, rewrite_midway}); });
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a damaged member is listed as such, and the others load") {
  const std::string whole =
      zip_of({{"a.npy", npy_of(1)}, {"bad.npy", npy("<f4", "(1,)", "abcd")}, {"c.npy", npy_of(3)}});
  const std::size_t bad = whole.find("bad.npy");
  const std::pair<std::size_t, const char*> cases[] = {{whole.find("NUMPY", bad), "array 'bad': not a .npy file"},
                                                       {whole.find("descr", bad), "array 'bad': damaged header"},
                                                       {whole.find("1,)", bad), "array 'bad': truncated"},
                                                       {whole.rfind("bad.npy") - 36, "array 'bad': cannot unpack"}};
  for (const auto& damage : cases) {
    std::string bytes = whole;
    bytes[damage.first] = '9';
    const auto path = write(bytes);
    const el::npz_file file(path);
    const std::vector<el::array_info> arrays = file.list();
    REQUIRE(arrays.size() == 3);
    CHECK(arrays[1].name == "bad");
    CHECK(!arrays[1].type);
    CHECK(arrays[1].stored_type == "unreadable");
    CHECK(arrays[2].type == el::dtype::int32);
    check_refused(path, damage.second, [&] { file.info("bad"); });
    check_refused(path, damage.second, [&] { file.load<float, 1>("bad"); });
    CHECK(file.load<int, 0>("a").item() == 1);
    CHECK(file.load<int, 0>("c").item() == 3);
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a changed or missing byte never gives wrong values") {
  const el::tensor<int, 1> t{10, 20, 30};
  for (const auto method : both_methods) {
    el::save_npz(*this / "a.npz", {{"t", t}}, method);
    const std::string whole = contents(*this / "a.npz");
    int refused = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
      const auto cut = write(whole.substr(0, at));
      check_refused(cut,
                    at == 0   ? "empty"
                    : at == 1 ? "not a .npz"
                              : "truncated",
                    [&] { const el::npz_file file(cut); });
      std::string changed = whole;
      changed[at] ^= 0x55;
      try {
        const auto loaded = el::npz_file(write(changed)).load<int, 1>("t");
        CHECK(values(loaded) == values(t));
      } catch (const el::io_error&) {
        ++refused;
      }
    }
    CHECK(refused > 64);
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a directory that overstates a member's size causes no allocation") {
  // The .npy header and the archive's directory agree on elements that are not there.
  for (const std::uint64_t claimed : {20, 1'000'000'000}) {
    el::save_npz(*this / "a.npz", {{"t", el::tensor<std::uint8_t, 1>(10)}});
    std::string bytes = contents(*this / "a.npz");
    overwrite(bytes, bytes.find("(10,), }"), "(" + std::to_string(claimed) + ",), }");
    const std::size_t entry = bytes.find("PK\x01\x02"), packed_size = entry + 20, unpacked_size = entry + 24;
    for (const std::size_t field : {unpacked_size, packed_size}) {
      overwrite(bytes, field, little_endian(field == packed_size ? 1'000'000'128 : claimed + 128, 4));
      const auto path = write(bytes);
      check_refused(path, "array 't': truncated", [&] { el::npz_file(path).info("t"); });
      check_refused(path, "array 't': truncated", [&] {
        el::detail::open_npz(path)->load("t",
                                         {el::dtype::uint8, 1, false, [](auto) -> void* { throw std::bad_alloc(); }});
      });
    }
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a member that compresses very well is checked before memory is set aside") {
  el::save_npz(*this / "a.npz", {{"t", el::tensor<std::uint8_t, 1>(1 << 20)}}, el::compression::deflate);
  std::string bytes = contents(*this / "a.npz");
  const std::size_t checksum = bytes.rfind("PK\x01\x02") + 16;
  bytes[checksum] ^= 0x55;
  const auto path = write(bytes);
  check_refused(path, "array 't': damaged", [&] {
    el::detail::open_npz(path)->load("t", {el::dtype::uint8, 1, false, [](auto) -> void* { throw std::bad_alloc(); }});
  });
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a name is saved whole or refused") {
  const el::tensor<float, 1> t(1);
  const auto path = *this / "a.npz";
  const std::string longest(65531, 'a');
  el::save_npz(path, {{longest, t}});
  check_refused(path, "at most 65531 bytes", [&] { el::save_npz(path, {{longest + "a", t}}); });
  CHECK(el::npz_file(path).contains(longest));
}

TEST_CASE_FIXTURE(scratch_folder, "npz and safetensors: odd names come back") {
  const std::vector<std::string> names{"__MACOSX/w", "__MACOSX/._w", "._w",  "w", "w.npy",  "W",    "",  "d/",
                                       "/w",         "../w",         "a\\b", " ", "a\tb\n", "\x7f", "é", "😀"};
  std::vector<el::named_array> arrays;
  arrays.reserve(names.size());
  for (const std::string& name : names) arrays.emplace_back(name, el::tensor<int, 0>{static_cast<int>(arrays.size())});
  const auto check = [&](const el::archive_file& file) {
    REQUIRE(file.names() == names);
    for (std::size_t i = 0; i < names.size(); ++i) CHECK(file.load<int, 0>(names[i]).item() == static_cast<int>(i));
  };
  el::save_safetensors(*this / "a", arrays);
  check(el::safetensors_file(*this / "a"));
  for (const auto method : both_methods) {
    el::save_npz(*this / "a", arrays, method);
    check(el::npz_file(*this / "a"));
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a name with any byte comes back, or is refused with the cause") {
  const auto path = *this / "a.npz";
  for (int byte = 1; byte < 256; ++byte) {
    const std::string name = std::string("é") + static_cast<char>(byte);
    try {
      el::save_npz(path, {{name, el::tensor<int, 1>(1)}});
      CHECK(el::npz_file(path).names() == std::vector{name});
    } catch (const el::io_error& error) {
      CHECK((byte < ' ' || byte > 127));
      CHECK(std::string(error.what()).find("must be UTF-8") != std::string::npos);
    }
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: names from other tools are read as NumPy reads them") {
  const el::npz_file file(write(zip_of({{"a\x01.npy", npy_of(1)}, {"caf\x82.npy", npy_of(2)}})));
  CHECK(file.names() == std::vector<std::string>{"a\x01", "café"});
}

TEST_CASE_FIXTURE(scratch_folder, "npz: the twins that macOS adds are hidden, and arrays named like them are not") {
  const std::string twin("\0\5\x16\7\0\2\0\0Mac OS X        ", 24);
  std::string bytes = zip_of(
      {{"d/w.npy", npy_of(1)}, {"__MACOSX/d/._w.npy", twin}, {"d/._w.npy", twin}, {"__MACOSX/._v.npy", npy_of(2)}});
  CHECK(el::npz_file(write(bytes)).names() == std::vector<std::string>{"d/w", "__MACOSX/._v"});
  overwrite(bytes, bytes.rfind("NUMPY"), "?");
  CHECK(el::npz_file(write(bytes)).names() == std::vector<std::string>{"d/w", "__MACOSX/._v"});
}

TEST_CASE_FIXTURE(scratch_folder, "npz: another format is named") {
  const auto path = write(npy("<f4", "(0,)", ""));
  check_refused(path, "load_npy", [&] { const el::npz_file file(path); });
}
