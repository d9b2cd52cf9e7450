// Random programs of a few kinds of stage. A formula's type fixes its graph, so formulas could never reach as many.
#pragma once

#include <deque>
#include <functional>

#include "support/layouts.hpp"

namespace suite {

// Integers, so that any order of evaluation gives the same answer.
struct mix_fn : el::detail::functor<el::detail::rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN L operator()(L a, L b) const {
    return (a * 3 + b) & 1023;
  }
};

class random_program {
  using program = el::detail::program;
  using word = std::int32_t;
  using word_read = el::detail::read<word>;
  using mixed = el::detail::call<word, mix_fn, word_read, word_read>;
  template <class Tree>
  using narrowed = el::detail::map_stage<el::detail::call<word, el::detail::cast_fn<word>, Tree>>;
  using sum_stage = el::detail::reduce_stage<el::detail::sum_reducer<word, word>, mixed>;
  using max_stage =
      el::detail::reduce_stage<el::detail::extreme_reducer<word, el::detail::extreme::greatest>, word_read>;
  using argmin_stage =
      el::detail::reduce_stage<el::detail::arg_extreme_reducer<word, el::detail::extreme::least>, word_read>;

  struct node {
    oracle::array value;
    std::function<void(program&)> push;  // leaves one operand pending
    int stages;
  };

 public:
  random_program(dice& d, index_t most_elements) : d_(d) {
    const oracle::extents shape = random_shape(d, 1 + static_cast<int>(d.below(4)), most_elements, true);
    add_leaf(shape);
    for (index_t steps = d.below(9); steps > 0; --steps) grow();
    for (index_t outputs = d.pick({1, 1, 2, 3}); outputs > 0; --outputs)
      add_output(outputs == 1 ? nodes_.back() : any_node());
  }

  // Runs it once, and checks every element of every tensor.
  void check() {
    program p(el::detail::backend<space>::get_tiler());
    for (const auto& close : outputs_) close(p);
    el::detail::run(p);
    for (const auto& write : expected_) write();
    for (const auto& tensor : tensors_) CHECK_VALUES(tensor.storage, tensor.memory);
  }

 private:
  template <class Stage>
  static constexpr const el::detail::stage_type& type = el::detail::type_of_stage<space, Stage>;
  template <class Stage>
  static constexpr Stage payload{};

  static oracle::array mix(const node& a, const node& b) {
    return apply([](double p, double q) -> double { return static_cast<index_t>(p * 3 + q) & 1023; }, a.value, b.value);
  }

  static bool broadcasts(const oracle::extents& from, const oracle::extents& to) {
    return from.size() <= to.size() &&
           std::equal(from.rbegin(), from.rend(), to.rbegin(), [](index_t a, index_t b) { return a == b || a == 1; });
  }

  const node& any_node() { return nodes_[d_.below(std::ssize(nodes_))]; }

  layout any_layout(const oracle::extents& shape, bool may_repeat) {
    return shape.empty() ? layout{{}, {}, 0, 1} : random_layout(d_, shape, may_repeat);
  }

  // For some seeds the layout lies over an earlier tensor.
  std::size_t tensor_for(const layout& l, bool may_reuse) {
    if (may_reuse && !tensors_.empty()) {
      const std::size_t other = d_.below(std::ssize(tensors_));
      if (tensors_[other].where.room >= l.room) return other;
    }
    tensors_.emplace_back(d_, l);
    return tensors_.size() - 1;
  }

  const node& add_leaf(const oracle::extents& shape) {
    const layout l = any_layout(shape, d_.one_in(2));
    auto& home = tensors_[tensor_for(l, d_.one_in(3))];
    const word* data = home.storage.data() + l.start;
    return nodes_.emplace_back(
        node{home.values(l), [=](program& p) { p.push_memory(data, sizeof(word), l.shape, l.strides); }, 0});
  }

  // Something that broadcasts to `a`'s shape.
  const node& partner_of(const node& a) {
    for (int tries = 0; tries < 4; ++tries) {
      const node& b = nodes_[std::max(d_.below(std::ssize(nodes_)), d_.below(std::ssize(nodes_)))];
      if (&b != &a && b.stages < 12 && broadcasts(b.value.shape, a.value.shape)) return b;
    }
    return add_leaf(d_.one_in(2) ? a.value.shape : thinned(d_, a.value.shape));
  }

  void grow() {
    const node& a = d_.one_in(3) ? nodes_.front() : any_node();
    if (a.stages > 12) return;
    const index_t choice = d_.below(10);
    if (choice < 4 || a.value.shape.empty()) return add_map(a, partner_of(a));
    if (choice < 8) return add_reduction(a);
    if (choice < 9 || d_.one_in(2)) return add_reindexing(a);
    add_counter(a.value.shape);
  }

  void add_map(const node& a, const node& b) {
    const auto push = [&a, &b](program& p) {
      const int first = p.pending();
      a.push(p);
      b.push(p);
      using stage = el::detail::map_stage<mixed>;
      p.close_map(first, type<stage>, &payload<stage>, a.value.shape);
    };
    nodes_.push_back({mix(a, b), push, a.stages + b.stages + 1});
  }

  void add_counter(const oracle::extents& shape) {
    oracle::extents strides = shape;
    for (index_t& stride : strides) stride = d_.below(9) - 2;
    const oracle::extents values = oracle::offsets(shape, strides);
    const auto push = [=](program& p) {
      const int first = p.pending();
      p.push_counter(shape, strides);
      using stage = narrowed<el::detail::count>;
      p.close_map(first, type<stage>, &payload<stage>, shape);
    };
    nodes_.push_back({{shape, {values.begin(), values.end()}}, push, 1});
  }

