#pragma once

#include <attnlab/base/error.h>
#include <attnlab/config/node.h>

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab {

/// Loads a shared library, whose parts add themselves to the registries. This runs its code, so the
/// user must have asked for it: no config or run folder may cause it alone.
void load_plugin(const std::filesystem::path& file);

/// The loaded plugins, by absolute path.
std::vector<std::filesystem::path> plugin_files();

/// The contents of the loaded plugin with this SHA-256; empty if there is none.
std::string_view plugin_bytes(const std::string& hash);

/// The plugins' parts that a resolved config uses, such as "score: distance", each with the SHA-256
/// that its plugin had when it was loaded.
std::map<std::string, std::string> plugin_hashes(const config::Node& resolved);

/// A config's fault, with a word on `--plugin` if it is the name of an unknown part.
InputError with_plugin_advice(const InputError& fault);

}  // namespace attnlab
