#pragma once

#include <support/config_text.h>
#include <support/refusal.h>

#include <map>
#include <string>
#include <vector>

namespace attnlab::testing {

/// A small schema with the shapes of the real one: a choice with keys of its own, overriding
/// sections, an exclusive group, and names that the user chooses.
inline void read_example(const config::Section& root) {
  using config::at_least;
  config::Section data = root.section("data");
  data.text("language", "en", "");
  data.paths("train", "");
  const config::Section tests = data.section("test");
  for (const std::string& name : tests.keys()) tests.section(name).path("source", "");

  config::Section model = root.section("model");
  const bool recurrent = model.name("type", "transformer", {"transformer", "rnn"}, "") == "rnn";
  model.number("dropout", 0.1, config::fraction, "The dropout rate.");
  if (recurrent) {
    model.name("cell", "gru", {"gru", "lstm"}, "");
  } else {
    model.integer("d_ff", 2048, at_least(1), "");
  }
  const config::Section attention = model.section("attention");
  for (const std::string site : {"encoder", "source"}) {
    if (recurrent && site != "source") continue;
    config::Section own = attention.overriding(site);
    if (own.name("score", "dot", {"dot", "additive"}, "", {{"concat", "additive"}}) != "dot") {
      own.integer("hidden", 64, at_least(1), "");
    }
    const int64_t heads = own.integer("heads", 1, at_least(1), "");
    own.require(128 % heads == 0, "heads", "the heads must divide 128");
  }

  config::Section train = root.section("train");
  train.integer("seed", 1, at_least(0), "");
  train.number("epsilon", 1e-8, config::positive, "");
  train.numbers("betas", {0.9, 0.98}, config::fraction, "");
  train.flag("shuffle", false, "");
  if (train.one_of({{"epochs"}, {"steps"}}) == 1) {
    train.optional_integer("steps", at_least(1), "");
  } else {
    train.integer("epochs", 8, at_least(1), "");
  }
}

inline std::map<std::string, std::string> resolve_example(std::string_view yaml) {
  return config::flatten(load_text(yaml, read_example, "a.yaml").tree);
}

inline std::string example_fault(std::string_view yaml) {
  return refusal([&] { resolve_example(yaml); });
}

}  // namespace attnlab::testing
