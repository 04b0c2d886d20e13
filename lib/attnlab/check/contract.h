#pragma once

#include <attnlab/config/node.h>

#include <cstdint>
#include <string>
#include <vector>

// What every attention must satisfy, checked on whole models with random weights and tokens.
namespace attnlab {

struct Finding {
  enum class Verdict : uint8_t { pass, fail, skip };

  /// "stepping", "future", "neighbours", "gradients", "saving", "fused" or "effect".
  std::string point;
  Verdict verdict = Verdict::pass;
  std::string detail;  ///< What held, or else what did not.
};

/// `model` is a config's `model` section. There is a finding for each point, and an "effect" for
/// each attention setting that is not at its default. What a variant throws fails the point.
std::vector<Finding> check_contract(const config::Node& model);

}  // namespace attnlab
