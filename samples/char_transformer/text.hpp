// A text file as numbers.
#pragma once

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <span>
#include <vector>

namespace characters {

class text {
 public:
  std::u32string alphabet;            // its distinct characters, in order
  std::vector<std::int64_t> letters;  // their places in the alphabet

  explicit text(const std::filesystem::path& path) {
    const std::u32string all = read(path);
    const std::set<char32_t> distinct(all.begin(), all.end());
    alphabet.assign(distinct.begin(), distinct.end());
    for (const char32_t own : all) letters.push_back(std::ranges::lower_bound(alphabet, own) - alphabet.begin());
  }

  static std::string in_utf8(const std::u32string& some) { return boost::locale::conv::utf_to_utf<char>(some); }

  std::string spelled(std::span<const std::int64_t> some) const {
    std::u32string all;
    for (const std::int64_t letter : some) all += alphabet[static_cast<std::size_t>(letter)];
    return in_utf8(all);
  }

 private:
  // A byte order mark and the kind of line end are not part of the text.
  static std::u32string read(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path))
      throw std::runtime_error(path.string() + ": cannot read this file");
    const std::string not_text = path.string() + ": this is not UTF-8 text; save it with that encoding";
    std::u32string all;
    try {
      all = boost::locale::conv::utf_to_utf<char32_t>(std::string(std::istreambuf_iterator<char>(file), {}),
                                                      boost::locale::conv::stop);
    } catch (const boost::locale::conv::conversion_error&) {
      throw std::runtime_error(not_text);
    }
    if (all.find(U'\0') != std::u32string::npos) throw std::runtime_error(not_text);
    std::erase(all, U'\uFEFF');
    boost::replace_all(all, U"\r\n", U"\n");
    std::ranges::replace(all, U'\r', U'\n');
    return all;
  }
};

}  // namespace characters
