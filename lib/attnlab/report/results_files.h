#pragma once

#include <attnlab/report/found.h>

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace attnlab::report {

/// A score over seeds and, if there is one, its test: `mean`, `sd`, `delta` and so on.
nlohmann::ordered_json score_json(const metrics::Spread& spread,
                                  const metrics::TestedDifference* difference);

/// The text of results.json.
std::string to_json(const Results& results);

/// The names and contents of results.json, .md, .csv and .tex, and of runs.csv.
std::map<std::string, std::string> results_files(const Results& results);

/// Writes those files. Results without evidence will do, and their tables then have no tests.
void save_results(const Results& results, const std::filesystem::path& folder);

}  // namespace attnlab::report
