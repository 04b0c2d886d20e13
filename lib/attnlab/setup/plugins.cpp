#include <attnlab/attention/attention.h>
#include <attnlab/attention/distances.h>
#include <attnlab/attention/normalizer.h>
#include <attnlab/attention/stamp.h>
#include <attnlab/attention/window.h>
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/setup/plugins.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <set>
#include <string_view>

namespace attnlab {
namespace {

struct Plugin {
  std::filesystem::path file;
  std::string bytes;  ///< As loaded: the file may be built again while a study runs.
  std::string hash;
  std::set<std::string> parts;
};

std::vector<Plugin>& loaded_plugins() {
  static std::vector<Plugin> plugins;
  return plugins;
}

/// The keys of `model.attention` that choose a part, with the names that each can take now.
std::map<std::string, std::vector<std::string>> names_by_key() {
  return {{"type", attentions().names()},
          {"score", scores().names()},
          {"window", windows().names()},
          {"normalizer", normalizers().names()},
          {"positions", distances().names()}};
}

std::string part_label(std::string_view key, std::string_view name) {
  return fmt::format("{}: {}", key, name);
}

std::set<std::string> registered_parts() {
  std::set<std::string> parts;
  for (const auto& [key, names] : names_by_key()) {
    for (const std::string& name : names) parts.insert(part_label(key, name));
  }
  return parts;
}

/// The library stays open: the registries point into it.
void open_library(const std::filesystem::path& file, const Location& where) {
  // dlopen is declared not to throw, but passes on what a plugin's registration throws. Only a call
  // that the compiler cannot see through keeps its handler.
  void* (*volatile open)(const char*, int) = dlopen;
  std::string cause;
  try {
    if (open(file.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr) return;
    cause = fmt::format("{}; build it against this attnlab", dlerror());
  } catch (const std::exception& failure) {
    cause = failure.what();
  }
  throw InputError(where, "cannot load the plugin: " + cause);
}

}  // namespace

void load_plugin(const std::filesystem::path& file) {
  const Location where{file.string()};
  std::error_code unreadable;
  if (std::filesystem::is_other(file, unreadable)) {
    throw InputError(where, "a plugin must be a file, not a pipe or a device");
  }
  const std::string bytes = read_file(file);
  if (bytes.find(ATTNLAB_PLUGIN_STAMP) == std::string::npos) {
    throw InputError(where,
                     "cannot load the plugin: it was not built against this attnlab's headers, or "
                     "is cut short; build it again");
  }
  // The loader would search the system's folders for a bare name.
  Plugin plugin{std::filesystem::absolute(file), bytes, sha256(bytes), {}};
  if (std::ranges::count(loaded_plugins(), plugin.hash, &Plugin::hash) > 0) return;

  const std::set<std::string> before = registered_parts();
  open_library(plugin.file, where);
  plugin.parts = registered_parts();
  for (const std::string& part : before) plugin.parts.erase(part);
  if (plugin.parts.empty()) {
    throw InputError(where,
                     "the plugin registers no part; end it with a line such as "
                     "const bool added = scores().add_type<MyScore>(\"mine\");");
  }
  loaded_plugins().push_back(std::move(plugin));
}

std::vector<std::filesystem::path> plugin_files() {
  std::vector<std::filesystem::path> files;
  for (const Plugin& plugin : loaded_plugins()) files.push_back(plugin.file);
  return files;
}

std::string_view plugin_bytes(const std::string& hash) {
  const auto plugin = std::ranges::find(loaded_plugins(), hash, &Plugin::hash);
  return plugin == loaded_plugins().end() ? std::string_view() : plugin->bytes;
}

std::map<std::string, std::string> plugin_hashes(const config::Node& resolved) {
  std::map<std::string, std::string> hashes;
  for (const auto& [path, leaf] : config::leaves(resolved)) {
    if (!config::is_within(path, "model.attention")) continue;
    const std::string part = part_label(leaf->key, leaf->text);
    for (const Plugin& plugin : loaded_plugins()) {
      if (plugin.parts.contains(part)) hashes[part] = plugin.hash;
    }
  }
  return hashes;
}

InputError with_plugin_advice(const InputError& fault) {
  const std::string_view message = fault.what();
  const bool names_a_part = std::ranges::any_of(names_by_key(), [&](const auto& entry) {
    return message.find(fmt::format(".{} must be one of", entry.first),
                        message.find("model.attention")) != std::string_view::npos;
  });
  if (!names_a_part) return fault;
  return InputError(fmt::format(
      "{} (if a plugin defines it, load that with --plugin FILE, or a run's own copy with "
      "--kept-plugins)",
      message));
}

}  // namespace attnlab
