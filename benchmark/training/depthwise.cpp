// Depthwise convolutions, as MobileNet and ConvNeXt have them.
#include <etl_like/nn.hpp>

#include "engine/python.hpp"
#include "engine/race.hpp"

namespace bench {
namespace {

// The backward pass gives the filters' gradient as its answer.
template <index_t Kernel, index_t Side, bool Backward>
contest depthwise() {
  constexpr index_t images = 8, channels = 96;
  const auto x = between<float>(-1, 1, images, channels, Side, Side),
             w = between<float>(-1, 1, channels, 1, Kernel, Kernel);
  share(x, w);
  const auto own = [=, y = x, dx = x, dw = w]() mutable -> auto& {
    const el::nn::conv2d_options options{.padding = Kernel / 2, .groups = channels};
    y = el::nn::conv2d(x, w, options);
    if (!Backward) return y;
    const auto gradients = el::nn::conv2d_backward(y, x, w, options);
    el::tie(dx, dw) = std::tuple{std::get<0>(gradients), std::get<1>(gradients)};
    return dw;
  };
  const std::string peer = Backward ? "training.peers.depthwise backward " : "training.peers.depthwise forward ";
  return compared(
      {giving(ours, own), in_python("PyTorch", peer + "planes"), in_python("PyTorch, channels last", peer + "pixels")});
}

const rows added("Depthwise convolutions", {{"3×3 on 8×96×56×56", depthwise<3, 56, false>},
                                            {"3×3 on 8×96×56×56, with its gradients", depthwise<3, 56, true>},
                                            {"7×7 on 8×96×28×28", depthwise<7, 28, false>},
                                            {"7×7 on 8×96×28×28, with its gradients", depthwise<7, 28, true>}});

}  // namespace
}  // namespace bench
