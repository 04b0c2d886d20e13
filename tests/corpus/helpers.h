#pragma once

#include <attnlab/base/log.h>
#include <attnlab/corpus/learn_vocabulary.h>
#include <attnlab/corpus/training_text.h>
#include <support/config_text.h>
#include <support/files.h>
#include <support/refusal.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

namespace attnlab::corpus {

using Catch::Matchers::ContainsSubstring;
using testing::refusal;
using testing::TempFolder;
using Lines = std::vector<std::string>;

/// What `action` logs.
template <typename Action>
std::string logged(const Action& action) {
  const TempFolder folder;
  {
    const log::FileSink sink(folder / "log");
    action();
  }
  return folder.read("log");
}

inline DataSettings data_from(const std::string& yaml) {
  return testing::from_text(yaml, read_data_settings);
}

inline ParallelText text_of(const Lines& sources, const Lines& targets) {
  return {.name = "train.en", .sources = sources, .references = {targets}, .hash = ""};
}

/// All that the training set streams.
inline ParallelText load_train(const DataSettings& data) {
  const TrainingText train = open_train(data);
  ParallelText text{train.name, train.first_line, {}, {}, train.hash};
  train.for_each(text.appender());
  REQUIRE(std::ssize(text.sources) == train.size);
  return text;
}

/// Settings whose training and dev sets are both `part`, with paths relative to `folder`.
inline DataSettings files_in(const TempFolder& folder, const std::string& part,
                             const std::string& more = "") {
  const auto file = folder.write("data.yaml", "train: " + part + "\ndev: " + part + "\n" + more);
  DataSettings settings;
  config::load(config::file_layers(file),
               [&](const config::Section& data) { settings = read_data_settings(data); });
  return settings;
}

inline Vocabularies learn_from(const std::string& yaml, const ParallelText& text) {
  return learn_vocabularies(testing::from_text(yaml, read_vocabulary_settings),
                            as_training_text(text));
}

}  // namespace attnlab::corpus
