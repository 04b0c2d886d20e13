#pragma once

#include <attnlab/ops/layout.h>

#include <cstdint>
#include <span>
#include <vector>

namespace attnlab {

/// Internal: the rows that each hypothesis has written so far, such as its self-attention keys.
///
/// Each hypothesis owns a slot with room to spare. A step appends in place, and reordering copies
/// only the hypotheses that fork. So only the first call's rows carry gradients.
class History {
 public:
  History() = default;
  History(const History&) = delete;  // Two would write to one storage.
  History& operator=(const History&) = delete;

  /// Appends equally many rows for each hypothesis, and returns all that there are.
  Packed extend(const Packed& newest);

  /// Keeps these hypotheses, in this order. One may repeat.
  void reorder(std::span<const int64_t> hypotheses);

 private:
  /// [slots, count * width]: the part of every slot that holds `count` rows from `first`.
  Tensor window(int64_t first, int64_t count) const;

  /// Moves these slots' rows to the first slots of new storage.
  void relocate(std::span<const int64_t> slots, int64_t capacity);

  Tensor storage_;  ///< [slots, capacity, width]
  std::vector<int64_t> slots_;
  int64_t length_ = 0;
};

}  // namespace attnlab
