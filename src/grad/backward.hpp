// One call of `backward`: the gradients that are on their way to values whose statements have yet to run.
#pragma once

#include <unordered_map>

#include "thin_products.hpp"

namespace etl_like::detail {

class backward_pass {
 public:
  // Runs the statements behind `last` that came after number `mark`, the latest first, and frees each as it goes.
  // Throws before it runs any if one of them cannot run.
  void run_from(const buffer& last, buffer gradient, std::uint64_t mark);

  // Whether anyone could see the effect of a gradient for it.
  bool wants(history& target);

  // Where its gradient is summed. For a value that is no leaf it is null at first, and the first writer sets it. A
  // leaf's may be written only while its mutex is held, since other threads may have passes of their own.
  buffer home_to_write(history& target);
  void set_home(const history& target, buffer storage) { waiting(target).gradient = std::move(storage); }
  // Whether so few elements should be kept apart and passed to `add_later`, and not be given a home of zeros.
  bool is_better_apart(history& target, index_t elements);

  thin_products& products_of(const history& leaf) { return products_.at(&leaf); }

  void add(history& target, const region& part, place from);
  // The same for dense values that nothing else holds. They may wait for a home that is handed on.
  void add_later(history& target, const region& part, buffer values);
  // The same for a whole gradient that nothing else holds.
  void hand_on(history& target, buffer gradient);

 private:
  struct value {
    buffer gradient{};
    bool is_found = false, is_wanted = false;
    std::vector<std::pair<region, buffer>> apart{};
    index_t elements_apart = 0;
  };

  bool has_home(const history& target);
  std::vector<buffer> statements_behind(const buffer& last, std::uint64_t mark);

  value& waiting(const history& target);

  std::vector<value> waiting_;
  hash_index waiting_index_;  // by the numbers of their statements
  std::unordered_map<const history*, thin_products> products_;
};

[[noreturn]] void throw_no_variable();

}  // namespace etl_like::detail
