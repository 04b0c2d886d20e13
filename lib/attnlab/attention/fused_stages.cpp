#include <ATen/ATen.h>
#include <attnlab/attention/formula_compiler.h>
#include <attnlab/attention/stages.h>
#include <attnlab/formula/shifts.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/pair_attention.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab {
namespace {

/// Joins the parts' formulas into one program. Talking heads' matrices are its first operands.
class Composer {
 public:
  explicit Composer(const Stages& stages) : stages_(stages) {
    const StandardSettings& settings = stages.settings;
    int32_t place = settings.talking_heads ? 2 : 0;
    for (const Stage* stage : stages.all()) {
      if (!stage->words) continue;
      parts_.push_back({stage, {*stage->words, settings.shape, settings.heads, steps_, place}});
      place += operand_count(*stage->words);
    }
  }

  /// Null for ordinary attention.
  std::shared_ptr<const formula::Program> compose() {
    if (parts_.empty() && !stages_.settings.talking_heads) return nullptr;
    visible_ = stages_.settings.shape.site != Site::decoder
                   ? steps_.constant(1)
                   : steps_.apply(Op::less_equal, steps_.apply(Op::key_position),
                                  steps_.apply(Op::query_position));
    each(&PairFormula::visible, [&](Part& part) { visible_ = part.compiler.narrow(visible_); });
    const Id scores = modified_scores();
    const Id weights = weights_of(scores);

    each(&PairFormula::collect, [&](Part& part) {
      const bool drops = stages_.settings.dropout > 0;
      const Id used = drops ? steps_.apply(Op::multiply, weights, steps_.apply(Op::kept)) : weights;
      steps_.apply(Op::collect, used,
                   part.compiler.value(part.stage->words->collect, scores, visible_));
    });
    Id carry = formula::no_step;
    each(&PairFormula::carry, [&](Part& part) { carry = part.compiler.carry(weights, visible_); });
    return std::make_shared<const formula::Program>(steps_.finish(weights, visible_, carry));
  }

 private:
  using Id = formula::Id;
  using Op = formula::Op;

  struct Part {
    const Stage* stage;
    FormulaCompiler compiler;
  };

  /// Calls `body` for each part that has this text.
  template <typename Body>
  void each(std::string PairFormula::* text, const Body& body) {
    for (Part& part : parts_) {
      const std::string& words = (*part.stage->words).*text;
      try {
        if (!words.empty()) body(part);
      } catch (const formula::Mistake& mistake) {
        part.stage->fail(fmt::format(R"(in the formula "{}", column {}: {})", words, mistake.column,
                                     mistake.what()));
      }
    }
  }

  Id modified_scores() {
    Id scores = steps_.apply(Op::score);
    const auto modify = [&](bool by_the_score) {
      each(&PairFormula::score, [&](Part& part) {
        if ((part.stage == &stages_.of_score) != by_the_score) return;
        scores = part.compiler.value(part.stage->words->score, scores, visible_);
        if (part.stage == &stages_.of_written) check_scores(steps_, scores, visible_);
      });
    };
    modify(true);
    if (stages_.settings.talking_heads) scores = steps_.apply_with(Op::across_heads, 0, scores);
    modify(false);
    return scores;
  }

  Id weights_of(Id scores) {
    Id weights = steps_.apply(Op::softmax, steps_.masked(scores, visible_, -formula::infinite));
    each(&PairFormula::weights, [&](Part& part) {
      weights = part.compiler.weights(scores, visible_);
      if (part.stage == &stages_.of_written) check_weights(steps_, weights);
    });
    each(&PairFormula::factor, [&](Part& part) {
      const Id factor = part.compiler.value(part.stage->words->factor, scores, visible_);
      weights = steps_.apply(Op::multiply, weights, steps_.masked(factor, visible_, 0));
    });
    return stages_.settings.talking_heads ? steps_.apply_with(Op::across_heads, 1, weights)
                                          : weights;
  }

