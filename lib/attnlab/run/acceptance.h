#pragma once

#include <attnlab/run/inspection.h>

namespace attnlab {

/// Whether two measures of one model's dev loss differ by no more than rounding explains.
bool is_same_loss(double first, double second, bool bf16);

/// Throws InputError unless the rebuilt plugins give the dev loss that the run's weights had. Then
/// enters them as the run's.
void accept_plugins(FolderContents& contents, const RunInputs& inputs, const RunFolder& folder,
                    Runtime runtime);

}  // namespace attnlab
