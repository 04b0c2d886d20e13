#pragma once

#include <attnlab/base/error.h>
#include <attnlab/experiment/result.h>
#include <attnlab/experiment/runtime_options.h>

#include <filesystem>
#include <string>
#include <vector>

// Training and translating from a program of your own. A fault in the input throws InputError.
namespace attnlab {

/// As `attnlab train CONFIG --out OUT`, with a `--set` for each KEY=VALUE of `assignments`.
/// While it trains, SIGINT and SIGTERM make it save and throw Interrupted.
RunResult train_config(const std::filesystem::path& config, const std::filesystem::path& out,
                       const std::vector<std::string>& assignments = {},
                       const RuntimeOptions& options = {});

/// As `attnlab translate RUN_DIR...`. Each call loads the models, so give it many lines at once.
std::vector<std::string> translate_lines(const std::vector<std::filesystem::path>& runs,
                                         const std::vector<std::string>& lines,
                                         const RuntimeOptions& options = {});

}  // namespace attnlab
