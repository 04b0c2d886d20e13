#pragma once

#include <attnlab/train/settings.h>

namespace attnlab {

/// Keeps training from the weights that `train.freeze` names. Throws InputError for a pattern that
/// matches none, or if none is left to train.
void freeze_weights(Model& model, const TrainSettings& settings);

}  // namespace attnlab
