// A model's parameters, its other arrays and its optimiser's state, by name.
#pragma once

#include "etl_like/io/load.hpp"
#include "etl_like/io/named_storage.hpp"
#include "etl_like/nn/model.hpp"
#include "etl_like/nn/optimizer.hpp"

namespace etl_like::detail {

template <class Own, class U>
named_storage::entry stored_as(std::string name, extents_ref shape, U* data, buffer watcher = {}) {
  return {std::move(name), dtype_of<U>,  {shape.begin(), shape.end()}, data, std::move(watcher),
          Own::upload,     Own::download};
}

// Whether the file that is being loaded has values under this name.
using has_values_fn = std::function<bool(const std::string&)>;

// Adds what an optimiser holds now to `to`, with the names that `model` has for its parameters. The first format had no
// settings, and one count of steps for all.
template <class Optimizer>
void list_optimizer(named_storage& to, const named_storage& model, const std::string& prefix, Optimizer& optimizer,
                    const has_values_fn& has_values) {
  using rule = typename Optimizer::rule;
  const auto add_number = [&](const std::string& name, auto& number, const std::string& formerly) {
    auto own = stored_as<host>(prefix + name, {}, &number);
    own.since = prefix + "param_groups.0.lr";
    own.formerly = formerly;
    to.add(std::move(own));
  };
  if (rule::counts_steps) to.add(stored_as<host>(prefix + "step", {}, &optimizer_access::steps_of(optimizer)));
  for (std::size_t number = 0; number < optimizer.group_count(); ++number) {
    auto& group = optimizer.group(number);
    const std::string own = "param_groups." + std::to_string(number) + ".";
    rule::each_setting([&](const char* name, double, auto& value) { add_number(own + name, value, ""); },
                       group.options);
    for (std::size_t place = 0; place < group.parameters().size(); ++place) {
      const named_storage::entry& of = model.holding(group.parameters()[place].value.data());
      const auto name_of_kept = [&](int k) { return prefix + of.name + "." + rule::kept_names[k]; };
      // A frozen parameter that was never stepped has a history of zeros, which takes no memory and is saved as empty.
      const bool is_needed = group.parameters()[place].requires_grad() || (has_values && has_values(name_of_kept(0)));
      auto& memory = optimizer_access::settled_memory_of(group, place, is_needed ? rule::kept_count : 0);
      using kept = typename decltype(memory.kept)::value_type;
      for (int k = 0; k < rule::kept_count; ++k) {
        const bool has_it = k < std::ssize(memory.kept);
        auto entry = stored_as<typename kept::space>(name_of_kept(k), has_it ? of.shape : std::vector<index_t>{0},
                                                     has_it ? memory.kept[k].data() : nullptr);
        entry.empty_means_zeros = true;
        to.add(std::move(entry));
      }
      if (rule::counts_steps) add_number(of.name + ".step", memory.steps, prefix + "step");
    }
  }
}

}  // namespace etl_like::detail

namespace etl_like::nn {

/// All that a training run needs to go on from where it was. It shares what is added, which stays linked as a
/// `parameter` does; saving and loading throw `std::logic_error` once a link is lost or its owner has gone. Adding
/// throws `std::invalid_argument`, and adds nothing, if a name is taken.
template <std::floating_point T, class Space = host>
class state_dict {
 public:
  /// Lists a leaf variable as a parameter, or each variable and tensor of a model, as in "name.layers.0.bias".
  template <class M>
    requires(detail::model<std::remove_reference_t<M>> && !std::derived_from<std::remove_cvref_t<M>, detail::anchor>)
  void add(const std::string& name, M&& layers) {
    all_or_nothing([&] {
      detail::each_member(name, layers, [this](const std::string& path, auto& own) { this->add_member(path, own); });
    });
  }

  /// The same for a model, with nothing before its members' names.
  template <detail::model M>
  void add(M& layers) {
    add("", layers);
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
    arrays_.add(detail::stored_as<Own>(std::move(name), values.shape(), values.data(), watcher_of(values.owner())));
  }

