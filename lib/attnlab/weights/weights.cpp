#include <attnlab/base/error.h>
#include <attnlab/weights/weights.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace attnlab {

NamedTensors named_weights(const torch::nn::Module& module) {
  NamedTensors weights;
  for (const auto& group : {module.named_parameters(), module.named_buffers()}) {
    for (const auto& item : group) weights.emplace(item.key(), item.value());
  }
  return weights;
}

NamedTensors snapshot(const NamedTensors& tensors) {
  NamedTensors copies;
  for (const auto& [name, tensor] : tensors) {
    copies.emplace(name, tensor.detach().to(at::Device(at::kCPU), tensor.scalar_type(),
                                            /*non_blocking=*/false, /*copy=*/true));
  }
  return copies;
}

void assign(const NamedTensors& destination, const NamedTensors& source,
            const std::string& source_name) {
  const auto misfit = [&](const std::string& cause) {
    return InputError({source_name}, "does not fit the model: " + cause);
  };
  for (const auto& [name, tensor] : destination) {
    const auto found = source.find(name);
    if (found == source.end()) throw misfit(fmt::format("it lacks \"{}\"", name));
    if (found->second.sizes() != tensor.sizes()) {
      throw misfit(fmt::format("\"{}\" has the shape {}, not {}", name, found->second.sizes().vec(),
                               tensor.sizes().vec()));
    }
  }
  for (const auto& entry : source) {
    if (!destination.contains(entry.first)) {
      throw misfit(fmt::format("the model has no \"{}\"", entry.first));
    }
  }
  const at::NoGradGuard no_grad;
  for (const auto& [name, tensor] : destination) tensor.copy_(source.at(name));
}

void save_weights(const torch::nn::Module& module, const std::filesystem::path& path) {
  save_safetensors(path, {.tensors = named_weights(module)});
}

void load_weights(torch::nn::Module& module, const std::filesystem::path& path) {
  assign(named_weights(module), load_safetensors(path).tensors, path.string());
}

}  // namespace attnlab
