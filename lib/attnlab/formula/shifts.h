#pragma once

#include <attnlab/formula/program.h>

namespace attnlab::formula {

/// Whether a program is softmax(score + shift) and nothing more, where neither the shift nor which
/// keys are visible depends on the score.
bool is_shifted_softmax(const Program& program);

}  // namespace attnlab::formula
