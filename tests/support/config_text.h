#pragma once

#include <attnlab/config/load.h>
#include <attnlab/config/parse.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace attnlab::testing {

/// Loads YAML text as though it were in the file `name`.
inline config::Resolved load_text(std::string_view yaml, const config::Reader& reader,
                                  const std::string& name = "config") {
  const config::Node root =
      config::parse_yaml(yaml, name, std::filesystem::absolute(name).parent_path());
  return config::load(config::map_layers(root), reader);
}

/// What `read` makes of YAML text.
template <typename Read>
auto from_text(std::string_view yaml, const Read& read, const std::string& name = "config") {
  std::optional<std::invoke_result_t<Read, config::Section&>> result;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): `read` may take a plain reference.
  load_text(yaml, [&](config::Section root) { result.emplace(read(root)); }, name);
  return std::move(result).value();
}

}  // namespace attnlab::testing
