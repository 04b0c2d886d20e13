#pragma once

#include <attnlab/weights/safetensors.h>
#include <torch/nn/module.h>

#include <filesystem>
#include <string>

namespace attnlab {

/// A module's own parameters and buffers, not copies. A tied matrix appears once.
NamedTensors named_weights(const torch::nn::Module& module);

/// Copies on the CPU, which later updates leave alone.
NamedTensors snapshot(const NamedTensors& tensors);

/// Copies `source` into `destination` in place. If their names or shapes differ, it changes nothing
/// and throws an InputError about `source_name`.
void assign(const NamedTensors& destination, const NamedTensors& source,
            const std::string& source_name);

void save_weights(const torch::nn::Module& module, const std::filesystem::path& path);
void load_weights(torch::nn::Module& module, const std::filesystem::path& path);

}  // namespace attnlab
