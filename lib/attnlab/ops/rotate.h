#pragma once

#include <attnlab/ops/layout.h>

#include <cstdint>

namespace attnlab::ops {

struct Rotation {
  int64_t width = 0;   ///< Of a head.
  int64_t turned = 0;  ///< How many of a head's last dimensions turn; even.
  double base = 10'000;
};

/// At position p, dimensions 2i and 2i + 1 of those that turn do so by p / base^(2i / turned).
/// `rows` is [tokens, heads * width], and its sentences start at position `first`.
Tensor rotate(const Tensor& rows, const Layout& layout, int64_t first, const Rotation& rotation);

}  // namespace attnlab::ops
