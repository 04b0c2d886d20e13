#pragma once

#include <run/toy_run.h>

#include <nlohmann/json.hpp>
#include <string>

namespace attnlab::testing {

/// A run of four updates on the user's own files.
struct FileRun : ToyRun {
  FileRun()
      : ToyRun(R"(
data:
  train: {source: train.src, target: train.tgt}
  dev: {source: dev.src, target: dev.tgt}
  test: {news: {source: news.src, target: news.tgt, seen: true}}
vocab: {type: word}
train: {steps: 4, batch_sentences: 2, schedule: {type: constant}}
decode: {beam: 1}
model: )" + small_transformer) {
    for (const std::string part : {"train", "dev", "news"}) {
      files.write(part + ".src", "a b c\nb c\nc a a b\nb\n");
      files.write(part + ".tgt", "C B A\nC B\nB A A C\nB\n");
    }
  }

  std::string model_bytes() const { return files.read("run/model.safetensors"); }

  /// What `execute` logs.
  std::string messages_of(const std::vector<std::string>& assignments = {}) const {
    files.write("messages", "");
    const log::FileSink sink(files / "messages");
    execute(assignments);
    return files.read("messages");
  }

  /// The model, its translations and their scores.
  std::string outcome() const {
    auto result = nlohmann::json::parse(files.read("run/result.json"));
    result.erase("train_seconds");
    return result.dump() + files.read("run/test/dev.hyp") + files.read("run/test/news.hyp") +
           std::to_string(std::hash<std::string>()(model_bytes()));
  }
};

}  // namespace attnlab::testing
