// Reads the subscripts of `einsum`, at compile time.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "etl_like/core/shape.hpp"

namespace etl_like::detail {

// A string literal as a template argument.
template <std::size_t Size>
struct subscript_text {
  char letters[Size]{};

  consteval subscript_text(const char (&text)[Size]) { std::copy_n(text, Size, letters); }
  constexpr std::string_view view() const { return {letters, Size - 1}; }
};

// A name for each axis: a letter, or for an axis of "..." its distance from the last of those, plus 1.
struct labels {
  char of[2 * max_rank]{};
  int size = 0;

  constexpr void push(char label) { of[size++] = label; }
  constexpr int count(char label) const { return static_cast<int>(std::count(of, of + size, label)); }
  // -1 if it is not here.
  constexpr int find(char label, int from = 0) const {
    const auto place = static_cast<int>(std::find(of + from, of + size, label) - of);
    return place < size ? place : -1;
  }

  template <class Keep>
  constexpr labels only(Keep keep) const {
    labels kept;
    for (int i = 0; i < size; ++i) {
      if (keep(i)) kept.push(of[i]);
    }
    return kept;
  }
  constexpr labels part(int first, int last) const {
    return only([&](int i) { return first <= i && i < last; });
  }
  constexpr labels within(const labels& other) const {
    return only([&](int i) { return other.count(of[i]) > 0; });
  }
  constexpr labels without(const labels& other) const {
    return only([&](int i) { return other.count(of[i]) == 0; });
  }
  constexpr labels operator+(const labels& other) const {
    labels both = *this;
    for (int i = 0; i < other.size; ++i) both.push(other.of[i]);
    return both;
  }
};

enum class subscript_fault { none, character, operand_count, rank, repeated_output, unknown_output, lost_ellipsis };

template <std::size_t Count>
struct subscripts {
  std::array<labels, Count> inputs{};
  labels output;
  subscript_fault fault = subscript_fault::none;

  constexpr subscripts(std::string_view text, const std::array<int, Count>& ranks) {
    const std::size_t arrow = place_of("->", text);
    std::string_view terms = text.substr(0, arrow);
    if (std::count(terms.begin(), terms.end(), ',') != Count - 1) {
      fault = subscript_fault::operand_count;
      return;
    }
    for (std::size_t i = 0; i < Count; ++i) {
      const std::string_view term = terms.substr(0, place_of(",", terms));
      inputs[i] = read(term, ranks[i] - letters_in(term));
      if (inputs[i].size != ranks[i]) report(subscript_fault::rank);
      terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    }
    int unnamed = 0;
    while (unnamed < max_rank && uses(static_cast<char>(unnamed + 1)) > 0) ++unnamed;
    output = read(arrow == std::string_view::npos ? "..." : text.substr(arrow + 2), unnamed);
    for (char letter = 'A'; letter <= 'z' && arrow == std::string_view::npos; ++letter) {
      if (uses(letter) == 1 && output.size <= max_rank) output.push(letter);
    }
    if (output.size > max_rank) report(subscript_fault::rank);
    if (unnamed > 0 && output.count(1) == 0) report(subscript_fault::lost_ellipsis);
    for (int i = 0; i < output.size; ++i) {
      if (output.count(output.of[i]) > 1) report(subscript_fault::repeated_output);
      if (uses(output.of[i]) == 0) report(subscript_fault::unknown_output);
    }
  }

  // Those of `own` that the output, or an operand from `first` on, still needs.
  constexpr labels needed(const labels& own, std::size_t first) const {
    return own.only(
        [&](int i) { return own.find(own.of[i]) == i && (output.count(own.of[i]) > 0 || uses(own.of[i], first) > 0); });
  }

 private:
  // As text.find(part), which under GCC's -fsanitize=undefined is not a constant expression.
  static constexpr std::size_t place_of(std::string_view part, std::string_view text) {
    for (std::size_t place = 0; place < text.size(); ++place) {
      if (text.substr(place).starts_with(part)) return place;
    }
    return std::string_view::npos;
  }

  static constexpr bool is_letter(char c) { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z'); }
  static constexpr int letters_in(std::string_view term) {
    return static_cast<int>(std::count_if(term.begin(), term.end(), is_letter));
  }

  constexpr void report(subscript_fault found) {
    if (fault == subscript_fault::none) fault = found;
  }

  constexpr int uses(char label, std::size_t first = 0) const {
    int count = 0;
    for (std::size_t i = first; i < Count; ++i) count += inputs[i].count(label);
    return count;
  }

  constexpr labels read(std::string_view term, int unnamed) {
    labels own;
    const std::size_t dots = place_of("...", term);
    for (std::size_t i = 0; i < term.size() && own.size <= max_rank; ++i) {
      if (i == dots) {
        for (; unnamed > 0; --unnamed) own.push(static_cast<char>(unnamed));
        i += 2;
      } else if (is_letter(term[i])) {
        own.push(term[i]);
      } else if (term[i] != ' ') {
        report(subscript_fault::character);
      }
    }
    return own;
  }
};

// An operand of einsum, for checking.
struct labelled_shape {
  const labels& names;
  extents_ref shape;
};

// Throws shape_error unless the axes with one label have one extent. Between operands, 1 broadcasts.
void check_labels(std::initializer_list<labelled_shape> operands);

}  // namespace etl_like::detail
