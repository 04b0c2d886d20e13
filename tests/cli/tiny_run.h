#pragma once

#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace attnlab::testing {

inline const std::string tiny_transformer =
    "{layers: 1, d_model: 16, d_ff: 16, attention: {heads: 2}}";
inline const std::string tiny_rnn = "{type: rnn, d_embed: 8, d_hidden: 16, dropout: 0.1}";

/// `attnlab train` on a tiny model, which saves so often that a kill is likely to hit a save.
struct TinyRun {
  TinyRun(const std::string& model, int steps) {
    folder.write("tiny.yaml", R"(
data: {task: reverse, train_size: 200, dev_size: 10, test_size: 10, max_words: 5, symbols: 5}
vocab: {type: word}
decode: {beam: 1}
train:
  batch_tokens: 64
  optimizer: {lr: 1e-2}
  schedule: {type: linear, warmup: 10}
  checkpoint_every: 7
  validate_every: 20
  log_every: 3
  final: average
  steps: )" + std::to_string(steps) +
                                  "\nmodel: " + model);
  }

  static std::vector<std::string> command(std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"train", "tiny.yaml", "--out", "out", "--threads", "1"});
    return flags;
  }

  Running start(const std::vector<std::string>& flags = {}) const {
    return Running(command(flags), {.folder = folder.path()});
  }

  /// Requires success, and returns the messages.
  std::string finish(const std::vector<std::string>& flags = {}) const {
    return require_exit(run_attnlab(command(flags), {.folder = folder.path()})).err;
  }

  /// The name of the newest checkpoint, or "".
  std::string newest_checkpoint() const {
    std::string newest;
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::directory_iterator(folder / "out/checkpoints", absent)) {
      const std::string name = entry.path().filename();
      if (name.starts_with("update-")) newest = std::max(newest, name);
    }
    return newest;
  }

  void wait_for_a_save() const {
    const std::string before = newest_checkpoint();
    wait_until([&] { return newest_checkpoint() != before; });
  }

  std::string weights() const { return folder.read("out/model.safetensors"); }

  /// A field of each row of the metrics.
  std::vector<double> column(const std::string& name) const {
    std::vector<double> values;
    std::istringstream rows(folder.read("out/metrics.jsonl"));
    for (std::string row; std::getline(rows, row);)
      values.push_back(nlohmann::json::parse(row).at(name));
    return values;
  }

  TempFolder folder;
};

}  // namespace attnlab::testing
