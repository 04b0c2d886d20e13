#include <attnlab/base/error.h>
#include <attnlab/metrics/alignment.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/metrics/chrf.h>
#include <attnlab/metrics/edit_rates.h>
#include <attnlab/metrics/forced.h>
#include <attnlab/metrics/ter.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::metrics {

const std::vector<std::string>& metric_names() {
  static const std::vector<std::string> names{"bleu", "chrf", "chrf++", "exact",
                                              "wer",  "cer",  "ter",    "aer"};
  return names;
}

const std::vector<std::string>& forced_metric_names() {
  static const std::vector<std::string> names{"loss", "bits_per_byte", "accuracy"};
  return names;
}

bool is_forced(std::string_view name) {
  return std::ranges::count(forced_metric_names(), name) > 0;
}

std::string format_score(double score, std::string_view metric) {
  return fmt::format("{:.{}f}", score, make_metric(metric)->decimals());
}

std::unique_ptr<Metric> make_metric(std::string_view name, const ScoringOptions& options) {
  if (name == "bleu") return std::make_unique<Bleu>(options);
  if (name == "chrf") return std::make_unique<Chrf>(options);
  if (name == "chrf++") return std::make_unique<Chrf>(options, 2);
  if (name == "exact") return std::make_unique<Exact>(options);
  if (name == "wer") return std::make_unique<EditRate>(EditRate::Unit::word, options);
  if (name == "cer") return std::make_unique<EditRate>(EditRate::Unit::character, options);
  if (name == "ter") return std::make_unique<Ter>(options);
  if (name == "aer") return std::make_unique<Aer>();
  if (name == "loss") return std::make_unique<Forced>(Forced::Kind::loss);
  if (name == "bits_per_byte") return std::make_unique<Forced>(Forced::Kind::bits_per_byte);
  if (name == "accuracy") return std::make_unique<Forced>(Forced::Kind::accuracy);
  throw InputError(fmt::format("unknown metric \"{}\"; the choices are {}", name,
                               fmt::join(metric_names(), ", ")));
}

ScoringOptions options_in_signature(std::string_view signature) {
  const auto has = [&](std::string_view field, std::string_view value) {
    return signature.find(fmt::format("|{}:{}|", field, value)) != std::string_view::npos;
  };
  ScoringOptions options{.lowercase = has("case", "lc"), .nfc = has("unicode", "nfc")};
  options.literal = !signature.starts_with("nrefs:var|") && !has("space", "any");
  for (const std::string& name : tokenizer_names()) {
    if (has("tok", name)) options.tokenizer = parse_tokenizer(name);
  }
  for (const std::string& name : text::subword_names()) {
    if (has("subwords", name)) options.subwords = text::parse_subwords(name);
  }
  return options;
}

}  // namespace attnlab::metrics
