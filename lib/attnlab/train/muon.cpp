#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <attnlab/layers/initializer.h>
#include <attnlab/ops/mode.h>
#include <attnlab/train/muon.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

namespace attnlab {
namespace {

/// [matrices, rows, columns], with each one's singular vectors kept and its singular values brought
/// near 1, by five Newton-Schulz steps of s -> a s + b s^3 + c s^5.
Tensor orthogonalized(const Tensor& matrices) {
  if (matrices.size(1) > matrices.size(2)) return orthogonalized(matrices.mT()).mT();
  constexpr double a = 3.4445;
  constexpr double b = -4.775;
  constexpr double c = 2.0315;
  const Tensor norms = matrices.norm(2, {1, 2}, /*keepdim=*/true).clamp_min(1e-12);
  Tensor x = (matrices / norms).to(ops::activation_type(matrices)).contiguous();
  for (int step = 0; step < 5; ++step) {
    const Tensor gram = x.bmm(x.mT());
    x = x.baddbmm(gram.baddbmm(gram, gram, b, c), x, a);
  }
  return x.to(matrices.scalar_type());
}

/// For matrices of one shape.
void step_together(std::span<const MuonSlot> slots, const MuonOptions& options) {
  std::vector<Tensor> ahead;  // Nesterov's momentum.
  for (const MuonSlot& slot : slots) {
    const Tensor& gradient = slot.weight.grad().mul_(options.gradient_scale);
    slot.mean.lerp_(gradient, 1 - options.momentum);
    ahead.push_back(gradient.lerp_(slot.mean, options.momentum));
  }
  const Tensor directions = orthogonalized(at::stack(ahead));
  // An orthogonal matrix's numbers then have a root mean square of 0.2, as AdamW's steps do.
  const double size = 0.2 * std::sqrt(std::max(directions.size(1), directions.size(2)));
  for (int64_t index = 0; const MuonSlot& slot : slots) {
    slot.weight.mul_(1 - (options.rate * options.decay));
    slot.weight.sub_(directions[index++], options.rate * size);
    slot.weight.grad().zero_();
  }
}

bool is_hidden(Role role) {
  return role == Role::matrix || role == Role::inner || role == Role::before_relu ||
         role == Role::recurrent || role == Role::score_matrix;
}

}  // namespace

std::set<std::string> hidden_matrices(const torch::nn::Module& root) {
  std::set<std::string> names;
  for (const auto& [prefix, layer] : named_layers(root)) {
    const auto parameters = layer->named_parameters(/*recurse=*/false);
    for (const auto& [name, role] : layer->roles()) {
      const Tensor& weight = parameters[name];
      if (is_hidden(role) && weight.dim() == 2 && std::ranges::min(weight.sizes()) > 1) {
        names.insert(prefix + name);
      }
    }
  }
  return names;
}

void muon_step(std::span<const MuonSlot> slots, const MuonOptions& options) {
  const at::NoGradGuard no_grad;
  std::map<std::vector<int64_t>, std::vector<MuonSlot>> by_shape;
  for (const MuonSlot& slot : slots) by_shape[slot.weight.sizes().vec()].push_back(slot);
  for (const auto& entry : by_shape) step_together(entry.second, options);
}

}  // namespace attnlab
