#pragma once

#include <attnlab/base/machine.h>
#include <attnlab/experiment/runtime_options.h>

#include <string>

namespace attnlab {

namespace ops {
struct Mode;
}

/// RuntimeOptions with every choice made.
struct Runtime {
  int threads = 1;
  std::string device = "cpu";  ///< "cpu" or "cuda:N".
  bool bf16 = false;
  bool fused = true;   ///< False under `--plain`, on a GPU, and in bf16 without its instructions.
  bool plain = false;  ///< Under `--plain`. Without it a GPU takes LibTorch's fast ops.

  std::string precision() const { return bf16 ? "bf16" : "fp32"; }
  ops::Mode mode() const;
};

/// Makes the choices and sets the process's threads and allocator. Throws InputError for a device
/// that is not there.
Runtime start_runtime(const RuntimeOptions& options, Sharing sharing = {});

/// The release and a hash of the library's file, which tells an edited build from another.
std::string build_id();

}  // namespace attnlab
