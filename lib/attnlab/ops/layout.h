#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace attnlab {

using at::Tensor;

/// Where each sentence's rows lie in a [rows, ...] tensor. Immutable and cheap to copy.
class Layout {
 public:
  Layout() : Layout(std::vector<int64_t>{}) {}

  /// Sentences that follow each other with no gaps.
  explicit Layout(std::vector<int64_t> lengths);

  /// `count` sentences of `length` rows.
  static Layout uniform(int64_t count, int64_t length);

  /// Internal: sentences of `length` rows, in a tensor that has slots of `capacity` rows.
  static Layout in_slots(std::span<const int64_t> slots, int64_t capacity, int64_t length);

  int64_t size() const { return static_cast<int64_t>(spans_->lengths.size()); }
  int64_t tokens() const { return spans_->tokens; }
  int64_t longest() const { return spans_->longest; }
  std::span<const int64_t> starts() const { return spans_->starts; }
  std::span<const int64_t> lengths() const { return spans_->lengths; }

  /// Some of the sentences, in a new order. Their rows stay where they are, and `longest()` stays
  /// as it is, so that padded tensors keep their shape.
  Layout select(std::span<const int64_t> sentences) const { return select(sentences, longest()); }

  /// Internal: likewise, but padded tensors get `padded_length` rows for each sentence.
  Layout select(std::span<const int64_t> sentences, int64_t padded_length) const;

  /// The sentences' numbers, longest first; equal ones keep their order.
  std::vector<int64_t> longest_first() const;

  /// For each of a tensor's `rows`, its place in its sentence, from 0; and 0 if it is in none.
  std::vector<int64_t> positions(int64_t rows) const;

 private:
  struct Spans {
    std::vector<int64_t> starts;
    std::vector<int64_t> lengths;
    int64_t tokens = 0;
    int64_t longest = 0;
  };
  explicit Layout(Spans spans) : spans_(std::make_shared<const Spans>(std::move(spans))) {}

  std::shared_ptr<const Spans> spans_;
};

/// A batch without padding: [tokens] ids or [tokens, width] vectors.
struct Packed {
  Tensor rows;
  Layout layout;
};

using Sentence = std::span<const int32_t>;

/// Token ids as int64 rows.
Packed pack_tokens(std::span<const Sentence> sentences, at::Device device);

/// 0, 1, ..., count - 1
std::vector<int64_t> counting(int64_t count);

/// Indices as an int64 tensor.
Tensor index_tensor(std::span<const int64_t> indices, at::Device device);

/// [rows, ...] -> [sentences, longest, ...]. Padding repeats a sentence's last row.
Tensor pad(const Tensor& rows, const Layout& layout);

/// [sentences, longest, ...] -> [tokens, ...]
Tensor unpad(const Tensor& padded, const Layout& layout);

}  // namespace attnlab
