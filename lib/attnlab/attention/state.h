#pragma once

#include <attnlab/attention/history.h>
#include <attnlab/ops/layout.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>

namespace attnlab {

/// Keys and values, as packed rows. Only those that the layout names have a meaning.
struct Memory {
  Tensor keys;
  Tensor values;
  Layout layout;
  Tensor numbers = {};  ///< Internal: a formula's numbers for each key.
  bool placed = false;  ///< Internal: the keys have been given their positions.
};

/// All that a decoder carries from one call to the next; modules carry nothing. Each sentence has
/// the same number of hypotheses, which follow each other.
class State {
 public:
  State() = default;
  State(State&&) = default;
  State& operator=(State&&) = default;
  ~State() = default;

  /// What a tensor's first dimension counts, and so how it is reordered.
  enum class Per : uint8_t { source, hypothesis };

  /// A tensor of `owner`'s, undefined until it is first set.
  Tensor& tensor(const void* owner, const std::string& name, Per per);

  /// Internal: whether any tensor has been set.
  bool has_tensors() const;

  /// Internal: how many numbers those hold.
  int64_t numbers_in_tensors() const;

  /// Internal: the source as `owner` remembers it, once for each sentence.
  Memory& source(const void* owner) { return sources_[owner]; }

  /// Internal: adds each hypothesis's newest keys and values to `owner`'s, and returns all.
  Memory extend_history(const void* owner, const Memory& newest);

  /// Internal: keeps these sentences and these hypotheses, in this order. A hypothesis may repeat.
  void reorder(std::span<const int64_t> sentences, std::span<const int64_t> hypotheses);

  /// Internal: keeps the first `count` sentences, which have one hypothesis each. It copies
  /// nothing.
  void keep_first(int64_t count);

  /// How many target tokens each hypothesis has read.
  int64_t step = 0;

  /// Makes attentions return their weights.
  bool wants_weights = false;

  /// Asks an attention to zero this head's weighted sum. One that obeys resets it.
  std::optional<int64_t> head_to_mask;

  /// Internal: makes `decode` say where the top source attention has looked, in a row for each of
  /// the tokens that it was last given. While an attention sees it set, with `wants_weights`, it
  /// may return its weights as [queries, heads, keys].
  bool wants_alignment = false;
  struct Alignment {
    Tensor weights;       ///< [tokens, longest source]
    Tensor switch_input;  ///< With `copy`: [context; state; input],
    Tensor tokens;        ///< and the source's tokens, like the weights.
  } alignment;

  /// Internal: the values of this call's lowest self-attention with a value residual.
  Tensor first_values;

  /// Internal: which use of a shared layer is running. Each has tensors of its own.
  int64_t use = 0;

 private:
  struct Entry {
    Tensor tensor;
    Per per = Per::hypothesis;
  };
  std::map<std::tuple<const void*, std::string, int64_t>, Entry> tensors_;
  std::map<const void*, Memory> sources_;
  std::map<const void*, std::array<History, 3>> histories_;  ///< Keys, values and numbers.
};

}  // namespace attnlab
