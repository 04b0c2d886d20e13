#include <ATen/ATen.h>
#include <attnlab/analysis/learned_values.h>
#include <attnlab/attention/written_formula.h>
#include <attnlab/models/model.h>

#include <cmath>

namespace attnlab {
namespace {

void add_learned(const WrittenFormula& formula, const std::string& site, int64_t layer,
                 std::vector<report::LearnedValues>& all) {
  const auto add = [&](const std::string& name, const Tensor& tensor, double first, bool per_head,
                       int64_t entries) {
    const Tensor values = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
    const auto* start = values.const_data_ptr<float>();
    all.push_back({name, site, layer, first, per_head, static_cast<size_t>(entries),
                   std::vector(start, start + values.numel())});
  };
  const auto tensors = formula.named_parameters();
  for (const FormulaSettings::Learned& one : formula.settings().parameters) {
    add(one.name, tensors[one.name], one.first, one.per_head, one.size.value_or(1));
  }
  for (const FormulaSettings::Token& token : formula.settings().tokens) {
    for (const char* side : {"", "-query", "-key"}) {
      const Tensor* bias = tensors.find(token.name + side + "-bias");
      if (bias != nullptr) add("bias of " + token.name + side, *bias, token.bias, true, 1);
    }
  }
  for (const FormulaSettings::Learned& one : formula.settings().vectors) {
    const Tensor& vectors = tensors[one.name];
    add("length of " + one.name, vectors.norm(2, 1),
        std::abs(one.first) * std::sqrt(vectors.size(1)), false, vectors.size(0));
  }
}

}  // namespace

std::vector<report::LearnedValues> learned_values(const RunModel& run) {
  std::vector<report::LearnedValues> all;
  for (const AttentionSite& site : run.model->sites()) {
    int64_t layer = 0;
    for (const Attention* attention : site.layers) {
      ++layer;
      for (const auto& part : attention->modules(/*include_self=*/false)) {
        const auto* formula = dynamic_cast<const WrittenFormula*>(part.get());
        if (formula != nullptr) add_learned(*formula, site.name, layer, all);
      }
    }
  }
  return all;
}

}  // namespace attnlab
