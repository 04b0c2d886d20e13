#pragma once

#include <attnlab/run/inspection.h>
#include <attnlab/setup/runtime.h>

namespace attnlab {

/// Whether two measures of one model's dev loss differ by no more than rounding explains.
bool is_same_loss(double first, double second, bool bf16);

/// Throws InputError unless any rebuilt plugins give the dev loss that the run's weights had. Then
/// enters them as the run's.
void accept_plugins(Inspection& run, Runtime runtime);

}  // namespace attnlab
