#pragma once

#include <cli/program.h>
#include <support/files.h>

#include <filesystem>
#include <string>
#include <vector>

namespace attnlab::testing {

/// A run that half knows its few sentences. It was moved after training, and its data is gone.
struct MovedRun {
  MovedRun() {
    const TempFolder data;
    data.write("en", sources);
    data.write("de", references);
    data.write("pets.yaml", R"(
data: {train: {source: en, target: de}, dev: {source: en, target: de}}
vocab: {type: word}
model: {layers: 1, d_model: 32, d_ff: 32, attention: {heads: 2}}
train: {steps: 16, validate_by: bleu, optimizer: {lr: 0.01}, schedule: {type: constant}}
)");
    training = require_exit(
        run_attnlab({"train", "pets.yaml", "--threads", "1"}, {.folder = data.path()}));
    std::filesystem::rename(data / "runs/pets", folder / "my run é");
  }

  Outcome run(const std::string& command, std::vector<std::string> words,
              const std::string& input = "") const {
    words.insert(words.begin(), {command, "my run é", "--threads", "1"});
    return run_attnlab(words, {.input = input, .folder = folder.path()});
  }

  Outcome translate(const std::vector<std::string>& flags, const std::string& input) const {
    return run("translate", flags, input);
  }

  std::string sources =
      "the dog sees a cat .\nthe cat sees a small dog .\na café is near the big house .\n";
  std::string references =
      "der Hund sieht eine Katze .\ndie Katze sieht einen kleinen Hund .\n"
      "ein Café ist bei dem großen Haus .\n";
  TempFolder folder;
  Outcome training;
};

inline const MovedRun& moved_run() {
  static const MovedRun run;
  return run;
}

}  // namespace attnlab::testing
