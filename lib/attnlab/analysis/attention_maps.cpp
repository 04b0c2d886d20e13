#include <attnlab/analysis/attention_maps.h>
#include <attnlab/analysis/probes.h>
#include <attnlab/text/unicode.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/translator.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab {
namespace {

void require_drawable(const RunModel& run, const std::vector<int32_t>& ids, const char* side) {
  const int64_t most = std::min<int64_t>(256, run.limits.sentence - 1);
  if (std::ssize(ids) - 1 <= most) return;
  throw InputError(
      fmt::format("the {} has {} pieces, and a map has room for {}", side, ids.size() - 1, most));
}

}  // namespace

report::SentenceMaps map_attention(const RunModel& run, const std::string& source,
                                   const std::optional<std::string>& target) {
  const std::vector<int32_t> source_ids = run.vocabularies.source->encode(source);
  if (source_ids.size() == 1) throw InputError("the source is blank");
  require_drawable(run, source_ids, "source");

  const corpus::Vocabulary& vocabulary = *run.vocabularies.target;
  report::SentenceMaps result{{text::normalize(source), text::normalize(target.value_or(""))}, {}};
  std::vector<int32_t> target_ids = vocabulary.encode(target.value_or(""));
  if (!target) {
    const Translation best = Translator(run).translate({&source, 1}, 1, {"the source", 1})[0][0];
    result.sentence.target = best.text;
    target_ids.insert(target_ids.begin(), best.tokens.begin(), best.tokens.end());
  }
  require_drawable(run, target_ids, "target");

  const std::vector<std::string> sources = pieces_of(*run.vocabularies.source, source_ids);
  const std::vector<std::string> targets = pieces_of(vocabulary, target_ids);
  std::vector<std::string> inputs = {"<s>"};
  inputs.insert(inputs.end(), targets.begin(), targets.end() - 1);
  for (const WatchedAttention& watched : watch_attentions(run, source_ids, target_ids)) {
    const auto* weights = watched.weights.const_data_ptr<float>();
    result.maps.push_back({.site = watched.site,
                           .layer = watched.layer,
                           .queries = watched.site == site_name(Site::encoder) ? sources : targets,
                           .keys = watched.site == site_name(Site::decoder) ? inputs : sources,
                           .weights = {weights, weights + watched.weights.numel()}});
  }
  return result;
}

}  // namespace attnlab
