#pragma once

#include <attnlab/attention/history.h>
#include <attnlab/ops/layout.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace attnlab {

/// Keys and values, as packed rows. Only those that the layout names have a meaning.
struct Memory {
  Tensor keys;
  Tensor values;
  Layout layout;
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

 private:
  struct Entry {
    Tensor tensor;
    Per per = Per::hypothesis;
  };
  std::map<std::pair<const void*, std::string>, Entry> tensors_;
  std::map<const void*, Memory> sources_;
  std::map<const void*, std::pair<History, History>> histories_;  ///< Of keys, and of values.
};

}  // namespace attnlab
