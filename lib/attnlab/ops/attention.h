#pragma once

#include <attnlab/ops/layout.h>

#include <cstdint>

namespace attnlab::ops {

/// The scores that have a fused form: scale * q . k, or, given v, scale * v . tanh(q + k).
struct FusedScore {
  double scale = 1;
  Tensor additive = {};  ///< v, as [heads, width].
  Tensor coverage = {};  ///< Internal: w, which adds w times the carried state to k.
};

/// Which rows attend to which: sentence i's queries to sentence i's keys.
struct Pairing {
  Layout queries;  ///< Must cover its rows in order.
  Layout keys;
  int64_t heads = 1;
  bool causal = false;  ///< A sentence's last query sees every key, each earlier one a key fewer.
};

// The steps from which a whole attention is made.

/// [rows, heads * width] -> [sentences, heads, longest, width], in at least float32.
Tensor pad_heads(const Tensor& rows, const Layout& layout, int64_t heads);

/// [sentences, 1, queries, keys]: whether a query may see a key.
Tensor visible_keys(const Pairing& pairing, at::Device device);

/// [sentences, heads, longest, width] -> [rows, heads * width]
Tensor unpad_heads(const Tensor& padded, const Layout& layout);

}  // namespace attnlab::ops
