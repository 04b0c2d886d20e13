#include <attnlab/config/values.h>
#include <attnlab/run/output_cap.h>
#include <attnlab/setup/settings.h>

#include <algorithm>
#include <cmath>

namespace attnlab {
namespace {

static_assert(OutputCap().ratio == SearchSettings().max_length_ratio &&
              OutputCap().extra == SearchSettings().max_length_extra);

constexpr const char* ratio_key = "max_length_ratio";
constexpr const char* extra_key = "max_length_extra";

bool is_open_cap(const config::Node* decode, const SearchSettings& search) {
  return decode != nullptr && decode->find(ratio_key)->where.file.empty() &&
         decode->find(extra_key)->where.file.empty() &&
         OutputCap{search.max_length_ratio, search.max_length_extra} == OutputCap();
}

void fill_cap(config::Node* decode, SearchSettings& search, const OutputCap& cap) {
  if (!is_open_cap(decode, search)) return;
  search.max_length_ratio = cap.ratio;
  search.max_length_extra = cap.extra;
  decode->find(ratio_key)->text = config::to_node(cap.ratio).text;
  decode->find(extra_key)->text = config::to_node(cap.extra).text;
}

/// The extra tokens that all but a thousandth of the targets need at most, their end included.
int64_t extra_needed(const corpus::EncodedCorpus& pairs, double ratio) {
  std::vector<int64_t> extras;
  extras.reserve(pairs.size());
  for (int64_t pair = 0; pair < pairs.size(); ++pair) {
    const auto source = static_cast<double>(pairs.source(pair).size() - 1);
    extras.push_back(std::ssize(pairs.target(pair)) - std::llround(ratio * source));
  }
  const auto place = extras.end() - 1 - (std::ssize(extras) / 1000);
  std::ranges::nth_element(extras, place);
  return *place;
}

}  // namespace

OutputCap cap_for(const corpus::EncodedCorpus& pairs) {
  const OutputCap usual;
  if (extra_needed(pairs, usual.ratio) <= usual.extra) return usual;
  double sources = 0;
  double targets = 0;
  for (int64_t pair = 0; pair < pairs.size(); ++pair) {
    sources += static_cast<double>(pairs.source(pair).size() - 1);
    targets += static_cast<double>(pairs.target(pair).size() - 1);
  }
  const double ratio = std::clamp(std::ceil(10 * targets / sources) / 10, usual.ratio, 100.0);
  return {ratio, std::clamp<int64_t>(extra_needed(pairs, ratio) * 5 / 4, usual.extra, 10'000)};
}

RunConfig with_cap(RunConfig config, const OutputCap& cap) {
  const auto settings = std::make_shared<Settings>(*config.settings);
  config::Node& tree = config.resolved.tree;
  fill_cap(tree.find("decode"), settings->decode, cap);
  if (config::Node* own = tree.find("train.validate_decode")) {
    fill_cap(own, settings->validate_decode, cap);
  } else {
    settings->validate_decode = settings->decode;
  }
  config.settings = settings;
  return config;
}

std::string yaml_with_open_cap(const RunConfig& config) {
  config::Node tree = config.resolved.tree;
  const auto leave_open = [&](const char* section, const SearchSettings& search) {
    if (!is_open_cap(tree.find(section), search)) return;
    for (const char* key : {ratio_key, extra_key}) tree.find(section)->erase(key);
  };
  leave_open("decode", config.settings->decode);
  leave_open("train.validate_decode", config.settings->validate_decode);
  return config::to_yaml(tree);
}

}  // namespace attnlab
