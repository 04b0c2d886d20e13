#pragma once

#include <attnlab/kernels/vocabulary.h>

#include <cstdint>
#include <span>

namespace attnlab::kernels {

struct BestTokens {
  int64_t count = 0;  ///< At most the number of tokens that are not excluded.
  std::span<const int32_t> excluded;
  int32_t watched = 0;  ///< A token whose log-probability is reported in any case.

  int64_t* tokens = nullptr;  ///< [rows, count], best first; the lower id wins a tie.
  float* logs = nullptr;      ///< [rows, count]
  float* watched_logs = nullptr;
};

void best_tokens(const Matrix& features, const OutputLayer& layer, const BestTokens& best);

}  // namespace attnlab::kernels
