// LSTM and GRU layers. A whole sequence is one statement with a rule of its own, so that the products with the inputs
// and the weights' gradients are each one large product, and only the state's is taken a step at a time.
#pragma once

#include "etl_like/nn/layers.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// One of the gates that lie side by side on the last axis.
template <int Gates, class E>
auto gate(const E& all, int number) {
  const index_t width = all.extent(-1) / Gates;
  return slice<-1>(all, number * width, (number + 1) * width);
}

// The gradient of a weight, from its inputs and the gradient of its outputs at all steps.
template <class DY, class X>
auto weight_gradient(const DY& dy, const X& x) {
  return matmul(transpose(as_rows(dy)), as_rows(x));
}

// Calls run(rows) on parts of a batch. Sequences do not depend on each other, so on the host a thread takes a few of
// them through all their steps, and waits for no other.
template <class Space, class Run>
void each_part_of_batch(index_t batch, const Run& run) {
  if constexpr (Space::is_host) {
    constexpr index_t least_rows = 16;
    const index_t parts = std::max<index_t>(batch / least_rows, 1);
    cpu::parallel_for(parts, [&](index_t begin, index_t end) {
      for (index_t part = begin; part < end; ++part) run(range{batch * part / parts, batch * (part + 1) / parts});
    });
  } else {
    run(range{});
  }
}

template <class T, class Space>
struct lstm_run {
  using block = tensor<T, 3, Space>;
  using matrix = tensor<T, 2, Space>;

  block gates;   // the backward pass overwrites them with the gradients of their sums
  block states;  // the first h, then each step's, and then the last c
  block cells;

  auto forward(const auto& x, const auto& of_input, const auto& of_state, const auto& bias, const auto& first_h,
               const auto& first_c) {
    const index_t length = x.extent(0), batch = x.extent(1), width = first_h.extent(1);
    gates = nn::dense(x, of_input, bias);
    states = block(uninitialized, {length + 2, batch, width});
    cells = block(uninitialized, {length + 1, batch, width});
    states[0] = first_h;
    cells[0] = first_c;
    const auto weight = packed(of_state);
    each_part_of_batch<Space>(batch, [&](const range& rows) {
      const auto h = states(range{}, rows), c = cells(range{}, rows), all = gates(range{}, rows);
      matrix sums;
      for (index_t t = 0; t < length; ++t) {
        const auto z = all[t];
        sums = matmul(h[t], transpose(weight));
        for (const int number : {0, 1, 3}) gate<4>(z, number) = sigmoid(gate<4>(z, number) + gate<4>(sums, number));
        gate<4>(z, 2) = tanh(gate<4>(z, 2) + gate<4>(sums, 2));
        c[t + 1] = gate<4>(z, 1) * c[t] + gate<4>(z, 0) * gate<4>(z, 2);
        h[t + 1] = gate<4>(z, 3) * tanh(c[t + 1]);
      }
    });
    states[-1] = cells[-1];
    return +states;
  }

  auto backward(const auto& incoming, const auto& x, const auto& of_input, const auto& of_state, const auto&...) {
    const index_t length = x.extent(0);
    const auto weight = packed(transpose(of_state));
    matrix last_h = incoming[length], last_c = incoming[-1];
    each_part_of_batch<Space>(x.extent(1), [&](const range& rows) {
      const auto dh = last_h(rows), dc = last_c(rows);
      const auto c = cells(range{}, rows), all = gates(range{}, rows);
      matrix spare;
      for (index_t t = length; t-- > 0;) {
        const auto z = all[t], in = gate<4>(z, 0), keep = gate<4>(z, 1), fresh = gate<4>(z, 2), out = gate<4>(z, 3);
        spare = tanh(c[t + 1]);
        dc += dh * out * (1 - square(spare));
        out = dh * spare * out * (1 - out);
        spare = dc * in * (1 - square(fresh));
        in = dc * fresh * in * (1 - in);
        fresh.assign(spare);
        spare = dc * c[t] * keep * (1 - keep);
        dc *= keep;
        keep.assign(spare);
        dh = matmul(z, transpose(weight)) + incoming(t, rows);
      }
    });
    return std::tuple{matmul(gates, of_input),
                      weight_gradient(gates, x),
                      weight_gradient(gates, slice<0>(states, 0, length)),
                      sum<0, 1>(gates),
                      +last_h,
                      +last_c};
  }
};

