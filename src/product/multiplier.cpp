// Cuts a product into blocks for the kernels, and chooses which way round to take it.
#include "multiplier.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

constexpr index_t widest_panel_bytes = 256;
// With this few rows, b is used too little to be worth packing. It is read along its rows, `shallow_depth` at once.
constexpr index_t few_rows = 8, shallow_depth = 16, shallow_group_factor = 4;
// Each lane of a dot product sums only its share of the terms, so a block may be this much deeper.
constexpr index_t dot_depth_factor = 8;
// A strip whose columns are adjacent is quicker to copy than to transpose, but each term then takes a cache line.
constexpr index_t few_panels = 4;
constexpr index_t most_small_steps = 512;  // vector multiplications that take less time than packing would

index_t bytes_of(const matrix& x) { return static_cast<index_t>(size_of(x.type)); }
bool has_adjacent_rows(const matrix& x) { return x.column == bytes_of(x); }

// An axis of extent 1 may as well be adjacent.
matrices with_free_strides(matrices p) {
  const auto settle = [](matrix& x, index_t rows, index_t columns) {
    if (rows == 1) x.row = bytes_of(x);
    if (columns == 1) x.column = bytes_of(x);
  };
  settle(p.a, p.m, p.k);
  settle(p.b, p.k, p.n);
  settle(p.c, p.m, p.n);
  return p;
}

// Costs are in the time of one vector multiplication.
constexpr double copy_cost = 2, transpose_cost = 6, element_cost = 1.5, fold_cost = 8;

// Of moving one element between `x` and adjacent rows.
double move_cost(const matrix& x, index_t lanes) {
  if (!has_adjacent_rows(x) && !has_adjacent_rows(x.transposed())) return element_cost;
  return (has_adjacent_rows(x) ? copy_cost : transpose_cost) / static_cast<double>(lanes);
}

double dot_cost(const matrices& p, index_t lanes) { return static_cast<double>(ceil_divide(p.k, lanes)) + fold_cost; }

// The last columns, if they would leave so much of a vector idle that dot products are quicker.
index_t dot_columns(const matrices& p, index_t lanes) {
  const index_t left_over = p.n % lanes;
  constexpr double margin = 1.25;  // a dot product loads more for each multiplication
  const double cost = margin * static_cast<double>(left_over) * dot_cost(p, lanes);
  return has_adjacent_rows(p.a) && cost < static_cast<double>(p.k) ? left_over : 0;
}

double cost_of(const matrices& p, index_t times, index_t lanes) {
  const index_t dots = dot_columns(p, lanes);
  const auto m = static_cast<double>(p.m), n = static_cast<double>(p.n - dots), k = static_cast<double>(p.k);
  double cost = m * k * static_cast<double>(ceil_divide(p.n - dots, lanes));
  cost += static_cast<double>(dots) * (m * dot_cost(p, lanes) + k * move_cost(p.b.transposed(), lanes));
  if (dots == p.n) return cost;
  if (p.m > few_rows || !has_adjacent_rows(p.b)) cost += n * k * move_cost(p.b, lanes) / static_cast<double>(times);
  if (!has_adjacent_rows(p.a) || p.a.type != p.c.type)
    cost += m * k * std::min(move_cost(p.a, lanes), move_cost(p.a.transposed(), lanes));
  return cost + (has_adjacent_rows(p.c) ? 0 : m * n * move_cost(p.c, lanes));
}

bool is_small(const matrices& p, index_t lanes) {
  const index_t vectors = ceil_divide(p.n, lanes);
  return p.a.type == p.c.type && p.b.type == p.c.type && has_adjacent_rows(p.c) && p.k <= small_depth &&
         (p.m * p.k * vectors <= most_small_steps || (vectors == 1 && p.k <= few_rows)) &&
         (has_adjacent_rows(p.b) || p.k * p.n <= most_small_steps / few_rows);
}

