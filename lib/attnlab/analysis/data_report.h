#pragma once

#include <attnlab/corpus/training_text.h>
#include <attnlab/corpus/vocabulary.h>
#include <attnlab/report/table.h>
#include <attnlab/setup/run_config.h>

#include <cstddef>
#include <vector>

namespace attnlab {

/// What `data inspect` prints: a table of sizes and lengths, and one of findings, each with up to
/// `lines_listed` of its lines.
std::vector<report::Table> report_on_data(const RunConfig& config,
                                          const corpus::TrainingText& train,
                                          const corpus::Vocabularies& vocabularies,
                                          size_t lines_listed, int threads);

}  // namespace attnlab