  void add_reduction(const node& a) {
    const oracle::extents& shape = a.value.shape;
    // Formulas mostly reduce the same axes again.
    if (d_.one_in(2) || (axes_ & el::detail::all_axes(static_cast<int>(shape.size()))) == 0)
      axes_ = 1 + d_.below(el::detail::all_axes(static_cast<int>(shape.size())));
    const el::detail::axis_set set = axes_ & el::detail::all_axes(static_cast<int>(shape.size()));
    std::vector<int> axes;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (el::detail::contains(set, static_cast<int>(shape.size()) - 1 - axis)) axes.push_back(axis);
    }
    const bool keep = !d_.one_in(4);
    const auto plain = keep ? oracle::reduce : oracle::reduce_away;
    const node* b = a.value.values.empty() || d_.one_in(2) ? &partner_of(a) : nullptr;
    const bool indexed = b == nullptr && d_.one_in(2);
    const oracle::array value = b != nullptr ? plain(oracle::sum, mix(a, *b), axes)
                                             : plain(indexed ? oracle::argmin : oracle::max, a.value, axes);
    const auto push = [&a, b, set, keep, indexed, result = value.shape](program& p) {
      const int first = p.pending();
      a.push(p);
      if (b != nullptr) {
        b->push(p);
        p.close_reduce(first, type<sum_stage>, &payload<sum_stage>, a.value.shape, set, keep, false);
      } else if (!indexed) {
        p.close_reduce(first, type<max_stage>, &payload<max_stage>, a.value.shape, set, keep, false);
      } else {
        p.close_reduce(first, type<argmin_stage>, &payload<argmin_stage>, a.value.shape, set, keep, true);
        using stage = narrowed<el::detail::read<index_t>>;
        p.close_map(first, type<stage>, &payload<stage>, result);
      }
    };
    nodes_.push_back({value, push, a.stages + 2 + (b == nullptr ? 0 : b->stages)});
  }

  // Swaps two axes, and flips, slices or broadcasts one.
  void add_reindexing(const node& a) {
    const index_t rank = std::ssize(a.value.shape), axis = d_.below(rank);
    std::vector<int> source(rank);
    std::iota(source.begin(), source.end(), 0);
    if (d_.one_in(2)) std::swap(source[axis], source[d_.below(rank)]);
    oracle::extents shape, start(rank), step(rank, 1);
    for (const int from : source) shape.push_back(a.value.shape[from]);
    if (shape[axis] == 1) {
      shape[axis] = d_.pick({1, 2, 5});
      source[axis] = -1;
    } else if (shape[axis] > 1 && d_.one_in(3)) {
      start[source[axis]] = shape[axis] - 1;
      step[axis] = -1;
    } else if (shape[axis] > 1 && d_.one_in(2)) {
      start[source[axis]] = d_.below(2);
      step[axis] = 1 + d_.below(2);
      shape[axis] = std::max<index_t>(1, (shape[axis] - 1) / step[axis]);
    }

    oracle::extents dense(rank, 1), strides(rank);
    for (index_t i = rank - 1; i > 0; --i) dense[i - 1] = dense[i] * a.value.shape[i];
    for (index_t i = 0; i < rank; ++i) strides[i] = source[i] < 0 ? 0 : step[i] * dense[source[i]];
    const index_t origin = std::inner_product(start.begin(), start.end(), dense.begin(), index_t{0});
    oracle::array value(shape, {});
    for (const index_t at : oracle::offsets(shape, strides, origin)) value.values.push_back(a.value.values[at]);
    const auto push = [=, &a](program& p) {
      const int first = p.pending();
      a.push(p);
      p.reindex(first, start, shape, source, step);
    };
    nodes_.push_back({value, push, a.stages});
  }

  void add_output(const node& chosen) {
    // A reduction is often broadcast back over its input.
    const node& front = nodes_.front();
    const bool widens = broadcasts(chosen.value.shape, front.value.shape) && !d_.one_in(3);
    const node& a = widens ? front : chosen;
    const node* b = widens ? &chosen : d_.one_in(2) ? &partner_of(a) : nullptr;
    const node& only = widens ? chosen : a;
    if (widens && d_.one_in(8)) b = nullptr;

    layout to = any_layout(a.value.shape, false);
    std::size_t home = tensor_for(to, d_.one_in(2));
    const layout& first = tensors_.front().where;
    if (first.shape == to.shape && std::ranges::count(first.strides, 0) == 0 && d_.one_in(3)) to = first, home = 0;
    if (std::ranges::count(written_, home) > 0) home = tensor_for(to, false);
    written_.push_back(home);

    word* data = tensors_[home].storage.data() + to.start;
    expected_.emplace_back(
        [=, this, value = b == nullptr ? only.value : mix(a, *b)] { tensors_[home].expect(to, value); });
    outputs_.emplace_back([=, &a, &only](program& p) {
      (b == nullptr ? only : a).push(p);
      if (b != nullptr) b->push(p);
      using copy = el::detail::map_stage<word_read>;
      using map = el::detail::map_stage<mixed>;
      b == nullptr ? p.close_output(type<copy>, &payload<copy>, data, to.shape, to.strides)
                   : p.close_output(type<map>, &payload<map>, data, to.shape, to.strides);
    });
  }

  dice& d_;
  el::detail::axis_set axes_ = 0;
  std::deque<sample<word, 1>> tensors_;
  std::deque<node> nodes_;
  std::vector<std::size_t> written_;
  std::vector<std::function<void(program&)>> outputs_;
  std::vector<std::function<void()>> expected_;
};

}  // namespace suite
