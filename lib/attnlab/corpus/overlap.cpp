#include <attnlab/base/files.h>
#include <attnlab/corpus/cache.h>
#include <attnlab/corpus/overlap.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <fstream>
#include <iterator>
#include <set>
#include <unordered_map>

namespace attnlab::corpus {
namespace {

std::vector<size_t> search_training(const TrainingText& train, const ParallelText& set) {
  // By source and then by target, so that most training targets need no look.
  std::unordered_map<std::string, std::unordered_map<std::string, std::vector<size_t>>> unseen;
  for (size_t line = 0; line < set.size(); ++line) {
    for (const std::vector<std::string>& file : set.references) {
      if (text::is_blank(file[line])) continue;
      unseen[text::normalize(set.sources[line])][text::normalize(file[line])].push_back(line);
    }
  }
  std::set<size_t> seen;
  train.for_each([&](std::string_view source, std::string_view target) {
    const auto targets = unseen.find(text::normalize(source));
    if (targets == unseen.end()) return;
    if (const auto found = targets->second.extract(text::normalize(target)))
      seen.insert(found.mapped().begin(), found.mapped().end());
  });
  return {seen.begin(), seen.end()};
}

}  // namespace

std::vector<size_t> lines_seen_in(const TrainingText& train, const ParallelText& set) {
  if (!train.is_large()) return search_training(train, set);
  const CacheEntry entry("overlap", train.hash + set.hash);
  const std::filesystem::path file = entry.folder() / "lines.txt";
  if (!exists(file))
    write_file(file, fmt::format("{}\n", fmt::join(search_training(train, set), " ")));
  std::ifstream stream(file);
  return {std::istream_iterator<size_t>(stream), {}};
}

}  // namespace attnlab::corpus
