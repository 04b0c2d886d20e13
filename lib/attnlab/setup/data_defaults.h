#pragma once

#include <attnlab/corpus/training_text.h>
#include <attnlab/setup/run_config.h>

#include <map>
#include <string>
#include <vector>

// The defaults that follow the data. A run chooses them when it begins, and stores plain values.
namespace attnlab {

struct DataChoice {
  std::string key;
  std::string value;   ///< As YAML.
  std::string reason;  ///< Such as "the references are Chinese".

  std::string sentence() const { return key + " is " + value + ", since " + reason; }
};

/// The keys whose declared defaults do not suit this data. Of `sets`, "dev" chooses for the run,
/// and each other one only for itself. It heeds the values that the user gave, and no other.
std::vector<DataChoice> choose_from_data(const RunConfig& config, const corpus::TrainingText& train,
                                         const std::map<std::string, corpus::ParallelText>& sets);

/// Equal for two configs that get the same choices.
std::string choice_key(const RunConfig& config);

RunConfig with_choices(const RunConfig& config, const std::vector<DataChoice>& choices);

/// Those of `choices` that `config` has, as it may have stored others.
std::vector<DataChoice> choices_in(const RunConfig& config, std::vector<DataChoice> choices);

/// Throws InputError if nothing that is left to attnlab can suit this set, as translated by a model
/// that writes like `train`.
void require_suited(const RunConfig& config, const corpus::TrainingText& train,
                    const std::string& name, const corpus::ParallelText& set);

}  // namespace attnlab