void clear(const matrix& c, index_t rows, index_t columns) {
  for (index_t i = 0; i < rows; ++i) {
    for (index_t j = 0; j < columns; ++j) std::memset(to_pointer(c.from(i, j).at), 0, size_of(c.type));
  }
}

}  // namespace

bool prefers_lanes_along_m(const matrices& p, reuse times, index_t lanes) {
  const matrices settled = with_free_strides(p);
  return cost_of(settled.transposed(), times.of_a, lanes) < cost_of(settled, times.of_b, lanes);
}

// For each group of panels and each block of terms, it packs b and runs every strip of a past it.
class multiplier::panel_walk {
 public:
  panel_walk(multiplier& owner, const matrices& p, panel_source* source, index_t times)
      : kernels_(owner.kernels(p.c.type)),
        p_(p),
        source_(source),
        size_(bytes_of(p.c)),
        dots_(dot_columns(p, kernels_.lanes)),
        columns_(p.n - dots_),
        is_shallow_(source == nullptr && columns_ > 0 && p.m <= few_rows && has_adjacent_rows(p.b)) {
    const tuning& sizes = owner.sizes_;
    const index_t deepest = sizes.product_depth * (columns_ == 0 ? dot_depth_factor : 1);
    depth_ = round_up(ceil_divide(p.k, ceil_divide(p.k, deepest)), look_ahead::depth);
    group_ = round_up(ceil_divide(sizes.product_panel_bytes, depth_), widest_panel_bytes) / size_;
    if (is_shallow_ && p.n * size_ > widest_panel_bytes) {
      depth_ = shallow_depth;
      group_ *= shallow_group_factor;
      run_ = round_up(sizes.product_depth, depth_);
    }
    if (columns_ > group_)
      group_ = round_up(ceil_divide(columns_, ceil_divide(columns_, group_)), widest_panel_bytes / size_);
    block_bytes_ = (round_up(std::min(group_, columns_), kernels_.lanes) + dots_) * depth_ * size_;

    const index_t whole_bytes =
        block_bytes_ * ceil_divide(p.k, depth_) * std::max<index_t>(ceil_divide(columns_, group_), 1);
    const packed_operand packed{p.b, p.n, p.k, dots_ > 0, is_shallow_};
    keeps_ = times > 1 && !is_shallow_ && whole_bytes <= sizes.product_kept_bytes;
    is_packed_ = keeps_ && owner.kept_ == packed;
    owner.kept_ = {};
    panels_ = owner.panels_.at_least(keeps_ ? whole_bytes : block_bytes_);
    const index_t subtotal_row = run_ < p.k ? round_up((std::min(group_, columns_) + dots_) * size_, cache_line) : 0;
    const index_t strip_bytes = strip_rows * (widest_panel_bytes + depth_ * size_ + cache_line);
    subtotals_ = in_scratch(owner.strip_.at_least(p.m * subtotal_row + strip_bytes), subtotal_row);
    sums_ = subtotals_.from(p.m, 0).at;
    strip_ = sums_ + strip_rows * widest_panel_bytes;
    if (keeps_) owner.kept_ = packed;
  }

  void run() {
    for (left_ = 0; left_ == 0 || left_ < columns_; left_ += group_) {
      width_ = std::min(group_, columns_ - left_);
      for (first_ = 0; first_ < p_.k; first_ += depth_, panels_ += keeps_ ? block_bytes_ : 0) {
        terms_ = std::min(depth_, p_.k - first_);
        if (!is_packed_) pack_block();
        for (index_t top = 0; top < p_.m && width_ > 0; top += strip_rows) run_strip(top);
        if (columns_ == 0) run_dots(p_.a.from(0, first_), 0, p_.m);
        if (first_ >= run_ && ((first_ + terms_) % run_ == 0 || first_ + terms_ == p_.k))
          kernels_.unpack(p_.c.from(0, left_), subtotals_, p_.m, width_ + (has_dots() ? dots_ : 0), true);
      }
    }
  }

