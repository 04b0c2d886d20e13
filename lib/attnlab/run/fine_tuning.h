#pragma once

#include <attnlab/run/folder.h>
#include <attnlab/setup/run_config.h>
#include <attnlab/translate/run_model.h>

#include <string>

// `train.init_from`: a run that starts from the vocabulary and the weights of a finished one.
namespace attnlab {

/// The hash of a finished run's model, even if that has been deleted. Empty for any other folder.
std::string final_weights_hash(const RunFolder& folder);

/// Throws InputError unless the run that the config starts from has finished.
void require_finished_start(const RunConfig& config);

/// That run's vocabularies.
corpus::Vocabularies starting_vocabularies(const RunConfig& config);

/// Copies each of that run's weights whose name and shape the model has, and lists the rest.
void copy_starting_weights(const RunConfig& config, Model& model);

}  // namespace attnlab
