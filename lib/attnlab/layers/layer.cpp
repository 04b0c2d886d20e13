#include <ATen/ATen.h>
#include <attnlab/layers/layer.h>

namespace attnlab {

Tensor Layer::add_parameter(const std::string& name, at::IntArrayRef shape, Role role) {
  roles_[name] = role;
  return register_parameter(name, at::empty(shape, at::kFloat));
}

// Seeds follow the path of module names.
}  // namespace attnlab