 private:
  matrix in_scratch(index_t at, index_t row) const { return {at, row, size_, p_.c.type}; }
  bool has_dots() const { return dots_ > 0 && left_ + width_ == columns_; }

  // Where the present block's sums go. Shallow blocks are so many that adding each to c would lose accuracy, so those
  // after the first run of terms are added to a subtotal.
  matrix results() const { return first_ < run_ ? p_.c.from(0, left_) : subtotals_; }
  bool adds() const { return first_ < run_ ? p_.add || first_ > 0 : first_ % run_ != 0; }

  // Calls visit(first column in the group, width, the panel). Their widths are even, so that none is very narrow.
  template <class Visit>
  void each_panel(const Visit& visit) const {
    const index_t vectors = ceil_divide(width_, kernels_.lanes), count = ceil_divide(vectors, kernels_.vectors);
    for (index_t i = 0, left = 0; i < count; ++i) {
      const index_t padded = (vectors / count + (i < vectors % count ? 1 : 0)) * kernels_.lanes;
      const index_t width = std::min(padded, width_ - left);
      const bool in_place = is_shallow_ && p_.b.type == p_.c.type && width == padded;
      visit(left, width,
            in_place ? p_.b.from(first_, left_ + left) : in_scratch(panels_ + left * depth_ * size_, padded * size_),
            in_place);
      left += padded;
    }
  }

  // The dot products' columns, each as a row.
  matrix dot_operand() const { return in_scratch(panels_ + block_bytes_ - dots_ * depth_ * size_, depth_ * size_); }

  void pack_block() const {
    const auto pack = [&](const matrix& to, index_t left, index_t width) {
      source_ != nullptr ? source_->pack(kernels_, to, first_, terms_, left, width)
                         : kernels_.pack(to, p_.b.from(first_, left), terms_, width);
    };
    each_panel([&](index_t left, index_t width, const matrix& panel, bool in_place) {
      if (!in_place) pack(panel, left_ + left, width);
    });
    if (!has_dots()) return;
    matrix columns = p_.b.from(first_, columns_);
    if (source_ != nullptr) pack(columns = in_scratch(strip_, kernels_.lanes * size_), columns_, dots_);
    kernels_.pack(dot_operand(), columns.transposed(), dots_, terms_);
  }

  void run_dots(const matrix& a, index_t top, index_t rows) const {
    kernels_.multiply_dots({rows, dots_, terms_, a, dot_operand().transposed(), results().from(top, width_), adds()});
  }

  // The strip of a from `top`, as it lies if that will do. It also aims `ahead` at the next strip.
  matrix prepare_strip(index_t top, index_t rows, look_ahead& ahead) const {
    const matrix a = p_.a.from(top, first_);
    // After the last block comes, most likely, a tile with the rows that follow these.
    const matrix next = top + rows < p_.m        ? a.from(rows, 0)
                        : first_ + terms_ < p_.k ? p_.a.from(0, first_ + terms_)
                                                 : p_.a.from(p_.m, 0);
    ahead.step = look_ahead::depth * a.column;
    if (!has_adjacent_rows(a) && has_adjacent_rows(a.transposed())) {
      constexpr index_t lines = strip_rows / look_ahead::depth;
      for (index_t i = 0; i < rows; ++i) ahead.at[i] = next.from(i % lines * look_ahead::depth, i / lines).at;
      if (width_ < few_panels * kernels_.vectors * kernels_.lanes) {
        const matrix copy = in_scratch(strip_, strip_rows * size_);
        kernels_.pack(copy, a.transposed(), terms_, rows);
        return copy.transposed();
      }
    } else {
      for (index_t i = 0; i < rows; ++i) ahead.at[i] = next.from(i, 0).at;
      if (has_adjacent_rows(a) && a.type == p_.c.type) return a;
    }
    const matrix copy = in_scratch(strip_, depth_ * size_ + cache_line);
    kernels_.pack(copy, a, rows, terms_);
    return copy;
  }

