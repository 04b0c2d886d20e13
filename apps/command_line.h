#pragma once

#include <span>

namespace attnlab::app {

/// Runs the command that `words` give, which start with the program's name. Returns the exit code.
int run_command_line(std::span<char*> words);

}  // namespace attnlab::app
