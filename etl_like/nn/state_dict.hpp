// A model's parameters, its other arrays and its optimiser's state, by name.
#pragma once

#include "etl_like/io/named_storage.hpp"
#include "etl_like/nn/optimizer.hpp"

namespace etl_like::nn {

/// All that a training run needs to go on from where it was. It shares what is added, which stays linked as a
/// `parameter` does. Adding throws `std::invalid_argument` if a name is taken.
template <std::floating_point T, class Space = host>
class state_dict {
 public:
  /// Lists a leaf variable, as a parameter.
  template <class Variable>
  requires std::constructible_from < parameter<T, Space>,
  const Variable& > &&detail::is_variable<Variable> void add(std::string name, const Variable& leaf) {
    add_parameter(std::move(name), leaf.shape(), leaf);
  }

  /// Lists a tensor and its gradient, as a parameter. The gradient is not saved.
  template <int Rank>
  void add(std::string name, tensor<T, Rank, Space>& trained, tensor<T, Rank, Space>& gradient) {
    add_parameter(std::move(name), trained.shape(), {trained, gradient});
  }

  /// Lists a tensor that is saved but not trained, such as a running mean.
  template <element U, int Rank, class Own>
  void add(std::string name, tensor<U, Rank, Own>& values) {
    if (values.data() == nullptr) values = tensor<U, Rank, Own>(values.shape());
    add_array<Own>(std::move(name), values.shape(), values.data(), values.owner().watcher());
  }

  /// Lists the state of an `sgd`, `adam` or `adamw`, as in "name.weight.exp_avg", but not its options. Throws
  /// `std::invalid_argument` unless its parameters have been added.
  template <class Optimizer>
  requires requires(Optimizer& optimizer) { optimizer.zero_grad(), optimizer.options; }
  void add(const std::string& name, Optimizer& optimizer) {
    state_dict grown = *this;
    detail::optimizer_access::each_state(optimizer, state_lister{grown, name + "."});
    arrays_ = std::move(grown.arrays_);
  }

  /// For an optimiser. One that has several names is here once.
  const std::vector<parameter<T, Space>>& parameters() const { return parameters_; }

  /// The name, type and shape of everything, in the order in which it was added.
  std::vector<array_info> list() const {
    std::vector<array_info> all;
    for (const auto& own : arrays_.entries())
      all.push_back({own.name, own.type, std::string(name_of(own.type)), own.shape});
    return all;
  }

  /// Writes a safetensors file. Throws as `save_safetensors` does, and a failure leaves an old file whole.
  void save(const std::filesystem::path& path, const file_metadata& metadata = {}) const {
    arrays_.save(path, metadata);
  }

  /// Overwrites everything with the array of its name in a safetensors file, which may hold others too, and returns
  /// the file's metadata. Throws `io_error`, with nothing changed, if one is missing or does not fit.
  file_metadata load(const std::filesystem::path& path) const { return arrays_.load(path); }

 private:
  struct state_lister {
    state_dict& to;
    std::string prefix;

    void operator()(const char* name, auto& values) const { to.add(prefix + name, values); }
    void operator()(const parameter<T, Space>& of, const char* name, tensor<T, 1, Space>& values) const {
      const auto own = to.arrays_.holding(of.value.data());
      to.template add_array<Space>(prefix + own.name + "." + name, own.shape, values.data(), values.owner().watcher());
    }
  };

  template <class Own, class U>
  void add_array(std::string name, detail::extents_ref shape, U* data, buffer watcher) {
    arrays_.add({std::move(name),
                 dtype_of<U>,
                 {shape.begin(), shape.end()},
                 data,
                 std::move(watcher),
                 Own::upload,
                 Own::download});
  }

  void add_parameter(std::string name, detail::extents_ref shape, const parameter<T, Space>& added) {
    add_array<Space>(std::move(name), shape, added.value.data(), added.value.owner());
    if (&arrays_.holding(added.value.data()) == &arrays_.entries().back()) parameters_.push_back(added);
  }

  detail::named_storage arrays_;
  std::vector<parameter<T, Space>> parameters_;
};

}  // namespace etl_like::nn