  void run_strip(index_t top) const {
    const index_t rows = std::min(strip_rows, p_.m - top);
    look_ahead ahead;
    const matrix a = prepare_strip(top, rows, ahead);
    each_panel([&](index_t left, index_t width, const matrix& panel, bool) {
      const matrix c = results().from(top, left), sums = in_scratch(sums_, widest_panel_bytes);
      const index_t padded = round_up(width, kernels_.lanes);
      const bool is_direct = has_adjacent_rows(c) && width == padded;
      kernels_.multiply_strip({rows, padded, terms_, a, panel, is_direct ? c : sums, is_direct && adds()}, ahead);
      if (!is_direct) kernels_.unpack(c, sums, rows, width, adds());
      ahead.step = 0;
    });
    if (has_dots()) run_dots(a, top, rows);
  }

  const product_kernels& kernels_;
  const matrices p_;
  panel_source* source_;
  const index_t size_, dots_, columns_;  // `columns_` are those in panels
  const bool is_shallow_;
  bool keeps_, is_packed_;
  index_t depth_, group_, block_bytes_;  // of a whole block
  index_t run_ = p_.k;                   // terms in a subtotal
  matrix subtotals_{};
  index_t panels_, sums_, strip_;                         // addresses
  index_t left_ = 0, width_ = 0, first_ = 0, terms_ = 0;  // of the present block
};

index_t multiplier::room::at_least(index_t wanted) {
  if (wanted > bytes) {
    memory = host::allocate(static_cast<std::size_t>(wanted));
    bytes = wanted;
  }
  return as_address(memory.data());
}

index_t multiplier::most_bytes(index_t columns, index_t k, index_t size, const tuning& sizes) {
  const index_t depth = round_up(k, look_ahead::depth);
  return std::min(sizes.product_kept_bytes, round_up(columns * size, cache_line) * depth) +
         strip_rows * (widest_panel_bytes + std::min(depth, sizes.product_depth) * size);
}

void multiplier::multiply(const matrices& p, reuse times) { multiply(matrix_series{p}, times); }

void multiplier::multiply(const matrix_series& series, reuse times) {
  matrices p = with_free_strides(series.first);
  if (p.m == 0 || p.n == 0) return;
  const bool is_real = p.c.type == dtype::float32 || p.c.type == dtype::float64;
  matrix_series turned = series;
  const auto turn = [&] {
    p = p.transposed();
    std::swap(turned.a_step, turned.b_step);
    std::swap(times.of_a, times.of_b);
  };
  if (is_real && p.k > 0) {
    const product_kernels& own = kernels(p.c.type);
    if (is_small(p.transposed(), own.lanes) &&
        (p.n == 1 ? has_adjacent_rows(p.a.transposed()) : !is_small(p, own.lanes)))
      turn();
    if (is_small(p, own.lanes)) {
      turned.first = p;
      return own.multiply_small(turned);
    }
    const auto can_keep = [&](index_t extent) { return extent * p.k * bytes_of(p.c) <= sizes_.product_kept_bytes; };
    times = {can_keep(p.m) ? times.of_a : 1, can_keep(p.n) ? times.of_b : 1};
    if (prefers_lanes_along_m(p, times, own.lanes)) turn();
  }
  for (index_t place = 0; place < series.count; ++place) {
    if (p.k == 0) {
      if (!p.add) clear(p.c, p.m, p.n);
    } else {
      is_real ? panel_walk(*this, p, nullptr, times.of_b).run() : multiply_complex(p);
    }
    p.a.at += turned.a_step;
    p.b.at += turned.b_step;
    p.c.at += turned.c_step;
  }
}

void multiplier::multiply(const matrices& p, panel_source& b, index_t times) {
  p.k == 0 ? multiply(p) : panel_walk(*this, p, &b, times).run();
}

}  // namespace etl_like::detail::cpu