template <class T, class Space>
struct gru_run {
  using block = tensor<T, 3, Space>;
  using matrix = tensor<T, 2, Space>;

  block gates, from_state;  // the backward pass overwrites them with the gradients of the two sums
  block states;             // the first h, and then each step's

  auto forward(const auto& x, const auto& of_input, const auto& of_state, const auto& input_bias,
               const auto& state_bias, const auto& first_h) {
    const index_t length = x.extent(0), batch = x.extent(1);
    gates = nn::dense(x, of_input, input_bias);
    from_state = block(uninitialized, gates.shape());
    states = block(uninitialized, {length + 1, batch, first_h.extent(1)});
    states[0] = first_h;
    const auto weight = packed(of_state);
    each_part_of_batch<Space>(batch, [&](const range& rows) {
      const auto h = states(range{}, rows);
      for (index_t t = 0; t < length; ++t) {
        const auto z = gates(t, rows), sums = from_state(t, rows), fresh = gate<3>(z, 2);
        sums = matmul(h[t], transpose(weight)) + state_bias;
        for (const int number : {0, 1}) gate<3>(z, number) = sigmoid(gate<3>(z, number) + gate<3>(sums, number));
        fresh = tanh(fresh + gate<3>(z, 0) * gate<3>(sums, 2));
        h[t + 1] = fresh + gate<3>(z, 1) * (h[t] - fresh);
      }
    });
    return +states;
  }

  auto backward(const auto& incoming, const auto& x, const auto& of_input, const auto& of_state, const auto&...) {
    const index_t length = x.extent(0);
    const auto weight = packed(transpose(of_state));
    matrix last_h = incoming[length];
    each_part_of_batch<Space>(x.extent(1), [&](const range& rows) {
      const auto dh = last_h(rows);
      for (index_t t = length; t-- > 0;) {
        const auto z = gates(t, rows), sums = from_state(t, rows);
        const auto reset = gate<3>(z, 0), keep = gate<3>(z, 1), fresh = gate<3>(z, 2);
        gate<3>(sums, 1) = dh * (states(t, rows) - fresh) * keep * (1 - keep);
        fresh = dh * (1 - keep) * (1 - square(fresh));
        gate<3>(sums, 0) = fresh * gate<3>(sums, 2) * reset * (1 - reset);
        gate<3>(sums, 2) = fresh * reset;
        dh = dh * keep + matmul(sums, transpose(weight)) + incoming(t, rows);
        for (const int number : {0, 1}) gate<3>(z, number) = gate<3>(sums, number);
      }
    });
    return std::tuple{
        matmul(gates, of_input), weight_gradient(gates, x), weight_gradient(from_state, slice<0>(states, 0, length)),
        sum<0, 1>(gates),        sum<0, 1>(from_state),     +last_h};
  }
};

