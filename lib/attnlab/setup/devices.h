#pragma once

#include <cstddef>
#include <string>

namespace attnlab {

/// Those that CUDA_VISIBLE_DEVICES leaves.
size_t count_gpus();

/// "cpu" or "cuda:N", for the `name` that `--device` gave. A machine's ranks, or a study's workers,
/// take the GPUs in turn, by their `place` from 0. Throws InputError for a device that is not
/// there.
std::string choose_device(const std::string& name, int place, size_t gpus);

}  // namespace attnlab
