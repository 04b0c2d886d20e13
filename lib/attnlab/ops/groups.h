#pragma once

#include <attnlab/formula/program.h>
#include <attnlab/kernels/matrix.h>
#include <attnlab/ops/attention.h>

#include <cstdint>
#include <span>
#include <vector>

// Padded tensors that cost little more than a batch's real pairs: its hypotheses are padded in a
// few groups of like length.
namespace attnlab::ops {

struct Group {
  std::vector<int64_t> members;  ///< Hypotheses, by their place in the batch.
  Pairing pairing;               ///< Of the members. Its longest() are the padded sizes.
};

enum class KeyPadding : uint8_t {
  least,
  steady,  ///< It follows from a sentence's own length, so that a state fits from call to call.
};

/// `pairing` has keys for each hypothesis, or for each group of hypotheses.
std::vector<Group> like_groups(const Pairing& pairing, at::Device device,
                               KeyPadding padding = KeyPadding::least);

/// Rows of `stored_heads` heads, ready to be padded for each group.
class HeadRows {
 public:
  HeadRows() = default;
  HeadRows(const Tensor& rows, int64_t stored_heads);

  /// [sentences, heads, longest, width], in at least float32. Neighbouring heads share a stored
  /// one. Undefined if the rows are.
  Tensor padded(const Layout& layout, int64_t heads) const;

 private:
  Tensor flat_;  ///< [rows * stored heads, width]
  int64_t stored_heads_ = 1;
};

/// Each group's [members, heads, queries, width] -> [queries of the batch, heads * width]
Tensor unpad_groups(std::span<const Tensor> padded, std::span<const Group> groups,
                    const Layout& queries);

/// Each group's [members, heads, queries, keys] -> the same for the batch, with zeros as padding.
Tensor join_groups(std::span<const Tensor> padded, std::span<const Group> groups,
                   const Pairing& batch);

/// A group's [members, heads, queries, keys] of Op::kept or Op::noise: on the CPU, the numbers that
/// the fused op draws.
Tensor padded_draws(formula::Op op, kernels::Dropout draw, const Group& group, const Pairing& batch,
                    at::Device device);

}  // namespace attnlab::ops
