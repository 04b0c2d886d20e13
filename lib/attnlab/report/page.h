#pragma once

#include <attnlab/report/maps.h>
#include <attnlab/report/results.h>

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace attnlab::report {

/// Gives the maps of the model in a run's folder: for each pair, none if it has no attention.
using MapReader = std::function<std::vector<SentenceMaps>(const std::filesystem::path& run,
                                                          std::span<const SentencePair> pairs)>;

/// Reads the evidence in a study's folder, tests the differences, and writes results.*, runs.csv,
/// figures/, paper/ and report.html there. Returns the results with their tests.
Results write_report(Results results, const std::filesystem::path& study,
                     const MapReader& read_maps);

/// A self-contained page with every map of one sentence.
std::string attention_page(const SentenceMaps& sentence);

}  // namespace attnlab::report
