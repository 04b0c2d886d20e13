#include <attnlab/corpus/manifest.h>
#include <attnlab/corpus/settings.h>
#include <attnlab/text/table_file.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace attnlab::corpus {
namespace {

using config::at_least;
using config::Section;

TableFile read_table_file(Section part) {
  TableFile table;
  const auto path = part.path("tsv", "One tab-separated file that holds both sides.");
  part.require(path.has_value(), "tsv",
               fmt::format("columns are named, but \"{}\" is missing", part.path_of("tsv")));
  table.path = path.value_or("");
  table.source_column = part.text("source_column", "1",
                                  "The source's column: a number from 1, or a name in the header.");
  table.target_column = part.text("target_column", "2",
                                  "The target's column: a number from 1, or a name in the header.");
  const bool named =
      !text::column_number(table.source_column) || !text::column_number(table.target_column);
  table.header = part.flag("header", named,
                           "Whether the first row names the columns. True if a column is named.");
  part.require(table.header || !named, "header", "columns can be named only with a header row");
  return table;
}

PartFiles read_part_files(Section part) {
  const auto group =
      part.one_of({{"source", "target"}, {"tsv", "source_column", "target_column", "header"}});
  if (group == 1U) return read_table_file(part);
  const auto source = part.path("source", "Source sentences, one a line; plain or gzipped.");
  ParallelFiles files{
      source.value_or(""),
      part.paths("target", "Their translations. A dev or test set may list several references.")};
  const auto missing = [&](std::string_view key) {
    return fmt::format("\"{}\" is missing; give a source and a target file, or one tsv file",
                       part.path_of(key));
  };
  part.require(source.has_value(), "source", missing("source"));
  part.require(!files.targets.empty(), "target", missing("target"));
  return files;
}

bool is_safe_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  return !name.empty() && name.size() <= 100 && std::ranges::all_of(name, allowed);
}

FileData read_file_data(const Section& data, std::vector<std::string>& test_sets) {
  FileData files;
  files.train = read_part_files(data.section("train"));
  if (const auto* train = std::get_if<ParallelFiles>(&files.train)) {
    data.section("train").require(train->targets.size() <= 1, "target",
                                  "a training set has one target file; join its parts with cat");
  }
  files.dev = read_part_files(data.section("dev"));
  Section tests = data.section("test");
  for (const std::string& name : tests.keys()) {
    tests.require(is_safe_name(name) && name != "dev", name,
                  fmt::format("\"{}\" cannot name a test set: use up to 100 letters, digits, "
                              "\"-\" and \"_\", and not \"dev\"",
                              name));
    files.tests.push_back(read_part_files(tests.section(name)));
    test_sets.push_back(name);
  }
  return files;
}

NamedData read_named_data(Section data, std::vector<std::string>& test_sets) {
  const std::vector<std::string> names = corpus_names();
  std::map<std::string, std::string> aliases;
  for (const Manifest& manifest : manifests()) {
    aliases[manifest.name] = manifest.name + "/" + manifest.forms.front().name;
  }
  NamedData named;
  named.corpus =
      data.name("corpus", names.front(), names, "A corpus that is downloaded if need be.", aliases);
  data.require(data.has("corpus"), "corpus",
               fmt::format("\"{}\" is missing; for your own files, put source and target under "
                           "\"{}\" and \"{}\"",
                           data.path_of("corpus"), data.path_of("train"), data.path_of("dev")));
  const NamedCorpus corpus(named.corpus);
  const std::vector<std::string>& languages = corpus.manifest().languages;
  named.source = data.name("source", languages.at(0), languages, "The language to translate from.");
  named.target = data.name("target", languages.at(1), languages, "The language to translate into.");

  Section chosen = data.section("test_sets");
  for (const Manifest::Entry& test : corpus.manifest().test_sets) {
    const bool first = &test == &corpus.manifest().test_sets.front();
    if (!chosen.flag(test.name, first, "Whether to evaluate on this test set.")) continue;
    for (const std::string& language : {named.source, named.target}) {
      chosen.require(corpus.manifest().sha256.contains(corpus.file(test.value, language)),
                     test.name,
                     fmt::format("{} has no {} in {}", named.corpus, test.name, language));
    }
    test_sets.push_back(test.name);
  }
  return named;
}

}  // namespace

DataSettings read_data_settings(Section data) {
  DataSettings settings;
  settings.location = data.location("train");
  const auto origin = data.one_of({
      {"train", "dev", "test"},
      {"corpus", "source", "target", "test_sets"},
      {"task", "train_size", "dev_size", "test_size", "min_words", "max_words", "symbols", "seed"},
  });
  // A preset may limit the length, and leave the text to the config that extends it.
  if (!origin && !data.has("max_length")) return settings;
  if (origin == 0U) {
    settings.origin = read_file_data(data, settings.test_sets);
  } else if (origin == 1U) {
    settings.origin = read_named_data(data, settings.test_sets);
  } else if (origin == 2U) {
    settings.origin = tasks::read_task_data(data);
    settings.test_sets = {"test"};
  }
  settings.max_length =
      data.integer("max_length", settings.max_length, at_least(1),
                   "A training pair with more pieces than this on either side is dropped.");
  return settings;
}

}  // namespace attnlab::corpus
