#pragma once

#include <attnlab/corpus/training_text.h>
#include <attnlab/run/folder.h>
#include <attnlab/setup/run_config.h>
#include <attnlab/translate/run_model.h>

#include <span>
#include <string>

// `train.init_from`: a run that starts from the vocabulary and the weights of a finished one.
namespace attnlab {

/// The hash of a finished run's model, even if that has been deleted. Empty for any other folder.
std::string final_weights_hash(const RunFolder& folder);

/// Throws InputError unless the run that the config starts from has finished.
void require_finished_start(const RunConfig& config);

/// The vocabularies that a run of the config has: learned from `train`, or given, or those of the
/// run that it starts from; the last two with any pieces that `vocab.missing_pieces` adds.
///
/// `ancestors` are the configs of a study that it descends from, its parent first. They stand in
/// for runs that are yet to come.
corpus::Vocabularies vocabularies_of(const RunConfig& config, const corpus::TrainingText& train,
                                     std::span<const RunConfig> ancestors = {});

/// The same, for a run that is about to begin. Throws InputError if a `vocab` key can have no
/// effect, or if `vocab.missing_pieces` refuses the text.
corpus::Vocabularies checked_vocabularies(const RunConfig& config,
                                          const corpus::TrainingText& train,
                                          std::span<const RunConfig> ancestors = {});

/// The label smoothing of the last training that the weights will have had. Under `train.steps: 0`
/// that is the start's, for as long as its folder tells.
double smoothing_of_weights(const RunConfig& config);

/// Copies each of that run's weights whose name and shape the model has, and lists the rest. Rows
/// for added pieces start near the mean of the others. Throws InputError if more of the parameters
/// would stay random than `train.max_random_share` allows.
void copy_starting_weights(const RunConfig& config, Model& model);

}  // namespace attnlab
