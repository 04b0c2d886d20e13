#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <attnlab/base/random.h>
#include <attnlab/layers/initializer.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace attnlab {
namespace {

using Scheme = Initializer::Scheme;

void fill_orthogonal_blocks(const Tensor& weight, const at::Generator& random) {
  const int64_t width = weight.size(1);
  for (const Tensor& block : weight.split(width)) {
    const auto [q, r] = at::linalg_qr(at::randn({width, width}, random));
    block.copy_(q * r.diagonal().sign());
  }
}

// Bahdanau et al. (2015), appendix B.1.
void fill_as_bahdanau(const Tensor& weight, Role role, const at::Generator& random) {
  if (role == Role::score_vector) {
    weight.zero_();
  } else if (role == Role::recurrent) {
    fill_orthogonal_blocks(weight, random);
  } else {
    weight.normal_(0, role == Role::score_matrix ? 0.001 : 0.01, random);
  }
}

// LeCun et al. (1998), with Saxe et al.'s (2014) recurrent matrices.
void fill_as_lecun(const Tensor& weight, Role role, bool is_lookup, const at::Generator& random) {
  if (role == Role::recurrent) {
    fill_orthogonal_blocks(weight, random);
  } else {
    weight.normal_(0, 1 / std::sqrt(static_cast<double>(weight.size(is_lookup ? 0 : 1))), random);
  }
}

// Glorot and Bengio (2010); He et al. (2015) for `kaiming`.
void fill_as_xavier(const Tensor& weight, Role role, const Initializer& initializer,
                    const at::Generator& random) {
  const Scheme scheme = initializer.scheme;
  const int64_t rows = initializer.joint_rows > 0 ? initializer.joint_rows : weight.size(0);
  const auto fan_in = static_cast<double>(weight.size(1));
  const auto fan_out = static_cast<double>(role == Role::score_vector ? 1 : rows);
  if (role == Role::embedding) {
    weight.normal_(0, 1 / std::sqrt(fan_in), random);
    return;
  }
  double bound = std::sqrt(6 / (fan_in + fan_out));
  if (scheme == Scheme::kaiming && role == Role::before_relu) bound = std::sqrt(6 / fan_in);
  if (scheme == Scheme::scaled_xavier && (role == Role::inner || role == Role::before_relu)) {
    bound *= 0.7;
  }
  weight.uniform_(-bound, bound, random);
}

void fill(const Tensor& weight, Role role, const Initializer& initializer, uint64_t seed) {
  const at::Generator random = at::detail::createCPUGenerator(seed);
  if (role == Role::gain || role == Role::shift) {
    weight.fill_(role == Role::gain ? 1 : 0);
  } else if (initializer.scheme == Scheme::uniform) {
    weight.uniform_(-initializer.range, initializer.range, random);
  } else if (role == Role::bias) {
    weight.zero_();
  } else if (initializer.scheme == Scheme::gpt2) {
    weight.normal_(0, initializer.deviation, random);
  } else if (initializer.scheme == Scheme::bahdanau) {
    fill_as_bahdanau(weight, role, random);
  } else if (initializer.scheme == Scheme::lecun) {
    fill_as_lecun(weight, role, initializer.is_lookup, random);
  } else {
    fill_as_xavier(weight, role, initializer, random);
  }
}

/// The first release of tensor2tensor has one matrix for all the projections of one input: Q, K and
/// V in self-attention, and K and V in cross-attention. This gives its rows, or 0 if
/// `part` of the module `name` is none of those.
int64_t joint_rows(const torch::nn::Module& module, const std::string& name,
                   const std::string& part) {
  std::set<std::string> joined;
  if (name == "self_attention") joined = {"query", "key", "value"};
  if (name == "source_attention") joined = {"key", "value"};
  if (!joined.contains(part)) return 0;
  const auto weights = module.named_parameters();
  int64_t rows = 0;
  for (const std::string& one : joined) {
    if (const Tensor* weight = weights.find(one + ".weight")) rows += weight->size(0);
  }
  return rows;
}

bool is_sublayer(const std::string& name) {
  return name.ends_with("_attention") || name.ends_with("feed_forward");
}

/// Radford et al. (2019), section 2.3: of N sublayers, each one's last matrix is smaller by
/// sqrt(N).
void narrow_as_gpt2(const torch::nn::Module& part, const std::string& parent,
                    const std::string& name, Initializer& own) {
  if (parent.empty() && own.depths.contains(name)) {
    own.sublayers = std::ranges::count_if(part.named_modules("", false).keys(), is_sublayer) *
                    own.depths.at(name) / std::ssize(part.children());
  } else if (is_sublayer(parent) && (name == "output" || name == "contract")) {
    own.deviation /= std::sqrt(std::max<int64_t>(own.sublayers, 1));
  }
}

/// A NaN that no arithmetic gives, in a parameter's first number, says that nothing has filled it.
constexpr uint32_t unfilled_bits = 0x7fc0a771;

bool is_unfilled(const Tensor& weight) {
  return weight.numel() > 0 && std::memcmp(weight.const_data_ptr(), &unfilled_bits, 4) == 0;
}

}  // namespace

Tensor unfilled(at::IntArrayRef shape) {
  Tensor weight = at::empty(shape, at::kFloat);
  if (weight.numel() > 0) std::memcpy(weight.data_ptr(), &unfilled_bits, 4);
  return weight;
}

std::map<std::string, const Layer*> named_layers(const torch::nn::Module& root,
                                                 const std::string& prefix) {
  std::map<std::string, const Layer*> layers;
  if (const auto* layer = dynamic_cast<const Layer*>(&root)) layers[prefix] = layer;
  for (const auto& child : root.named_children()) {
    layers.merge(named_layers(*child.value(), prefix + child.key() + "."));
  }
  return layers;
}

std::map<std::string, double> undecayed_weights(const torch::nn::Module& root) {
  std::map<std::string, double> scales;
  for (const auto& [prefix, layer] : named_layers(root)) {
    for (const auto& [name, first] : layer->first_values())
      scales[prefix + name] = first.rate_scale;
  }
  return scales;
}

void initialize(torch::nn::Module& root, const Initializer& initializer, uint64_t seed,
                const std::string& root_name) {
  const at::NoGradGuard no_grad;
  if (const auto* layer = dynamic_cast<const Layer*>(&root)) {
    const auto parameters = root.named_parameters(false);
    for (const auto& [name, role] : layer->roles()) {
      if (!is_unfilled(parameters[name])) continue;
      fill(parameters[name], role, initializer, derive_seed(seed, name));
    }
    for (const auto& [name, first] : layer->first_values()) {
      if (!is_unfilled(parameters[name])) continue;
      const at::Generator random = at::detail::createCPUGenerator(derive_seed(seed, name));
      parameters[name].normal_(first.mean, first.deviation, random);
    }
  }
  for (const auto& child : root.named_children()) {
    Initializer own = initializer;
    own.is_lookup = child.key().ends_with("_embedding");
    if (own.scheme == Scheme::joint_xavier)
      own.joint_rows = joint_rows(root, root_name, child.key());
    if (own.scheme == Scheme::gpt2) narrow_as_gpt2(*child.value(), root_name, child.key(), own);
    initialize(*child.value(), own, derive_seed(seed, child.key() + "."), child.key());
  }
}

}  // namespace attnlab
