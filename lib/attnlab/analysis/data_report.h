#pragma once

#include <attnlab/report/table.h>
#include <attnlab/setup/run_config.h>

#include <cstddef>
#include <vector>

namespace attnlab {

/// What `data inspect` prints: a table of sizes and lengths, and one of findings, each with up to
/// `lines_listed` of its lines. It learns the vocabulary, unless that is cached.
std::vector<report::Table> report_on_data(const RunConfig& config, size_t lines_listed,
                                          int threads);

}  // namespace attnlab
