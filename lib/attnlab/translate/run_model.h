#pragma once

#include <attnlab/corpus/vocabulary.h>
#include <attnlab/setup/runtime.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

namespace attnlab {

class Model;
struct Settings;

/// A model with all that it takes to run it on text.
struct RunModel {
  std::shared_ptr<const Settings> settings;
  corpus::Vocabularies vocabularies;
  std::shared_ptr<Model> model;
  Runtime runtime;
};

/// Throws InputError if the model would not fit in memory whatever its vocabulary. It needs no
/// data.
void require_room_to_train(const Settings& settings);

/// A model to train, with its seed's first weights. Throws InputError if it would not fit in
/// memory.
RunModel new_run_model(std::shared_ptr<const Settings> settings, corpus::Vocabularies vocabularies,
                       const Runtime& runtime);

/// A model with the weights in a file.
RunModel saved_run_model(std::shared_ptr<const Settings> settings,
                         corpus::Vocabularies vocabularies, const std::filesystem::path& weights,
                         const Runtime& runtime);

struct ModelDescription {
  int64_t parameters = 0;
  int64_t source_vocabulary = 0;
  int64_t target_vocabulary = 0;
  std::map<std::string, bool> fused;  ///< Whether each attention site takes its fused form.
};

ModelDescription describe_model(const RunModel& run);

/// Needs no data: a vocabulary that is yet to be learned is taken to reach its full size.
ModelDescription describe_model(const Settings& settings, const Runtime& runtime);

}  // namespace attnlab
