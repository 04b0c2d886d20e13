#pragma once

#include <attnlab/corpus/encoded_corpus.h>
#include <attnlab/corpus/parallel_text.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/ops/loss.h>
#include <attnlab/train/state.h>
#include <attnlab/translate/run_model.h>
#include <attnlab/translate/scores.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace attnlab {

/// Each source with its first reference. No pair is left out, but a sentence is cut to its limit.
corpus::EncodedCorpus encode_set(const RunModel& run, const corpus::ParallelText& text);

std::vector<std::string> pieces_of(const corpus::Vocabulary& vocabulary,
                                   std::span<const int32_t> ids);

/// Teacher forcing, a batch at a time: `take` gets the batch's pairs and their loss.
using TakeLoss = std::function<void(std::span<const int64_t>, const ops::Loss&)>;
void force_pairs(const RunModel& run, const corpus::EncodedCorpus& pairs, const TakeLoss& take);

/// Loss and token accuracy of `encode_set` under teacher forcing.
Validation measure_loss(const RunModel& run, const corpus::ParallelText& text);

/// The best translation of each source, under the run's `decode` settings.
/// `capped`, if given, is set to how many reached the cap on their length.
std::vector<std::string> translate_set(const RunModel& run, const corpus::ParallelText& text,
                                       int64_t* capped = nullptr);

}  // namespace attnlab
