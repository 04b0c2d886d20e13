#pragma once

#include <attnlab/run/inputs.h>
#include <attnlab/run/record.h>

#include <cstdint>
#include <string>
#include <vector>

namespace attnlab {

/// How a folder stands to the run that is asked for.
enum class Standing : uint8_t {
  empty,       ///< No training was saved there.
  unfinished,  ///< It lacks updates.
  trained,     ///< It lacks a score, or a file that can be made again.
  finished,
  stale,  ///< It holds other work, or has lost what it needs.
};

/// Where the final weights of a trained run are.
enum class Weights : uint8_t { in_model, in_checkpoint, gone };

struct Inspection {
  RunFolder folder;
  RunConfig config;  ///< The one that was asked for, with the defaults of its data and its record.
  RunInputs inputs = {};
  config::Node kept = {};  ///< Those of its defaults that a new run would not have.
  Standing standing = Standing::empty;
  std::vector<std::string> remarks = {};  ///< Why it is stale; or else which files are amiss.

  // Unless the folder is empty or stale:
  RunRecord record = {};
  RunConfig saved = {};  ///< The record's config.
  Weights weights = Weights::gone;
};

/// Writes nothing and builds no model. Data is compared by its text, so files may move. If the
/// folder is empty, the run is to begin with the defaults in `inherited`.
Inspection inspect_run(const RunFolder& folder, const RunConfig& config, InputReader& reader,
                       bool accept_plugins = false, const config::Node& inherited = {});

}  // namespace attnlab