  const Stages& stages_;
  formula::Builder steps_;
  std::vector<Part> parts_;
  Id visible_ = formula::no_step;
};

bool compares_fused(const Stages& stages) {
  const std::optional<PairFormula>& words = stages.of_score.words;
  if (stages.of_score.traits.has_state) return words && !words->carry.empty();
  return words || stages.score->fused();
}

bool weighs_fused(const Stages& stages) {
  return (stages.window == nullptr || stages.of_window.words) &&
         (stages.positions == nullptr || stages.of_positions.words || stages.positions->fused()) &&
         (stages.normalizer == nullptr || stages.of_normalizer.words || stages.normalizer->fused());
}

/// Gives the op the groups' padded scores, which it reads where they lie.
void give_scores(ops::PairAttention& problem, std::span<const ops::Group> groups,
                 std::vector<Tensor> scores) {
  int64_t offset = 0;
  for (size_t g = 0; g < groups.size(); ++g) {
    const int64_t head = scores[g].size(2) * scores[g].size(3);
    for (const int64_t member : groups[g].members) {
      problem.given_places[member] = {offset, head, scores[g].size(3)};
      offset += scores[g].size(1) * head;
    }
    scores[g] = scores[g].flatten();
  }
  problem.given = (scores.size() == 1 ? scores[0] : at::cat(scores)).to(at::kFloat);
}

}  // namespace

FusedStages::FusedStages(const Stages& stages)
    : stages_(stages),
      compares_(compares_fused(stages)),
      weighs_(weighs_fused(stages) && (compares_ || !stages.of_score.traits.has_state)),
      program_(Composer(stages).compose()) {}

int64_t FusedStages::window_radius() const {
  const std::optional<PairFormula>& window = stages_.of_window.words;
  if (window && window->constants.contains("radius")) {
    return static_cast<int64_t>(window->constants.at("radius"));
  }
  return program_ && program_->reach.back < formula::Reach::any_distance ? program_->reach.back : 0;
}

formula::Reach FusedStages::reach() const {
  const formula::Reach own = program_ ? program_->reach : formula::Reach();
  const int64_t radius = stages_.of_window.words ? window_radius() : 0;
  if (radius == 0) return own;
  return {std::min(own.back, radius), std::min(own.ahead, radius)};
}

bool FusedStages::only_shifts_products() const {
  const std::optional<ops::FusedScore> score = stages_.score->fused();
  return is_whole() && score && !score->additive.defined() && score->scale > 0 &&
         !stages_.of_score.words && program_ && formula::is_shifted_softmax(*program_) &&
         (stages_.written == nullptr || stages_.of_written.words->weights.empty()) &&
         !stages_.of_normalizer.words;
}

std::optional<Mixed> FusedStages::run(const StageCall& call, const PaddedStages& padded) const {
  const StandardSettings& settings = stages_.settings;
  ops::PairAttention problem{.queries = {},
                             .keys = {},
                             .values = call.memory.values,
                             .pairing = call.pairing,
                             .key_heads = settings.key_heads(),
                             .value_heads = settings.value_heads(),
                             .dropout = call.dropout,
                             .program = program_,
                             .first_position = call.state.step,
                             .noisy = call.training && settings.score.traits.draws_noise,
                             .wants_weights = call.state.wants_weights,
                             .packs_weights = call.packs_weights};
  if (!weighs_) return std::nullopt;
  if (!compares_) {
    problem.given_places.resize(call.pairing.queries.size());
  } else if (std::optional<ops::FusedScore> score = stages_.score->fused()) {
    problem.queries = call.rows.prepared;
    problem.keys = call.memory.keys;
    problem.score = std::move(*score);
  }
  if (!ops::can_fuse(problem)) return std::nullopt;
  if (!compares_) {
    const std::vector<ops::Group> groups = ops::like_groups(call.pairing, problem.values.device());
    give_scores(problem, groups, padded.compare(call, groups));
  }
  if (settings.talking_heads) problem.operands = {stages_.score_mixing, stages_.weight_mixing};
  for (const Stage* stage : stages_.all()) {
    if (!stage->words) continue;
    const std::vector<Tensor> own = stage->operands(call.rows, settings.heads);
    problem.operands.insert(problem.operands.end(), own.begin(), own.end());
    if (!stage->words->collect.empty()) problem.collected_size = own[0].size(1) / settings.heads;
  }
  Tensor* carried = settings.score.traits.has_state
                        ? &call.state.tensor(stages_.score, "state", State::Per::hypothesis)
                        : nullptr;
  if (carried != nullptr) problem.carried = *carried;

  ops::PairResults results;
  try {
    results = ops::attend_pairs(problem);
  } catch (const c10::Error& error) {
    stages_.of_score.fail(error.what_without_backtrace());
  }
  if (carried != nullptr) *carried = results.carried;
  if (results.collected.defined()) {
    results.sums = stages_.positions->add_collected(results.sums, results.collected, call.rows);
  }
  return Mixed{results.sums, results.weights, results.failed_checks};
}

}  // namespace attnlab
