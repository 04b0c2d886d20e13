#include <attnlab/attention/formula_compiler.h>

namespace attnlab {

using formula::Id;
using formula::Op;

FormulaCompiler::FormulaCompiler(const PairFormula& words, const AttentionShape& shape,
                                 int64_t heads, formula::Builder& steps, int32_t first_operand)
    : words_(words), steps_(steps) {
  const auto constant = [&](int64_t value) { return steps.constant(static_cast<double>(value)); };
  names_.values = {{"i", steps.apply(Op::query_position)}, {"j", steps.apply(Op::key_position)},
                   {"h", steps.apply(Op::head)},           {"heads", constant(heads)},
                   {"layer", constant(shape.layer)},       {"layers", constant(shape.layers)}};
  if (shape.site == Site::decoder) {
    names_.refused["length"] =
        "would show the decoder's self-attention the future; n counts the keys so far";
  } else {
    names_.values["length"] = steps.apply(Op::length);
  }
  if (!words.carry.empty()) {
    names_.values["carried"] = steps.apply(Op::carried);
    names_.values["noise"] = steps.apply(Op::noise);
  }
  for (const auto& [name, value] : words.constants) names_.values[name] = steps.constant(value);
  names_.definitions.insert(words.definitions.begin(), words.definitions.end());

  using Per = PairOperand::Per;
  int32_t place = first_operand;
  for (const PairOperand& operand : words.operands) {
    const formula::Per per = operand.per == Per::site   ? formula::Per::site
                             : operand.per == Per::head ? formula::Per::head
                                                        : formula::Per::query;
    formula::Operand& named = names_.operands[operand.name] = {place++, per, operand.table};
    if (operand.per == Per::token) named.keys_place = place++;
  }
}

Id FormulaCompiler::parse(const std::string& text, const formula::Names& names) {
  formula::Parsed parsed = formula::parse(text, names, steps_);
  used_.merge(parsed.used);
  return parsed.value;
}

Id FormulaCompiler::narrow(Id visible) {
  if (words_.visible.empty()) return visible;
  formula::Names names = names_;
  names.refused["z"] =
      "comes after the visible keys are chosen; hide a key by its score with where(..., z, -inf)";
  return steps_.both(visible, parse(words_.visible, names));
}

Id FormulaCompiler::value(const std::string& text, Id score, Id visible) {
  formula::Names names = names_;
  names.values["z"] = score;
  names.visible = visible;
  return parse(text, names);
}

Id FormulaCompiler::weights(Id score, Id visible) {
  return steps_.masked(value(words_.weights, score, visible), visible, 0);
}

Id FormulaCompiler::carry(Id weights, Id visible) {
  formula::Names names = names_;
  names.values["a"] = weights;
  names.visible = visible;
  return parse(words_.carry, names);
}

int32_t operand_count(const PairFormula& words) {
  int32_t count = 0;
  for (const PairOperand& operand : words.operands) {
    count += operand.per == PairOperand::Per::token ? 2 : 1;
  }
  return count;
}

// Plus infinity would make a softmax's weights NaN, and a sparse normalizer's anything.
void check_scores(formula::Builder& steps, Id scores, Id visible) {
  const Id shown = steps.masked(scores, visible, -formula::infinite);
  steps.apply_with(Op::check, score_check,
                   steps.apply(Op::subtract, shown, steps.constant(formula::infinite)));
}

void check_weights(formula::Builder& steps, Id weights) {
  steps.apply_with(Op::check, weights_check, steps.apply(Op::subtract, weights, weights));
}

}  // namespace attnlab
