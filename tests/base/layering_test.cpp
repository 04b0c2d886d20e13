#include <attnlab/base/files.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace attnlab::layering {
namespace {

using Names = std::vector<std::string>;

/// What each folder of lib/attnlab may include, along with whatever those may include.
const std::map<std::string, Names> folders_below{
    {"base", {}},
    {"config", {"base"}},
    {"text", {"base"}},
    {"tasks", {"config"}},
    {"corpus", {"text", "tasks"}},
    {"metrics", {"text"}},
    {"findings", {"metrics"}},
    {"report", {"findings"}},
    {"formula", {"config"}},
    {"kernels", {"formula"}},
    {"ops", {"base", "kernels", "LibTorch"}},
    {"layers", {"ops", "config"}},
    {"attention", {"layers"}},
    {"models", {"attention", "search"}},
    {"search", {"ops", "config"}},
    {"weights", {"ops"}},
    {"check", {"models", "weights"}},
    {"train", {"models", "weights", "corpus", "metrics"}},
    {"setup", {"train", "metrics"}},
    {"translate", {"setup", "check"}},
    {"run", {"analysis"}},
    {"analysis", {"translate", "report"}},
    {"study", {"run", "analysis"}},
    {"pretrained", {"run"}},
    {"experiment", {"run"}},
};

bool may_include(const std::string& folder, const std::string& target) {
  if (folder == target) return true;
  const auto entry = folders_below.find(folder);
  return entry != folders_below.end() &&
         std::ranges::any_of(entry->second,
                             [&](const std::string& below) { return may_include(below, target); });
}

/// The folder of lib/attnlab that a header counts as in, "LibTorch", or "" for any other header.
std::string owner_of(const std::string& header) {
  // Plain data, which the installed API shares with the folders below it.
  if (header == "attnlab/experiment/runtime_options.h") return "setup";
  if (header == "attnlab/experiment/result.h") return "base";
  const std::filesystem::path path(header);
  const std::string first = path.begin()->string();
  if (first == "torch" || first == "ATen" || first == "c10") return "LibTorch";
  if (first == "attnlab" || first == "..") return std::next(path.begin())->string();
  return "";
}

/// The headers that `source` includes but that a file in `folder` may not.
Names forbidden_includes(const std::string& folder, const std::string& source) {
  Names found;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    std::erase(line, ' ');
    const std::string directive = "#include";
    if (!line.starts_with(directive)) continue;
    const size_t start = line.find_first_of("<\"") + 1;
    const std::string header = line.substr(start, line.find_first_of(">\"", start) - start);
    const std::string owner = owner_of(header);
    if (!owner.empty() && !may_include(folder, owner)) found.push_back(header);
  }
  return found;
}

TEST_CASE("the layering check finds includes that point up, sideways or into LibTorch") {
  CHECK(forbidden_includes("base", "#include <attnlab/config/a.h>") == Names{"attnlab/config/a.h"});
  CHECK(forbidden_includes("search", "#  include \"../models/a.h\"") == Names{"../models/a.h"});
  CHECK(forbidden_includes("report", "#include <map>\n#include <ATen/a.h>") == Names{"ATen/a.h"});
  CHECK(forbidden_includes("train", "#include <attnlab/base/a.h>\n#include <torch/a.h>").empty());
}

TEST_CASE("every folder of the library includes only the folders below it") {
  const auto root = std::filesystem::path(ATTNLAB_SOURCE_DIR) / "lib" / "attnlab";
  int sources = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file()) continue;
    const std::filesystem::path file = entry.path().lexically_relative(root);
    const std::string folder = file.begin()->string();
    const Names forbidden = forbidden_includes(folder, read_file(entry.path()));
    CAPTURE(file, forbidden);
    CHECK(folders_below.contains(folder));
    CHECK(forbidden.empty());
    ++sources;
  }
  CHECK(sources > 0);
}

}  // namespace
}  // namespace attnlab::layering
