// A whole attention, as a user of release 0.1.0 could write them.
// Never change this file: every later release must compile it, and it must keep the contract.
#include <attnlab/attention/attention.h>

namespace {

using namespace attnlab;

/// The standard attention, whose contexts are averaged over the queries so far. It keeps their sum
/// in the state, so it belongs in a decoder.
class AveragedAttention : public Attention {
 public:
  static Make<Attention> read(const config::Section& site, const AttentionShape& shape) {
    return attentions().at("standard")(site, shape);
  }

  AveragedAttention(const AttentionShape& /*shape*/, const Make<Attention>& make)
      : inner_(register_module("inner", make())) {}

  Memory remember(const Packed& rows) override { return inner_->remember(rows); }

  Attended attend(const Packed& queries, const Memory& memory, State& state) override {
    const Attended found = inner_->attend(queries, memory, state);
    const Layout& layout = queries.layout;
    Tensor sums = pad(found.context, layout).cumsum(1);
    Tensor& before = state.tensor(this, "sum", State::Per::hypothesis);
    if (before.defined()) sums = sums + before.unsqueeze(1);
    before = sums.select(1, layout.longest() - 1);
    const Tensor counts = index_tensor(counting(layout.longest()), sums.device()) + state.step + 1;
    return {found.context + unpad(sums / counts.unsqueeze(1), layout), found.weights};
  }

  bool has_fused_form() const override { return inner_->has_fused_form(); }

 private:
  std::shared_ptr<Attention> inner_;
};

const bool added = attentions().add_type<AveragedAttention>("old_averaged");

}  // namespace
