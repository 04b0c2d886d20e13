#include <attnlab/corpus/batches.h>
#include <attnlab/ops/mode.h>
#include <attnlab/train/updater.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/translator.h>

#include <algorithm>

namespace attnlab {

void force_pairs(const RunModel& run, const corpus::EncodedCorpus& pairs, const TakeLoss& take) {
  // By length, so that an op that pads does not pad many short sentences to one long one.
  corpus::Batch order = counting(pairs.size());
  std::ranges::stable_sort(order, {}, [&](int64_t pair) {
    return std::max(pairs.source(pair).size(), pairs.target(pair).size());
  });

  const at::NoGradGuard no_grad;
  const ops::ModeGuard mode(run.runtime.mode());
  run.model->eval();
  for (const corpus::Batch& part : corpus::split_batch(pairs, order, run.limits.forced_batch)) {
    take(part, run.model->loss(gather_batch(pairs, part, run.runtime.device)));
  }
}

corpus::EncodedCorpus encode_set(const RunModel& run, const corpus::ParallelText& text) {
  const int64_t longest = run.limits.sentence;
  corpus::EncodedCorpus pairs;
  for (size_t line = 0; line < text.size(); ++line) {
    pairs.add(cut_to(run.vocabularies.encode_source(text.sources[line], longest), longest),
              cut_to(run.vocabularies.target->encode(text.targets()[line], longest), longest));
  }
  return pairs;
}

std::vector<std::string> pieces_of(const corpus::Vocabulary& vocabulary,
                                   std::span<const int32_t> ids) {
  std::vector<std::string> pieces;
  pieces.reserve(ids.size());
  for (const int32_t id : ids) pieces.push_back(vocabulary.piece(id));
  return pieces;
}

Validation measure_loss(const RunModel& run, const corpus::ParallelText& text) {
  const corpus::EncodedCorpus pairs = encode_set(run, text);
  double log_probability = 0;
  double correct = 0;
  double tokens = 0;
  force_pairs(run, pairs, [&](std::span<const int64_t> part, const ops::Loss& loss) {
    tokens += static_cast<double>(pairs.target_tokens(part));
    log_probability += loss.gold_log.sum(at::kDouble).item<double>();
    correct += loss.correct.sum(at::kDouble).item<double>();
  });
  return {.loss = -log_probability / tokens, .accuracy = correct / tokens};
}

std::vector<std::string> translate_set(const RunModel& run, const corpus::ParallelText& text,
                                       int64_t* capped) {
  Translator translator(run);
  std::vector<std::string> lines = translator.best(text.sources, {text.name, text.first_line});
  if (capped != nullptr) *capped = translator.capped();
  return lines;
}

}  // namespace attnlab
