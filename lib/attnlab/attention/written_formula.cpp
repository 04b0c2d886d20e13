#include <ATen/ATen.h>
#include <attnlab/attention/formula_compiler.h>
#include <attnlab/attention/written_formula.h>
#include <attnlab/ops/mode.h>
#include <fmt/format.h>

#include <cmath>

namespace attnlab {

Tensor products_with(const Tensor& vectors, const Tensor& queries) {
  const int64_t width = vectors.size(1);
  const ops::Affine scaled{vectors / std::sqrt(static_cast<double>(width))};
  return ops::linear(queries.reshape({-1, width}), scaled).view({queries.size(0), -1});
}

WrittenFormula::WrittenFormula(const FormulaSettings& settings, const AttentionShape& shape,
                               int64_t heads, int64_t query_width)
    : settings_(settings), heads_(heads) {
  for (const FormulaSettings::Learned& parameter : settings.parameters) {
    std::vector<int64_t> sizes{parameter.per_head ? heads : parameter.size.value_or(1)};
    if (parameter.per_head && parameter.size) sizes.push_back(*parameter.size);
    parameters_.push_back(add_parameter(parameter.name, sizes, FirstValue{parameter.first}));
  }
  for (const FormulaSettings::Learned& table : settings.vectors) {
    vectors_.push_back(
        add_parameter(table.name, {table.size.value_or(1), query_width}, FirstValue{table.first}));
  }
  for (const FormulaSettings::Token& token : settings.tokens) {
    const auto add = [&](bool read, const char* side, int64_t width) {
      return read ? add_token(token.name + side, width, token.bias) : ops::Affine{};
    };
    // In self-attention a token is a query and a key, and has one number.
    const bool one = shape.site != Site::source;
    const ops::Affine both = add(one, "", shape.query);
    of_queries_.push_back(one && token.of_queries ? both
                                                  : add(token.of_queries, "-query", shape.query));
    of_keys_.push_back(one && token.of_keys ? both : add(token.of_keys, "-key", shape.memory));
  }
}

ops::Affine WrittenFormula::add_token(const std::string& name, int64_t width, double bias) {
  return {add_parameter(name + "-weight", {heads_, width}, FirstValue{.deviation = 0.02}),
          add_parameter(name + "-bias", {heads_}, FirstValue{bias})};
}

Tensor WrittenFormula::key_numbers(const Tensor& rows) const {
  std::vector<Tensor> numbers;
  for (const ops::Affine& token : of_keys_) {
    if (token.weight.defined()) numbers.push_back(ops::widen(ops::linear(rows, token)));
  }
  if (numbers.size() <= 1) return numbers.empty() ? Tensor() : numbers[0];
  return at::cat(numbers, 1);
}

std::vector<Tensor> WrittenFormula::pair_operands(const QueryRows& rows) {
  std::vector<Tensor> operands = parameters_;
  for (const Tensor& vectors : vectors_) operands.push_back(products_with(vectors, rows.projected));
  int64_t column = 0;
  for (size_t i = 0; i < settings_.tokens.size(); ++i) {
    const FormulaSettings::Token& token = settings_.tokens[i];
    operands.push_back(token.of_queries ? ops::linear(rows.inputs, of_queries_[i]) : Tensor());
    operands.push_back(token.of_keys ? rows.key_numbers.narrow(1, column, heads_) : Tensor());
    if (token.of_keys) column += heads_;
  }
  return operands;
}

void WrittenFormula::fail(uint32_t failed_checks, const std::string& place) const {
  const bool scores = (failed_checks & score_check) != 0;
  throw FormulaNotFinite(
      scores ? settings_.score_place : settings_.weights_place,
      fmt::format(R"(the formula's {} "{}" gives NaN or infinity for a visible key in {}; guard )"
                  "each log, root, power and quotient with where(condition, a, b)",
                  scores ? "score" : "weights",
                  scores ? settings_.words.score : settings_.words.weights, place));
}

}  // namespace attnlab
