#pragma once

#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace attnlab::testing {

/// A study of tiny models that copy letters, in a folder of its own.
class TinyStudy {
 public:
  explicit TinyStudy(const std::string& yaml) {
    folder.write("tiny.yaml", R"(
data: {task: copy, train_size: 200, dev_size: 10, test_size: 10, max_words: 5, symbols: 5}
vocab: {type: word}
model: {layers: 1, d_model: 16, d_ff: 16, attention: {heads: 2}}
train: {steps: 8, batch_tokens: 128, optimizer: {lr: 1e-2}, schedule: {type: constant}}
decode: {beam: 1}
)");
    folder.write("study.yaml", "base: tiny.yaml\n" + yaml);
  }

  static std::vector<std::string> command(std::vector<std::string> flags,
                                          const std::string& threads) {
    flags.insert(flags.begin(), {"study", "study.yaml", "--out", "out", "--threads", threads});
    return flags;
  }

  Running start(const std::vector<std::string>& flags = {},
                const std::string& threads = "1") const {
    return Running(command(flags, threads), {.folder = folder.path()});
  }

  Outcome run(const std::vector<std::string>& flags = {}, const std::string& threads = "1") const {
    return run_attnlab(command(flags, threads), {.folder = folder.path()});
  }

  /// Runs it and requires the exit code.
  Outcome finish(const std::vector<std::string>& flags = {}, int code = 0) const {
    return require_exit(run(flags), code);
  }

  nlohmann::json systems() const {
    return nlohmann::json::parse(folder.read("out/results.json")).at("systems");
  }

  bool has(const std::string& path) const { return std::filesystem::exists(folder / path); }

  std::string weights(const std::string& run) const {
    return folder.read("out/" + run + "/model.safetensors");
  }

  std::filesystem::file_time_type trained_at(const std::string& run) const {
    return std::filesystem::last_write_time(folder / "out" / run / "model.safetensors");
  }

  TempFolder folder;
};

}  // namespace attnlab::testing
