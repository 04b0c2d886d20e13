#include <attnlab/config/values.h>
#include <attnlab/run/output_cap.h>
#include <attnlab/setup/defaults.h>
#include <attnlab/setup/settings.h>

#include <algorithm>
#include <cmath>

namespace attnlab {
namespace {

static_assert(OutputCap().ratio == SearchSettings().max_length_ratio &&
              OutputCap().extra == SearchSettings().max_length_extra);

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

RunConfig with_cap(const RunConfig& config, const OutputCap& cap) {
  if (cap == OutputCap()) return config;
  config::Node values;
  const auto fill = [&](const std::string& section, const SearchSettings& search) {
    const config::Node* own = config.resolved.tree.find(section);
    if (own != nullptr && own->find("max_length_ratio")->is_default &&
        own->find("max_length_extra")->is_default &&
        OutputCap{search.max_length_ratio, search.max_length_extra} == OutputCap()) {
      values.make(section).children = {config::to_node(cap.ratio), config::to_node(cap.extra)};
      values.make(section).children.front().key = "max_length_ratio";
      values.make(section).children.back().key = "max_length_extra";
    }
  };
  fill("decode", config.settings->decode);
  fill("train.validate_decode", config.settings->validate_decode);
  return with_defaults(config, values);
}

}  // namespace attnlab
