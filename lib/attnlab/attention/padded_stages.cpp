#include <ATen/ATen.h>
#include <attnlab/attention/formula_compiler.h>
#include <attnlab/attention/stages.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu_attention.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/normalizers.h>
#include <attnlab/ops/padded_program.h>

#include <map>

namespace attnlab {

/// One group's tensors. What no part reads is undefined.
struct PaddedGroup {
  Tensor projected = {};  ///< [batch, heads, queries, width]
  Tensor prepared = {};   ///< [batch, heads, queries, width]
  Tensor keys = {};       ///< [batch, heads, keys, width]
  Tensor noise = {};      ///< [batch, heads, queries, keys]
  ScoreContext context = {};
  std::map<const Stage*, std::vector<Tensor>> operands = {};

  std::vector<int64_t> shape() const {
    return {prepared.size(0), prepared.size(1), prepared.size(2), keys.size(2)};
  }

  PaddedGroup one_query(int64_t index) const {
    PaddedGroup one = *this;
    std::vector<Tensor*> by_query{&one.projected,      &one.prepared,
                                  &one.noise,          &one.context.query_positions,
                                  &one.context.inputs, &one.context.visible};
    for (auto& [stage, tensors] : one.operands) {
      for (Tensor& tensor : tensors) by_query.push_back(&tensor);
    }
    for (Tensor* tensor : by_query) {
      if (tensor->defined() && tensor->size(-2) > 1) *tensor = tensor->narrow(-2, index, 1);
    }
    return one;
  }
};

namespace {

/// Shazeer et al. (2020): each head takes a mix of all heads' numbers for the same pair.
Tensor across_heads(const Tensor& mixing, const Tensor& pairs) {
  return mixing.defined() ? at::einsum("hg,bgqk->bhqk", {mixing, pairs}) : pairs;
}

/// A part's own code never meets bfloat16 here.
ops::Mode full_precision() { return {ops::Precision::full, ops::current_mode().path}; }

}  // namespace

class PaddedStages::Call {
 public:
  Call(const PaddedStages& owner, const StageCall& call)
      : owner_(owner),
        stages_(owner.stages_),
        call_(call),
        heads_(call.pairing.heads),
        prepared_(call.rows.prepared, heads_),
        keys_(call.memory.keys, stages_.settings.key_heads()) {}

  Tensor compare(const ops::Group& group) {
    PaddedGroup padded = pad_group(group);
    return compare(padded);
  }

  Mixed run(bool only_shifts) {
    const StandardSettings& settings = stages_.settings;
    const bool has_state = settings.score.traits.has_state;
    const std::vector<ops::Group> groups =
        ops::like_groups(call_.pairing, call_.rows.prepared.device(),
                         has_state ? ops::KeyPadding::steady : ops::KeyPadding::least);
    const ops::HeadRows values(call_.memory.values, settings.value_heads());
    const ops::HeadRows projected(
        stages_.of_positions.traits.reads_queries ? call_.rows.projected : Tensor(), heads_);
    const bool noisy = call_.training && settings.score.traits.draws_noise;
    const kernels::Dropout noise = ops::draw_dropout(noisy ? 0.5 : 0);
    const kernels::Dropout mask = ops::draw_dropout(call_.dropout);
    for (const Stage* stage : {&stages_.of_written, owner_.weighing_}) {
      if (stage != nullptr && stage->words && !operands_.contains(stage)) {
        operands_[stage] = stage->operands(call_.rows, heads_);
      }
    }

    std::vector<Tensor> all_sums, all_weights;
    for (const ops::Group& group : groups) {
      const auto draws = [&](formula::Op op, kernels::Dropout draw) {
        return ops::padded_draws(op, draw, group, call_.pairing, call_.rows.prepared.device());
      };
      PaddedGroup padded = pad_group(group);
      padded.projected = projected.padded(group.pairing.queries, heads_);
      if (only_shifts) {
        all_sums.push_back(shifted_sums(padded, values.padded(group.pairing.keys, heads_)));
        continue;
      }
      if (noisy) padded.noise = draws(formula::Op::noise, noise);
      const Tensor weights = has_state ? weigh_in_turn(padded, group) : weigh(padded);
      const Tensor used = call_.dropout > 0 ? weights * draws(formula::Op::kept, mask) : weights;
      Tensor sums = used.matmul(values.padded(group.pairing.keys, heads_));
      if (stages_.positions != nullptr) {
        const Stage& stage = stages_.of_positions;
        const Tensor added =
            stage.run([&] { return stages_.positions->add_to_sums(sums, used, padded.context); });
        sums = stage.fitted(added, "add_to_sums", sums.sizes()).expand_as(sums);
      }
      all_sums.push_back(sums);
      if (call_.state.wants_weights) all_weights.push_back(weights);
    }
    for (const auto& [width, state] : next_states_) state_of(width) = state;
    return {ops::unpad_groups(all_sums, groups, call_.pairing.queries), joined(all_weights, groups),
            failed_checks_};
  }

