#pragma once

#include <attnlab/models/model.h>

namespace attnlab {

/// Sends one tiny batch through the fused and the plain path, forward and backward, and throws if
/// they differ: an edited formula must never be silently bypassed. Gradients are left undefined.
void check_paths_agree(Model& model, VocabularySizes sizes);

}  // namespace attnlab
