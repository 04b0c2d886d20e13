// A plugin with a common fault: its scale counts the padding among the keys.
#include <attnlab/attention/score.h>

namespace {

using namespace attnlab;

class LeakyScore : public Score {
 public:
  explicit LeakyScore(const ScoreShape& /*shape*/) {}

  Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& /*context*/) override {
    return queries.matmul(keys.transpose(-2, -1)) / keys.size(-2);
  }
};

const bool leaky_added = scores().add_type<LeakyScore>("leaky");

}  // namespace