template <class Run>
auto recurrence_rule() {
  const auto run = std::make_shared<Run>();
  return custom_vjp([run](const auto&... operands) { return run->forward(operands...); },
                    [run](const auto&... operands) { return run->backward(operands...); });
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The weights of `lstm_layer` and `gru_layer`. The gates are in PyTorch's order, and a `state_dict` uses its names,
/// such as "weight_ih_l0".
template <std::floating_point T, class Space, int Gates>
class recurrent_weights {
 public:
  variable<T, 2, Space> weight_ih;  ///< [gates * hidden, inputs]
  variable<T, 2, Space> weight_hh;  ///< [gates * hidden, hidden]
  variable<T, 1, Space> bias_ih;    ///< [gates * hidden]
  variable<T, 1, Space> bias_hh;    ///< [gates * hidden]

  recurrent_weights() = default;

  /// Starts from random values, distributed as PyTorch's are.
  recurrent_weights(index_t inputs, index_t hidden, seed stream) {
    detail::initial_values<T, Space> start(stream, hidden);
    const index_t outputs = detail::checked_count("recurrent layer", shape_t<2>{Gates, hidden});
    weight_ih = start.next(shape_t<2>{outputs, inputs});
    weight_hh = start.next(shape_t<2>{outputs, hidden});
    bias_ih = start.next(shape_t<1>{outputs});
    bias_hh = start.next(shape_t<1>{outputs});
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() const { return {weight_ih, weight_hh, bias_ih, bias_hh}; }

  /// @cond
 protected:
  using sequence = variable<T, 3, Space>;
  using state = variable<T, 2, Space>;

  auto at_rest(const auto& x) const { return zeros<T>(x.extent(1), weight_hh.extent(1)); }

  // So that the steps are compiled once, for variables.
  template <int Rank, class E>
  static variable<T, Rank, Space> as_input(const E& e) {
    static_assert(E::rank == Rank,
                  "etl_like: a recurrent layer takes x [length, batch, inputs] and states [batch, hidden]");
    variable<T, Rank, Space> own = e;
    if constexpr (!detail::tracked<E>) own.set_requires_grad(false);
    return own;
  }

  void check(const char* layer, const sequence& x, const state& first) const {
    const index_t hidden = weight_hh.extent(1);
    detail::require_shape(layer, "weight_hh", weight_hh.shape(), shape_t<2>{Gates * hidden, hidden});
    detail::require_shape(layer, "weight_ih", weight_ih.shape(), shape_t<2>{Gates * hidden, weight_ih.extent(1)});
    for (const auto* bias : {&bias_ih, &bias_hh})
      detail::require_shape(layer, "a bias", bias->shape(), shape_t<1>{Gates * hidden});
    detail::require_shape(layer, "x", x.shape(), shape_t<3>{x.extent(0), x.extent(1), weight_ih.extent(1)});
    detail::require_shape(layer, "the first state", first.shape(), shape_t<2>{x.extent(1), hidden});
  }
  /// @endcond

 private:
  friend struct detail::layer_access;
  using listed = recurrent_weights;

  static void each_member(auto& self, const auto& visit) {
    visit("weight_ih_l0", self.weight_ih);
    visit("weight_hh_l0", self.weight_hh);
    visit("bias_ih_l0", self.bias_ih);
    visit("bias_hh_l0", self.bias_hh);
  }
};

/// One layer of PyTorch's `LSTM`.
template <std::floating_point T, class Space = host>
class lstm_layer : public recurrent_weights<T, Space, 4> {
  using sequence = variable<T, 3, Space>;
  using state = variable<T, 2, Space>;

 public:
  using recurrent_weights<T, Space, 4>::recurrent_weights;

  /// Each step's output [length, batch, hidden], the last `h` and the last `c`, from `x` [length, batch, inputs] and a
  /// first `h` and `c` [batch, hidden].
  template <expression X, expression H, expression C>
  std::tuple<sequence, state, state> forward(const X& x, const H& h, const C& c) const {
    return run(this->template as_input<3>(x), this->template as_input<2>(h), this->template as_input<2>(c));
  }

  /// The same from zeros.
  template <expression X>
  std::tuple<sequence, state, state> forward(const X& x) const {
    return forward(x, this->at_rest(x), this->at_rest(x));
  }

 private:
  std::tuple<sequence, state, state> run(const sequence& x, const state& h, const state& c) const {
    this->check("lstm_layer", x, h);
    this->check("lstm_layer", x, c);
    const sequence all = detail::recurrence_rule<detail::lstm_run<T, Space>>()(x, this->weight_ih, this->weight_hh,
                                                                               this->bias_ih + this->bias_hh, h, c);
    return {all(range{1, -1}), all[-2], all[-1]};
  }
};

/// One layer of PyTorch's `GRU`.
template <std::floating_point T, class Space = host>
class gru_layer : public recurrent_weights<T, Space, 3> {
  using sequence = variable<T, 3, Space>;
  using state = variable<T, 2, Space>;

 public:
  using recurrent_weights<T, Space, 3>::recurrent_weights;

  /// Each step's output [length, batch, hidden] and the last `h`, from `x` [length, batch, inputs] and a first `h`
  /// [batch, hidden].
  template <expression X, expression H>
  std::tuple<sequence, state> forward(const X& x, const H& h) const {
    return run(this->template as_input<3>(x), this->template as_input<2>(h));
  }

  /// The same from zeros.
  template <expression X>
  std::tuple<sequence, state> forward(const X& x) const {
    return forward(x, this->at_rest(x));
  }

 private:
  std::tuple<sequence, state> run(const sequence& x, const state& h) const {
    this->check("gru_layer", x, h);
    const sequence all = detail::recurrence_rule<detail::gru_run<T, Space>>()(x, this->weight_ih, this->weight_hh,
                                                                              this->bias_ih, this->bias_hh, h);
    return {all(range{1}), all[-1]};
  }
};

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
