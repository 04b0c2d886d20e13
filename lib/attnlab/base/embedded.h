#pragma once

#include <string_view>
#include <vector>

namespace attnlab {

/// A file of the repository that the build put into the library, such as "data/grammar.yaml".
std::string_view embedded_file(std::string_view name);

/// The contents of every such file in a folder, such as "data/".
std::vector<std::string_view> embedded_files_in(std::string_view folder);

}  // namespace attnlab
