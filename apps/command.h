#pragma once

#include <attnlab/base/registry.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace attnlab::app {

/// A subcommand. Its file defines one and ends with
///
///   const bool score_added = add_command<ScoreCommand>("score", "Score a translation");
class Command {
 public:
  virtual ~Command() = default;

  /// Binds the command's flags to its members. Every command gets `--quiet` and `--help` besides.
  virtual void declare(CLI::App& flags) = 0;

  /// Writes results to stdout and reports failure by throwing; its type sets the exit code.
  virtual void run() = 0;
};

struct CommandEntry {
  std::string summary;
  std::function<std::unique_ptr<Command>()> make;
};

/// `--help` lists them by name.
Registry<CommandEntry>& commands();

template <typename Type>
bool add_command(const std::string& name, std::string summary) {
  return commands().add(name, {std::move(summary), [] { return std::make_unique<Type>(); }});
}

}  // namespace attnlab::app
