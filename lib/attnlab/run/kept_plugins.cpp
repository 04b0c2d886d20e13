#include <attnlab/base/files.h>
#include <attnlab/run/kept_plugins.h>
#include <attnlab/setup/plugins.h>
#include <fmt/format.h>

namespace attnlab {

void keep_plugins(const RunFolder& folder, const Hashes& inputs) {
  for (const auto& [part, hash] : inputs) {
    const std::string_view bytes = plugin_bytes(hash);
    if (bytes.empty() || hash_if_there(folder.kept_plugin(hash)) == hash) continue;
    write_file(folder.kept_plugin(hash), bytes);
  }
}

void load_kept_plugins(const RunFolder& folder) {
  const Hashes inputs = open_record(folder).value_or(RunRecord()).inputs;
  for (const auto& [part, hash] : inputs) {
    // The other inputs have plain names, where a plugin's is such as "score: distance".
    if (part.find(": ") == std::string::npos) continue;
    const std::filesystem::path copy = folder.kept_plugin(hash);
    if (hash_if_there(copy) != hash) {
      throw InputError({copy.string()},
                       fmt::format("the copy of the plugin that defines \"{}\" is missing or "
                                   "changed; load the plugin with --plugin FILE",
                                   part));
    }
    load_plugin(copy);
  }
}

}  // namespace attnlab