  /// Lists an `sgd`, `adam` or `adamw` with the groups, settings and history that it has when it is saved or loaded, as
  /// in "name.weight.exp_avg". Throws `std::invalid_argument` unless its parameters have been added.
  template <std::derived_from<detail::anchor> Optimizer>
  void add(const std::string& name, Optimizer& optimizer) {
    const auto find = detail::optimizer_access::finder(optimizer);
    const auto lister = [=](detail::named_storage& to, const detail::named_storage& from,
                            const detail::has_values_fn& has_values) {
      if (find() == nullptr) throw std::logic_error("state_dict: the optimiser \"" + name + "\" has gone");
      detail::list_optimizer(to, from, name + ".", *find(), has_values);
    };
    auto trial = everything();
    lister(trial, arrays_, {});
    optimizers_.push_back({arrays_.entries().size(), lister});
  }

  /// For an optimiser. One that has several names is here once.
  const std::vector<parameter<T, Space>>& parameters() const { return parameters_; }

  /// The name, type and shape of everything, in the order in which it was added.
  std::vector<array_info> list() const {
    const auto arrays = everything();
    std::vector<array_info> all;
    for (const auto& own : arrays.entries())
      all.push_back({own.name, own.type, std::string(name_of(own.type)), own.shape});
    return all;
  }

  /// Writes a safetensors file. Throws as `save_safetensors` does, and a failure leaves an old file whole.
  void save(const std::filesystem::path& path, const file_metadata& metadata = {}) const {
    everything().save(path, metadata);
  }

  /// Overwrites everything with the array of its name in a safetensors file, and returns the file's metadata. A tied
  /// weight needs only one of its names. Throws `io_error` if an array is missing, extra, damaged or does not fit. If
  /// it throws, nothing has changed.
  file_metadata load(const std::filesystem::path& path, const load_options& options = {}) const {
    const auto file = detail::open_safetensors(path);
    const auto has_values = [&](const std::string& name) {
      const std::string saved = options.rename ? options.rename(name) : name;
      return file->contains(saved) && file->info(saved).shape != std::vector<index_t>{0};
    };
    return everything(has_values).load(path, *file, options);
  }

  /// The same from arrays of any numeric type, converting as `convert` describes.
  template <std::same_as<convert_t> Convert>
  file_metadata load(const std::filesystem::path& path, Convert) const {
    return load(path, {.convert = true});
  }

 private:
  struct listed_optimizer {
    std::size_t arrays_before;
    std::function<void(detail::named_storage& to, const detail::named_storage& from, const detail::has_values_fn&)>
        list;
  };

  detail::named_storage everything(const detail::has_values_fn& has_values = {}) const {
    detail::named_storage all;
    auto next = optimizers_.begin();
    for (std::size_t place = 0; place <= arrays_.entries().size(); ++place) {
      for (; next != optimizers_.end() && next->arrays_before == place; ++next) next->list(all, arrays_, has_values);
      if (place < arrays_.entries().size()) all.add(arrays_.entries()[place]);
    }
    return all;
  }

  void all_or_nothing(const auto& adding) {
    const std::size_t arrays = arrays_.entries().size(), trained = parameters_.size();
    try {
      adding();
    } catch (...) {
      arrays_.truncate(arrays);
      while (parameters_.size() > trained) parameters_.pop_back();
      throw;
    }
  }

  template <class Member>
  void add_member([[maybe_unused]] const std::string& name, [[maybe_unused]] Member& own) {
    if constexpr (detail::is_variable<std::remove_const_t<Member>>) {
      static_assert(std::constructible_from<parameter<T, Space>, Member&>,
                    "etl_like: this variable's element type or memory space is not the state_dict's");
      add_parameter(name, own.shape(), own);
    } else if constexpr (detail::is_tensor<std::remove_const_t<Member>>) {
      static_assert(!std::is_const_v<Member>,
                    "etl_like: loading overwrites this model's tensors, so it must not be const");
      add(name, own);
    }
  }

  void add_parameter(std::string name, detail::extents_ref shape, const parameter<T, Space>& added) {
    if (arrays_.add(detail::stored_as<Space>(std::move(name), shape, added.value.data(), added.value.owner())))
      parameters_.push_back(added);
  }

  detail::named_storage arrays_;
  std::vector<listed_optimizer> optimizers_;
  std::vector<parameter<T, Space>> parameters_;
};

}  // namespace etl_like::nn
