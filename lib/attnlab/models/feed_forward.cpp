#include <attnlab/models/depth.h>
#include <attnlab/models/feed_forward.h>
#include <attnlab/models/model.h>
#include <attnlab/ops/dropout.h>

namespace attnlab {

FeedForwardSettings read_feed_forward(config::Section model) {
  FeedForwardSettings settings{
      model.integer("d_ff", 2048, width_range, "The feed-forward networks' inner width")};
  const std::string name =
      model.name("activation", "relu", {"relu", "gelu", "silu", "swiglu", "geglu"},
                 "The feed-forward networks' activation. GELU is in its tanh form. swiglu and "
                 "geglu have a third matrix, so they need two thirds of d_ff for the same size");
  settings.gated = name == "swiglu" || name == "geglu";
  if (name == "gelu" || name == "geglu") settings.curve = ops::Curve::gelu;
  if (name == "silu" || name == "swiglu") settings.curve = ops::Curve::silu;
  settings.dropout =
      model.number("activation_dropout", 0, config::fraction, "Dropout after the activation");
  settings.bias = read_hidden_bias(model);
  return settings;
}

FeedForward::FeedForward(int64_t width, const FeedForwardSettings& settings)
    : settings_(settings),
      expand_(register_module(
          "expand", make_linear(width, settings.width, settings.bias, Role::before_relu))),
      contract_(register_module("contract",
                                make_linear(settings.width, width, settings.bias, Role::inner))) {
  if (settings.gated) {
    gated_ = register_module("gated",
                             make_linear(width, settings.width, settings.bias, Role::before_relu));
  }
}

Tensor FeedForward::forward(const Tensor& rows) const {
  const Tensor hidden = settings_.curve ? ops::gate(expand_->forward(rows), *settings_.curve,
                                                    gated_ ? gated_->forward(rows) : Tensor())
                                        : expand_->forward(rows, ops::Activation::relu);
  return contract_->forward(ops::dropout(hidden, in_training(settings_.dropout)));
}

}  // namespace attnlab
