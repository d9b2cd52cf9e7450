// GGUF files that are built byte by byte. against_gguf.py checks the quantised types' values.
#include <random>

#include "io/fuzz_headers.hpp"
#include "io/support.hpp"

namespace io_test {
namespace {

std::string counted(const std::string& text) { return little_endian(text.size(), 8) + text; }
std::string pair_of(const std::string& key, int type, const std::string& value) {
  return counted(key) + little_endian(type, 4) + value;
}
std::string list_of(int type, std::uint64_t count, const std::string& items) {
  return little_endian(type, 4) + little_endian(count, 8) + items;
}

// The extents are innermost first, as in the file.
std::string entry_of(const std::string& name, const std::vector<std::uint64_t>& extents, int type,
                     std::uint64_t offset) {
  return counted(name) + little_endian(extents.size(), 4) + bytes_of(extents) + little_endian(type, 4) +
         little_endian(offset, 8);
}

std::string gguf(const std::vector<std::string>& pairs, const std::vector<std::string>& entries = {},
                 const std::string& data = "", std::size_t alignment = 32) {
  std::string bytes = "GGUF" + little_endian(3, 4) + little_endian(entries.size(), 8) + little_endian(pairs.size(), 8);
  for (const auto* parts : {&pairs, &entries}) {
    for (const std::string& part : *parts) bytes += part;
  }
  return bytes + std::string((alignment - bytes.size() % alignment) % alignment, '\0') + data;
}

// A [2, 3] of floats, a block of Q8_0 whose scale is a half, and two arrays that cannot be loaded.
std::string small_model() {
  std::string data = bytes_of<float>({1, 2, 3, 4, 5, 6});
  data.resize(64);
  data += little_endian(0x3800, 2);
  for (int i = 0; i < 32; ++i) data += static_cast<char>(i - 3);
  data.resize(128 + 84);
  return gguf(
      {pair_of("general.alignment", 4, little_endian(64, 4)), pair_of("general.name", 8, counted("tiny")),
       pair_of("tokenizer.ggml.tokens", 9, list_of(8, 2, counted("a") + counted(""))),
       pair_of("theta", 6, bytes_of<float>({0.1F})), pair_of("kinds", 9, list_of(5, 2, bytes_of<int>({-1, 300}))),
       pair_of("tied", 7, "\1"), pair_of("nested", 9, list_of(9, 1, list_of(0, 2, "ab"))),
       pair_of("large", 10, little_endian((1ULL << 60) + 1, 8))},
      {entry_of("w", {3, 2}, 0, 0), entry_of("q", {32}, 8, 64), entry_of("two", {256}, 10, 128),
       entry_of("new", {1}, 77, 192)},
      data, 64);
}

}  // namespace

TEST_CASE("a GGUF file lists all its arrays, and loads those that it can") {
  const scratch_folder folder;
  const auto path = folder.write(small_model());
  const el::gguf_file file(path);
  CHECK(file.names() == std::vector<std::string>{"w", "q", "two", "new"});
  CHECK(file.info("w").shape == std::vector<el::index_t>{2, 3});
  CHECK(file.load<double, 2>("w")(1, 0) == 4);
  CHECK((file.info("q").stored_type == "Q8_0" && file.info("q").type == el::dtype::float32));
  const auto q = file.load<float, 1>("q");
  CHECK((q(0) == -1.5F && q(31) == 14));
  CHECK(!file.list()[2].type);
  check_refused(path, "array 'two': holds Q2_K, which cannot be loaded", [&] { file.load<float, 1>("two"); });
  check_refused(path, "array 'new': holds type 77", [&] { file.load<float, 1>("new"); });
  check_refused(path, "it looks like a GGUF file", [&] { const el::safetensors_file other(path); });
  std::ofstream(path, std::ios::app) << 'x';
  check_refused(path, "has changed", [&] { file.load<float, 1>("q"); });
}

TEST_CASE("GGUF metadata come as any type that holds them exactly") {
  const scratch_folder folder;
  const auto path = folder.write(small_model(), "model.gguf");
  const el::gguf_file file(path);
  const auto name = file.metadata<std::string>("general.name");
  const auto tokens = file.metadata<std::vector<std::string>>("tokenizer.ggml.tokens");
  const auto w = file.load<float, 2>("w");
  CHECK((name == "tiny" && w.extent(0) == 2));
  CHECK(file.metadata<int>("general.alignment") == 64);
  CHECK(tokens == std::vector<std::string>{"a", ""});
  CHECK(file.metadata<double>("theta") == 0.1F);
  CHECK(file.metadata<std::vector<float>>("kinds") == std::vector<float>{-1, 300});
  CHECK(file.metadata<el::index_t>("large") == (el::index_t{1} << 60) + 1);
  CHECK(file.metadata<bool>("tied"));
  CHECK((file.keys().size() == 8 && file.has_key("nested") && !file.has_key("w")));
  check_refused(path, "key 'w': it is not among", [&] { file.metadata<int>("w"); });
  check_refused(path, "it holds text, but a number", [&] { file.metadata<int>("general.name"); });
  check_refused(path, "it holds a list of text, but text",
                [&] { file.metadata<std::string>("tokenizer.ggml.tokens"); });
  check_refused(path, "it holds a list of lists", [&] { file.metadata<std::vector<int>>("nested"); });
  check_refused(path, "does not fit int32", [&] { file.metadata<int>("theta"); });
  check_refused(path, "does not fit uint32", [&] { file.metadata<std::vector<unsigned>>("kinds"); });
  check_refused(path, "does not fit float64", [&] { file.metadata<double>("large"); });
}

TEST_CASE("a damaged GGUF file is refused when it is opened") {
  const scratch_folder folder;
  const std::string data(64, '\0'), one = pair_of("k", 0, "a");
  constexpr std::uint64_t huge = 1ULL << 62;
  std::string deep = list_of(0, 0, "");
  for (int level = 0; level < 40; ++level) deep = list_of(9, 1, deep);
  const std::pair<std::string, const char*> cases[] = {
      {"GG", "not a GGUF file"},
      {"version https://git-lfs.github.com/spec/v1", "a Git LFS pointer"},
      {"GGUF" + little_endian(1, 4), "version 1"},
      {"GGUF" + little_endian(3 << 24, 4), "big-endian"},
      {"GGUF" + little_endian(3, 4) + little_endian(huge, 8) + data, "too short for so many tensors"},
      {gguf({one, one}), "key 'k': it is given twice"},
      {gguf({pair_of("k", 13, "a")}), "type 13 is not known"},
      {gguf({pair_of("k", 7, "\2")}), "neither 0 nor 1"},
      {gguf({pair_of("k", 8, little_endian(huge, 8))}), "too short for its value"},
      {gguf({pair_of("k", 9, list_of(10, huge, ""))}), "too short for its value"},
      {gguf({pair_of("k", 9, deep)}), "nest more than 32"},
      {gguf({pair_of("general.alignment", 4, little_endian(0, 4))}), "alignment 0"},
      {gguf({}, {entry_of("x", {1}, 0, 0), entry_of("x", {1}, 0, 32)}, data), "two arrays are named 'x'"},
      {gguf({}, {entry_of("x", {9}, 0, 0), entry_of("y", {1}, 0, 32)}, data), "overlaps"},
      {gguf({}, {entry_of("x", {17}, 0, 0)}, data), "past the end"},
      {gguf({}, {entry_of("x", {1}, 0, ~std::uint64_t{31})}, data), "past the end"},
      {gguf({}, {entry_of("x", {1}, 0, 4)}, data), "no multiple of the alignment"},
      {gguf({}, {entry_of("x", {16, 2}, 8, 0)}, data), "not whole blocks of 32"},
      {gguf({}, {entry_of("x", {huge, huge}, 2, 0)}, data), "too large"},
      {gguf({}, {entry_of("x", {2 * huge}, 0, 0)}, data), "too large"},
      {gguf({}, {entry_of("x", std::vector<std::uint64_t>(65, 1), 0, 0)}, data), "rank of 65"},
  };
  for (const auto& bad : cases) {
    const auto path = folder.write(bad.first);
    check_refused(path, bad.second, [&] { const el::gguf_file file(path); });
  }
  const auto path = folder.write(gguf({pair_of("k", 8, little_endian(100'000'000, 8))}));
  fs::resize_file(path, 200'000'000);
  check_refused(path, "longer than 100000000 bytes", [&] { const el::gguf_file file(path); });
}

TEST_CASE("a GGUF file that is cut short or changed at random loads or is refused, and nothing else") {
  const std::string whole = small_model();
  REQUIRE(fuzzing::load_all(whole) == 2);
  for (std::size_t length = 0; length < whole.size() - 20; ++length)
    CHECK(fuzzing::load_all(whole.substr(0, length)) == 0);
  std::mt19937 random(7);
  int loaded = 0;
  constexpr int trials = 5000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string changed = whole;
    for (int edit = 0; edit <= trial % 3; ++edit) {
      const auto replacement = static_cast<char>(random() % (trial % 2 == 0 ? 16 : 256));
      changed[random() % changed.size()] = replacement;
    }
    loaded += fuzzing::load_all(changed);
  }
  CHECK((0 < loaded && loaded < 2 * trials));
}

}  // namespace io_test