 private:
  Tensor joined(std::vector<Tensor> weights, std::span<const ops::Group> groups) const {
    if (weights.empty()) return {};
    // One sentence's are the very tensor that was used, so a gradient can be taken at them.
    if (!call_.packs_weights && call_.pairing.queries.size() == 1) return weights.front();
    if (!call_.packs_weights) return ops::join_groups(weights, groups, call_.pairing);
    const int64_t longest = call_.pairing.keys.longest();
    for (Tensor& own : weights) own = at::constant_pad_nd(own, {0, longest - own.size(3)});
    return ops::unpad_groups(weights, groups, call_.pairing.queries).view({-1, heads_, longest});
  }

  PaddedGroup pad_group(const ops::Group& group) const {
    const Layout &queries = group.pairing.queries, &keys = group.pairing.keys;
    const at::Device device = call_.rows.prepared.device();
    const auto lengths = [&](const Layout& layout) {
      return index_tensor(layout.lengths(), device).view({-1, 1, 1, 1});
    };
    const Tensor places = at::arange(queries.longest(), device).view({1, 1, -1, 1});
    PaddedGroup padded{.prepared = prepared_.padded(queries, heads_),
                       .keys = keys_.padded(keys, heads_)};
    padded.context = {
        .query_positions = places + call_.state.step,
        .key_positions = at::arange(keys.longest(), device).view({1, 1, 1, -1}),
        .key_lengths = lengths(keys),
        .visible = ops::visible_keys(group.pairing, device).logical_and(places < lengths(queries))};
    if (stages_.settings.parts_read_inputs()) {
      padded.context.inputs = ops::widen(pad(call_.rows.inputs, queries));
    }
    for (const auto& [stage, tensors] : operands_) {
      padded.operands[stage] = pad_operands(*stage->words, tensors, group);
    }
    return padded;
  }

  std::vector<Tensor> pad_operands(const PairFormula& words, std::vector<Tensor> tensors,
                                   const ops::Group& group) const {
    using Per = PairOperand::Per;
    auto tensor = tensors.begin();
    for (const PairOperand& operand : words.operands) {
      if (operand.per == Per::site || operand.per == Per::head) {
        *tensor = tensor->reshape({1, operand.per == Per::head ? heads_ : 1, 1, -1});
      } else {
        *tensor = ops::HeadRows(*tensor, heads_).padded(group.pairing.queries, heads_);
      }
      ++tensor;
      if (operand.per != Per::token) continue;
      if (tensor->defined()) {
        *tensor = ops::HeadRows(*tensor, heads_).padded(group.pairing.keys, heads_).transpose(2, 3);
      }
      ++tensor;
    }
    return tensors;
  }

  Tensor compare(PaddedGroup& padded) const {
    const ops::ModeGuard mode(full_precision());
    const Stage& stage = stages_.of_score;
    const Tensor scores = stage.run(
        [&] { return stages_.score->compare(padded.prepared, padded.keys, padded.context); });
    return stage.fitted(scores, "compare", padded.shape()).expand(padded.shape());
  }

  Tensor evaluate(const formula::Program& program, const Stage& stage, const PaddedGroup& padded,
                  const Tensor& scores, const Tensor& visible) {
    const ScoreContext& context = padded.context;
    const ops::PaddedResult result = ops::run_padded(
        program, {scores, visible, context.query_positions, context.key_positions,
                  context.key_lengths, context.state, padded.noise, padded.operands.at(&stage)});
    failed_checks_ |= result.failed_checks;
    return result.value.expand_as(scores);
  }

  struct Modified {
    Tensor scores, visible;
    Tensor factors;  ///< Of the weights, or undefined.
  };

  /// All that lies between the score and the normalizer.
  Modified modify(PaddedGroup& padded, Tensor scores) {
    const ops::ModeGuard mode(full_precision());
    const std::vector<int64_t> shape = padded.shape();
    if (stages_.positions != nullptr) {
      const Stage& stage = stages_.of_positions;
      scores = stage.run([&] {
        return stages_.positions->add_to_scores(scores, padded.projected, padded.context);
      });
      scores = stage.fitted(scores, "add_to_scores", shape).expand(shape);
    }

    Tensor visible = padded.context.visible;
    Tensor factors;
    if (stages_.window != nullptr) {
      const Stage& stage = stages_.of_window;
      const Tensor queries = stage.traits.reads_queries ? padded.context.inputs : Tensor();
      const Focus focus = stage.run([&] { return stages_.window->focus(queries, padded.context); });
      visible = visible.logical_and(stage.fitted(focus.visible, "focus", shape));
      if (focus.factors.defined()) factors = stage.fitted(focus.factors, "focus", shape);
    }
    const Stage& written = stages_.of_written;
    if (owner_.visible_)
      visible = evaluate(*owner_.visible_, written, padded, scores, visible) != 0;
    if (owner_.score_) scores = evaluate(*owner_.score_, written, padded, scores, visible);
    return {scores, visible, factors};
  }

