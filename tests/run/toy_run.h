#pragma once

#include <attnlab/base/log.h>
#include <attnlab/run/inputs.h>
#include <attnlab/run/run.h>
#include <attnlab/run/saved_model.h>
#include <support/files.h>

#include <string>
#include <vector>

namespace attnlab::testing {

/// A config, with `--set` assignments over it, and a folder to run it in.
struct ToyRun {
  explicit ToyRun(const std::string& yaml) {
    log::set_quiet(true);
    files.write("config.yaml", yaml);
  }

  RunConfig config(const std::vector<std::string>& assignments = {}) const {
    return load_run_config(files / "config.yaml", assignments);
  }

  RunResult execute(const std::vector<std::string>& assignments = {}) const {
    return execute_run(config(assignments), folder, options);
  }

  Standing standing(const std::vector<std::string>& assignments = {}) const {
    InputReader reader(options.dev_only);
    return inspect_run(folder, config(assignments), reader).standing;
  }

  TempFolder files;
  RunFolder folder{files / "run"};
  RunOptions options{.runtime = start_runtime({.threads = 1, .precision = PrecisionChoice::fp32})};
};

inline const std::string reverse_task = R"(
data: {task: reverse, train_size: 3000, dev_size: 50, test_size: 100, min_words: 4, max_words: 7,
       symbols: 8}
vocab: {type: word}
train: {steps: 300, batch_sentences: 32, optimizer: {lr: 0.01}, schedule: {type: linear, warmup: 30}}
decode: {beam: 2}
)";

inline const std::string small_rnn = "{type: rnn, d_embed: 32, d_hidden: 64, dropout: 0}";
inline const std::string small_transformer =
    "{layers: 1, d_model: 32, d_ff: 64, dropout: 0, attention: {heads: 4}}";

}  // namespace attnlab::testing
