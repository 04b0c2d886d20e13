#pragma once

#include <attnlab/corpus/unknowns.h>
#include <attnlab/report/maps.h>
#include <attnlab/translate/run_model.h>

#include <optional>
#include <string>

namespace attnlab {

/// Every site, layer and head, while the model is made to write `target`. Without a target, an
/// ordinary search goes first, and the maps are of the very pieces that it chose.
///
/// Throws InputError for a blank source, and for a sentence that is too long to draw.
report::SentenceMaps map_attention(const RunModel& run, const std::string& source,
                                   const std::optional<std::string>& target);

/// As the model reads them, with the end token.
std::vector<std::string> source_pieces(const RunModel& run, const corpus::EncodedSource& source);

/// Marks the gold links of `pair` on its maps over the source. It marks none if the vocabulary has
/// pieces that span words.
void add_gold_links(const RunModel& run, const report::SentencePair& pair,
                    report::SentenceMaps& sentence);

}  // namespace attnlab
