#pragma once

#include <attnlab/attention/attention.h>
#include <attnlab/config/node.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// `attention.formula`: an attention's variant as a user writes it in YAML.
namespace attnlab {

/// A formula gave NaN or infinity. In training that is one way to diverge.
class FormulaNotFinite : public InputError {
 public:
  using InputError::InputError;
};

struct FormulaSettings {
  /// `parameters` and `vectors`.
  struct Learned {
    std::string name;
    bool per_head = false;
    std::optional<int64_t> size = {};
    double first = 0;
  };
  struct Token {
    std::string name;
    double bias = 0;
    bool of_queries = false, of_keys = false;
  };

  PairFormula words;  ///< Its operands are the parameters, the vectors and the tokens.
  std::vector<Learned> parameters, vectors;
  std::vector<Token> tokens;
  Location score_place, weights_place;
};

/// Empty if the site has none, or if the catalogue's entry that `model.attention` names for all
/// sites is not meant for this one.
std::optional<FormulaSettings> read_formula(config::Section site, const AttentionShape& shape);

/// The map of named formulas, each with its `about`, `paper` and `sites`.
const config::Node& formula_catalogue();

/// Owns what a formula learns.
class WrittenFormula : public AttentionPart {
 public:
  /// `query_width` is one head's.
  WrittenFormula(const FormulaSettings& settings, const AttentionShape& shape, int64_t heads,
                 int64_t query_width);

  const FormulaSettings& settings() const { return settings_; }

  std::optional<PairFormula> pair_formula() const override { return settings_.words; }
  std::vector<Tensor> pair_operands(const QueryRows& rows) override;

  /// The tokens' numbers that are read at j, side by side; undefined if there are none.
  Tensor key_numbers(const Tensor& rows) const;

  /// Names the text that gave a NaN. `place` is such as "the encoder's attention, layer 2".
  [[noreturn]] void fail(uint32_t failed_checks, const std::string& place) const;

 private:
  ops::Affine add_token(const std::string& name, int64_t width, double bias);

  FormulaSettings settings_;
  int64_t heads_;
  std::vector<Tensor> parameters_, vectors_;
  std::vector<ops::Affine> of_queries_, of_keys_;  ///< For each token; undefined if unread.
};

/// Each head's query times each of `vectors`, [size, width], over the root of that width:
/// [queries, heads * width] -> [queries, heads * size].
Tensor products_with(const Tensor& vectors, const Tensor& queries);

}  // namespace attnlab
