#pragma once

#include <cstdint>
#include <string>

namespace attnlab {

enum class PrecisionChoice : uint8_t { automatic, fp32, bf16 };

/// Where and how to compute, as the command line gives it. None of it is part of a config.
struct RuntimeOptions {
  int threads = 0;              ///< 0 for OMP_NUM_THREADS, or every usable physical core.
  std::string device = "auto";  ///< "auto", "cpu", "cuda" or "cuda:N".
  PrecisionChoice precision = PrecisionChoice::automatic;
  bool plain = false;             ///< Every op takes its ATen formula.
  bool nondeterministic = false;  ///< A GPU may take quicker ops that do not repeat exactly.
};

}  // namespace attnlab
