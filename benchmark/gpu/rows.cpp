// The rows' shapes, names and answers.
#include "rows.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace bench {
namespace {

template <class Term>
double total(std::int64_t count, Term term) {
  double sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

bool normalises(formula kind) { return kind == formula::softmax || kind == formula::layer_norm; }

}  // namespace

std::int64_t row::results() const {
  return kind == formula::scaled_add || normalises(kind) ? elements() : kind == formula::channel_mean ? columns : 1;
}

double row::bytes() const {
  const bool reads_two = kind == formula::scaled_add || kind == formula::dot || kind == formula::scaled_sum;
  return sizeof(float) * static_cast<double>((reads_two ? 2 : 1) * elements() + results());
}

int row::target() const {
  if (2 * elements() <= largest || kind == formula::scaled_add) return 0;
  return normalises(kind) ? 85 : 90;
}

const char* row::kind_name() const {
  constexpr std::array names{"a*s0 + b*s1",     "sum",     "dot",       "sum(a*s0 + b*s1)",
                             "bias_batch_mean", "softmax", "layer norm"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string row::name() const {
  const std::string start = kind_name() + std::string(", ");
  if (kind < formula::channel_mean)
    return start + "2^" + std::to_string(std::countr_zero(static_cast<std::uint64_t>(columns)));
  return start + std::to_string(rows) + " x " + std::to_string(columns) +
         (inner == 1 ? "" : " x " + std::to_string(inner));
}

double row::expected(const arrays& host, std::int64_t index) const {
  const auto scaled = [&](std::int64_t i) { return 0.5 * host.a[i] + 2.0 * host.b[i]; };
  const std::int64_t column = index % columns;
  const float* const line = host.a + (index - column);
  const auto width = static_cast<double>(columns);
  switch (kind) {
    case formula::scaled_add: return scaled(index);
    case formula::sum: return total(columns, [&](std::int64_t i) { return host.a[i]; });
    case formula::dot: return total(columns, [&](std::int64_t i) { return double{host.a[i]} * host.b[i]; });
    case formula::scaled_sum: return total(columns, scaled);
    case formula::channel_mean: {
      const auto term = [&](std::int64_t i) { return host.a[(i / inner * columns + index) * inner + i % inner]; };
      return total(rows * inner, term) / static_cast<double>(rows * inner);
    }
    case formula::softmax: {
      const auto term = [&](std::int64_t i) { return std::exp(double{line[i]}); };
      return term(column) / total(columns, term);
    }
    default: {
      const double mean = total(columns, [&](std::int64_t i) { return line[i]; }) / width;
      const double variance = total(columns, [&](std::int64_t i) { return std::pow(line[i] - mean, 2); }) / width;
      return (line[column] - mean) / std::sqrt(variance + 1e-5) * host.b[column] + host.b[columns + column];
    }
  }
}

std::vector<row> all_rows() {
  std::vector<row> rows;
  for (const std::int64_t n : {largest, largest >> 4, largest >> 7, largest >> 11}) {
    for (const formula kind : {formula::scaled_add, formula::sum, formula::dot, formula::scaled_sum})
      rows.push_back({kind, 1, n});
    for (const std::int64_t columns : {4096, 64, 3}) rows.push_back({formula::channel_mean, n / columns, columns});
    for (const std::int64_t pixels : {56 * 56, 7 * 7}) {
      if (n > 256 * pixels) rows.push_back({formula::channel_mean, n / (256 * pixels), 256, pixels});
    }
    for (const std::int64_t columns : {16, 128, 1001, 1024, 4096, 16384}) {
      for (const formula kind : {formula::softmax, formula::layer_norm}) rows.push_back({kind, n / columns, columns});
    }
  }
  return rows;
}

}  // namespace bench