  Tensor shifted_sums(PaddedGroup& padded, const Tensor& values) {
    const Modified shifts = modify(padded, values.new_zeros({}).expand(padded.shape()));
    return ops::shifted_attention({padded.prepared, padded.keys, values,
                                   at::where(shifts.visible, shifts.scores, -formula::infinite),
                                   stages_.score->fused()->scale, call_.dropout,
                                   call_.memory.values.scalar_type()});
  }

  /// [batch, heads, queries, keys]. A query that sees no key gets zeros.
  Tensor weigh(PaddedGroup& padded) {
    const ops::ModeGuard mode(full_precision());
    const std::vector<int64_t> shape = padded.shape();
    const auto [scores, visible, factors] =
        modify(padded, across_heads(stages_.score_mixing, compare(padded)));
    const auto normalize = [&](const Tensor& shown) {
      const Stage& stage = stages_.of_normalizer;
      const Tensor weights = stage.run([&] { return stages_.normalizer->normalize(shown); });
      return stage.fitted(weights, "normalize", shape);
    };
    Tensor weights =
        owner_.weights_
            ? evaluate(*owner_.weights_, *owner_.weighing_, padded, scores, visible)
            : ops::over_visible(at::where(visible, scores, -formula::infinite), normalize);
    if (factors.defined()) weights = weights * factors;
    return across_heads(stages_.weight_mixing, weights);
  }

  /// The state of the hypotheses whose keys are padded to `width`. It has rows for all the others
  /// too, so that it is reordered like any tensor.
  Tensor& state_of(int64_t width) const {
    return call_.state.tensor(stages_.score, "state " + std::to_string(width),
                              State::Per::hypothesis);
  }

  /// Past the end of a short sentence the state takes in padding, but nothing reads it any more.
  Tensor weigh_in_turn(const PaddedGroup& padded, const ops::Group& group) {
    const ops::ModeGuard mode(full_precision());
    const int64_t width = group.pairing.keys.longest();
    const Tensor members = index_tensor(group.members, padded.keys.device());
    Tensor carried =
        state_of(width).defined() ? state_of(width).index_select(0, members) : Tensor();
    std::vector<Tensor> weights;
    for (int64_t index = 0; index < padded.prepared.size(2); ++index) {
      PaddedGroup one = padded.one_query(index);
      one.context.state = carried;
      weights.push_back(weigh(one));
      carried = stages_.of_score.run(
          [&] { return stages_.score->next_state(weights.back(), one.context); });
    }
    if (carried.defined()) {
      std::vector<int64_t> shape = carried.sizes().vec();
      if (shape.empty() || (shape[0] != members.size(0) && shape[0] != 1)) {
        stages_.of_score.fail("next_state must return a tensor whose first dimension is the batch");
      }
      shape[0] = members.size(0);
      carried = carried.expand(shape);
      shape[0] = call_.pairing.queries.size();
      Tensor& all = next_states_[width];
      all = (all.defined() ? all : carried.new_zeros(shape)).index_copy(0, members, carried);
    }
    return at::cat(weights, 2);
  }

  const PaddedStages& owner_;
  const Stages& stages_;
  const StageCall& call_;
  int64_t heads_;
  ops::HeadRows prepared_, keys_;
  std::map<const Stage*, std::vector<Tensor>> operands_;
  std::map<int64_t, Tensor> next_states_;
  uint32_t failed_checks_ = 0;
};

PaddedStages::PaddedStages(const Stages& stages) : stages_(stages) {
  const auto program = [&](const Stage& stage, std::string PairFormula::* text) {
    if (!stage.words || ((*stage.words).*text).empty()) return std::optional<formula::Program>();
    formula::Builder steps;
    FormulaCompiler compiler(*stage.words, stages.settings.shape, stages.settings.heads, steps);
    const formula::Id scores = steps.apply(formula::Op::score);
    const formula::Id visible = steps.apply(formula::Op::visible);
    if (text == &PairFormula::visible) return std::optional(steps.finish(compiler.narrow(visible)));
    const bool weighs = text == &PairFormula::weights;
    const formula::Id result = weighs ? compiler.weights(scores, visible)
                                      : compiler.value(stage.words->score, scores, visible);
    if (!weighs) check_scores(steps, result, visible);
    if (weighs && &stage == &stages.of_written) check_weights(steps, result);
    return std::optional(steps.finish(result));
  };
  visible_ = program(stages.of_written, &PairFormula::visible);
  score_ = program(stages.of_written, &PairFormula::score);
  for (const Stage* stage : {&stages.of_written, &stages.of_score}) {
    weights_ = program(*stage, &PairFormula::weights);
    weighing_ = weights_ ? stage : nullptr;
    if (weights_) break;
  }
}

Mixed PaddedStages::run(const StageCall& call, bool only_shifts) const {
  return Call(*this, call).run(only_shifts);
}

std::vector<Tensor> PaddedStages::compare(const StageCall& call,
                                          std::span<const ops::Group> groups) const {
  Call comparing(*this, call);
  std::vector<Tensor> scores;
  for (const ops::Group& group : groups) scores.push_back(comparing.compare(group));
  return scores;
}

}  // namespace attnlab
