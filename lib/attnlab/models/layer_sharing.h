#pragma once

#include <attnlab/attention/attention.h>
#include <attnlab/models/depth.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace attnlab {

/// Takase and Kiyono (2021): a side's layers take their weights from a few sets.
struct LayerSharing {
  enum class Order : uint8_t { sequence, cycle, cycle_reverse };

  /// How many sets a side of `depth` layers has.
  int64_t sets_in(int64_t depth) const { return sets > 0 ? std::min(sets, depth) : depth; }

  /// Each layer's set, from the lowest.
  std::vector<int64_t> sets_of(int64_t depth) const;

  int64_t sets = 0;  ///< 0 if each layer has its own.
  Order order = Order::cycle;
};

LayerSharing read_layer_sharing(config::Section model, const Depth& depth);

/// One use of an attention that several layers share. An analysis sees it as an attention of its
/// own, and its state is kept apart from the other uses'. It owns no weights.
std::shared_ptr<Attention> make_use(Attention& shared, int64_t use);

/// Lets the positions in `layers` give up their weights for a lower layer's, if their kind does.
void share_position_tables(const torch::nn::Module& layers);

}  // namespace attnlab
