#include <ATen/ATen.h>
#include <attnlab/layers/added_losses.h>
#include <attnlab/layers/initializer.h>

namespace attnlab {

Tensor Layer::add_parameter(const std::string& name, at::IntArrayRef shape, Role role) {
  roles_[name] = role;
  return register_parameter(name, unfilled(shape));
}

Tensor Layer::add_parameter(const std::string& name, at::IntArrayRef shape, FirstValue first) {
  first_values_[name] = first;
  return register_parameter(name, unfilled(shape));
}

void Layer::add_loss(const Tensor& terms) { AddedLosses::add(terms); }

}  // namespace attnlab
