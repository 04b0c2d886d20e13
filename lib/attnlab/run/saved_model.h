#pragma once

#include <attnlab/config/node.h>
#include <attnlab/corpus/parallel_text.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/run/folder.h>
#include <attnlab/translate/run_model.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

// Reading a run folder, which may have been moved. A file that is not the run's own is named.
namespace attnlab {

/// The model, with `--set` assignments over its `decode`. It reads none of the run's data.
RunModel load_run_model(const RunFolder& folder, const Runtime& runtime,
                        const std::vector<std::string>& assignments = {});

/// The models of one run or more. Throws InputError unless they share their vocabularies.
std::vector<RunModel> load_ensemble(std::span<const std::filesystem::path> folders,
                                    const Runtime& runtime,
                                    const std::vector<std::string>& assignments = {});

/// Throws InputError unless they are those that the run was trained with.
corpus::Vocabularies load_run_vocabularies(const RunFolder& folder);

/// What config.yaml holds, or the record's config if that file is gone or cut short.
config::Node saved_config(const RunFolder& folder);

/// The flags of `align` that the run chose on dev's gold links; empty if it has none.
std::string chosen_alignment(const RunFolder& folder);

/// A run's dev set, and how the run scores it.
struct RunDev {
  corpus::ParallelText text;
  metrics::ScoringOptions scoring;
};

/// `given` stands in for the run's own, which is then not read.
RunDev load_run_dev(const RunFolder& folder, std::optional<corpus::ParallelText> given = {});

}  // namespace attnlab
