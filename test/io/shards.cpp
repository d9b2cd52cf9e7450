// A model's folder, and the index of its shards.
#include "io/support.hpp"

using namespace io_test;

namespace {

class sharded_folder : public scratch_folder {
 public:
  sharded_folder() {
    write(safetensors(R"({"__metadata__":{"format":"pt"},"b":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})",
                      bytes_of<float>({1.5, -2})),
          "one.safetensors");
    write(safetensors(R"({"a":{"dtype":"I16","shape":[],"data_offsets":[0,2]},)"
                      R"("b":{"dtype":"I16","shape":[],"data_offsets":[2,4]}})",
                      bytes_of<std::int16_t>({7, 8})),
          "two.safetensors");
  }

  fs::path write_index(const std::string& text) const { return write(text, "model.safetensors.index.json"); }
  fs::path folder() const { return (*this / "x").parent_path(); }
};

constexpr const char* good_index =
    R"({"metadata": {"total_size": 10, "weight_map": [{"c": "d"}]},
        "weight_map": {"a": "two.safetensors", "b": "one.safetensors"}})";

}  // namespace

TEST_CASE_FIXTURE(sharded_folder, "shards: a folder or its index opens as one file") {
  for (const fs::path& path : {write_index(good_index), folder()}) {
    const el::safetensors_file file(path);
    CHECK(file.names() == std::vector<std::string>{"b", "a"});
    CHECK(file.load<int, 0>("a").item() == 7);
    CHECK(values(el::eval(file.map<float, 1>("b"))) == std::vector<float>{1.5, -2});
    CHECK(file.metadata() == el::file_metadata{{"format", "pt"}});
  }
}

TEST_CASE_FIXTURE(sharded_folder, "shards: model.safetensors goes before an index, and a shard may be a link") {
  write_index(good_index);
  fs::rename(*this / "two.safetensors", *this / "blob");
  fs::create_symlink("blob", *this / "two.safetensors");
  CHECK(el::safetensors_file(folder()).load<int, 0>("a").item() == 7);
  fs::copy_file(*this / "blob", *this / "model.safetensors");
  CHECK(el::safetensors_file(folder()).load<int, 0>("b").item() == 8);
}

TEST_CASE_FIXTURE(sharded_folder, "shards: a shard that changes is named, and the others load") {
  const fs::path index = write_index(good_index);
  const el::safetensors_file file(index);
  write("other", "two.safetensors");
  check_refused(index, "shard 'two.safetensors': the file has changed", [&] { file.load<int, 0>("a"); });
  CHECK(file.load<float, 1>("b")(1) == -2);
}

TEST_CASE_FIXTURE(sharded_folder, "shards: a folder with no weights says what it needs") {
  check_refused(folder(), "neither model.safetensors nor", [&] { const el::safetensors_file file(folder()); });
  write("PK", "pytorch_model.bin");
  check_refused(folder(), "save_pretrained", [&] { const el::safetensors_file file(folder()); });
}

TEST_CASE_FIXTURE(sharded_folder, "shards: a bad index is refused with its cause") {
  write("version https://git-lfs", "pointer");
  const auto naming = [](const std::string& shard) { return R"({"weight_map": {"a": ")" + shard + R"("}})"; };
  const std::pair<std::string, const char*> cases[] = {
      {R"({"weight_map": {"a")", "invalid JSON"},
      {"<!DOCTYPE html>", "a web page"},
      {"[]", "no 'weight_map'"},
      {R"({"weight_map": ["two.safetensors"]})", "no 'weight_map'"},
      {R"({"weight_map": {"a": 2}})", "the shard of 'a' is not a string"},
      {R"({"weight_map": {"a": ["two.safetensors"]}})", "the shard of 'a' is not a string"},
      {R"({"weight_map": {"a": "two.safetensors", "a": "one.safetensors"}})", "names 'a' twice"},
      {R"({"x":)" + std::string(100000, '['), "nests deeper"},
      {naming("three.safetensors"), "shard 'three.safetensors': cannot open: No such file"},
      {naming("one.safetensors"), "shard 'one.safetensors': it lacks 'a'"},
      {naming("pointer"), "Git LFS pointer"},
      {naming("../" + folder().filename().string() + "/two.safetensors"), "not a file in the index's folder"},
      {naming(*this / "two.safetensors"), "not a file in the index's folder"},
      {naming("two.safetensors\\u0000"), "not a file in the index's folder"},
      {naming(""), "not a file in the index's folder"},
  };
  for (const auto& bad : cases) {
    const fs::path index = write_index(bad.first);
    check_refused(index, bad.second, [&] { const el::safetensors_file file(folder()); });
  }
}
