#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/run/folder.h>
#include <attnlab/translate/run_model.h>

#include <filesystem>
#include <span>
#include <vector>

namespace attnlab {

/// The model in a run folder, which may have been moved. It reads none of the run's data.
RunModel load_run_model(const RunFolder& folder, const Runtime& runtime);

/// The models of one run or more. Throws InputError unless they share their vocabularies.
std::vector<RunModel> load_ensemble(std::span<const std::filesystem::path> folders,
                                    const Runtime& runtime);

/// A run's dev set, and how the run scores it.
struct RunDev {
  corpus::ParallelText text;
  metrics::BleuOptions bleu;
};

RunDev load_run_dev(const RunFolder& folder);

}  // namespace attnlab
