#pragma once

#include <attnlab/run/kept_plugins.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/runtime.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace attnlab::app {

/// `--plugin FILE`, any number of times. Each is loaded before the command runs.
inline void add_plugin_flag(CLI::App& flags) {
  const auto load = [](const std::vector<std::string>& files) {
    for (const std::string& file : files) load_plugin(file);
  };
  flags
      .add_option_function<std::vector<std::string>>(
          "--plugin", load, "Load a library of your own attention parts; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

/// `--kept-plugins`. Declare it after the options that `folders` reads, since they are set in
/// order.
inline void add_kept_plugins_flag(CLI::App& flags,
                                  std::function<std::vector<std::filesystem::path>()> folders) {
  const auto load = [folders = std::move(folders)] {
    for (const std::filesystem::path& folder : folders()) load_kept_plugins({folder});
  };
  flags.add_flag_callback("--kept-plugins", load,
                          "Load the copies of plugins in the run's folder, which runs their code");
}

/// The same, for one run.
inline void add_kept_plugins_flag(CLI::App& flags, const std::string& folder) {
  add_kept_plugins_flag(flags, [&folder] { return std::vector<std::filesystem::path>{folder}; });
}

/// `--plugin`, `--device` and `--plain`, which decide what code a model runs.
inline void add_path_flags(CLI::App& flags, RuntimeOptions& options) {
  add_plugin_flag(flags);
  flags.add_option("--device", options.device, "auto, cpu, cuda or cuda:N")->capture_default_str();
  flags.add_flag("--plain", options.plain, "Use each op's plain formula, not its fused form");
}

inline void add_threads_flag(CLI::App& flags, int& threads) {
  flags
      .add_option("--threads", threads,
                  "Compute threads (default: OMP_NUM_THREADS, or every physical core)")
      ->check(CLI::Range(1, 1024));
}

/// `--threads` and `--precision`, besides those.
inline void add_runtime_flags(CLI::App& flags, RuntimeOptions& options) {
  add_threads_flag(flags, options.threads);
  const auto set_precision = [&options](const std::string& name) {
    if (name == "fp32") options.precision = PrecisionChoice::fp32;
    if (name == "bf16") options.precision = PrecisionChoice::bf16;
  };
  flags
      .add_option_function<std::string>("--precision", set_precision,
                                        "auto is bf16 where the processor has it")
      ->check(CLI::IsMember({"auto", "fp32", "bf16"}))
      ->default_str("auto");
  flags.add_flag("--nondeterministic", options.nondeterministic,
                 "On a GPU, allow quicker ops with which runs do not repeat exactly");
  add_path_flags(flags, options);
}

inline void add_accept_flag(CLI::App& flags, bool& accept_plugins) {
  flags.add_flag("--accept-plugins", accept_plugins,
                 "Accept a rebuilt plugin for each run whose dev loss it reproduces");
}

/// `--set KEY=VALUE`, any number of times.
inline void add_set_flag(CLI::App& flags, std::vector<std::string>& assignments) {
  flags.add_option("--set", assignments, "Override a setting; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

}  // namespace attnlab::app
