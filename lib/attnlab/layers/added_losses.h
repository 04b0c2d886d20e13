#pragma once

#include <ATen/core/Tensor.h>

#include <utility>

namespace attnlab {

/// While it lives, it gathers what this thread's layers pass to Layer::add_loss.
class AddedLosses {
 public:
  AddedLosses() : outer_(std::exchange(current(), this)) {}
  ~AddedLosses() { current() = outer_; }
  AddedLosses(const AddedLosses&) = delete;
  AddedLosses& operator=(const AddedLosses&) = delete;

  /// `loss`, plus `share` of what has been gathered.
  at::Tensor added_to(const at::Tensor& loss, double share = 1) const {
    return sum_.defined() ? loss.add(sum_, share) : loss;
  }

  static void add(const at::Tensor& terms) {
    if (current() == nullptr) return;
    at::Tensor& sum = current()->sum_;
    sum = sum.defined() ? sum.add(terms.sum()) : terms.sum();
  }

 private:
  static AddedLosses*& current() {
    thread_local AddedLosses* innermost = nullptr;
    return innermost;
  }

  AddedLosses* outer_;
  at::Tensor sum_;
};

}  // namespace attnlab
