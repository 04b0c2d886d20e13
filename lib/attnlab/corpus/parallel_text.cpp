#include <attnlab/base/error.h>
#include <attnlab/base/hash.h>
#include <attnlab/corpus/manifest.h>
#include <attnlab/corpus/parallel_text.h>
#include <attnlab/tasks/tasks.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/table_file.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace attnlab::corpus {
namespace {

ParallelText read_files(const PartFiles& part) {
  ParallelText text;
  if (const auto* table = std::get_if<TableFile>(&part)) {
    text.name = text::input_name(table->path);
    text.first_line = stream_table(*table, text.appender());
    return text;
  }
  const auto& files = std::get<ParallelFiles>(part);
  text.name = text::input_name(files.source);
  text.sources = text::read_lines(files.source);
  for (const auto& target : files.targets) {
    text.references.push_back(text::read_lines(target));
    text::require_equal_counts(text.name, text.size(), text::input_name(target),
                               text.references.back().size());
  }
  return text;
}

ParallelFiles locate_named(const NamedData& named, Part part, const std::string& test) {
  const NamedCorpus corpus(named.corpus);
  const Manifest& manifest = corpus.manifest();
  const std::string& stem =
      part == Part::train ? manifest.train
      : part == Part::dev
          ? manifest.dev
          : std::ranges::find(manifest.test_sets, test, &Manifest::Entry::name)->value;
  return {obtain_file(manifest, corpus.file(stem, named.source)),
          {obtain_file(manifest, corpus.file(stem, named.target))}};
}

std::string hash_text(const ParallelText& text) {
  Sha256 hash;
  const auto add = [&](const std::vector<std::string>& lines) {
    hash.update(std::to_string(lines.size())).update("\n");
    for (const std::string& line : lines) hash.update(line).update("\n");
  };
  add(text.sources);
  std::ranges::for_each(text.references, add);
  return hash.hex();
}

ParallelText load(const DataSettings& data, Part part, size_t test = 0) {
  ParallelText text;
  if (const auto* task = std::get_if<TaskData>(&data.origin)) {
    text.name = generated_name(part);
    generate_task(*task, part, data.location, text.appender());
  } else {
    text = read_part(locate_part(data, part, test));
  }
  if (text.sources.empty()) throw InputError({text.name}, "the file has no sentences");
  text.hash = hash_text(text);
  return text;
}

}  // namespace

TakePair ParallelText::appender() {
  references.resize(1);
  return [this](std::string_view source, std::string_view target) {
    sources.emplace_back(source);
    references.front().emplace_back(target);
  };
}

PartFiles locate_part(const DataSettings& data, Part part, size_t test) {
  if (const auto* files = std::get_if<FileData>(&data.origin)) {
    if (part == Part::test) return files->tests.at(test);
    return part == Part::train ? files->train : files->dev;
  }
  if (const auto* named = std::get_if<NamedData>(&data.origin)) {
    return locate_named(*named, part, part == Part::test ? data.test_sets.at(test) : "");
  }
  throw InputError(data.location,
                   "the config names no data; give \"data.train\" and \"data.dev\" (your own "
                   "files), \"data.corpus\" or \"data.task\"");
}

std::vector<std::filesystem::path> paths_of(const PartFiles& part) {
  if (const auto* table = std::get_if<TableFile>(&part)) return {table->path};
  const auto& files = std::get<ParallelFiles>(part);
  std::vector<std::filesystem::path> paths{files.source};
  paths.insert(paths.end(), files.targets.begin(), files.targets.end());
  return paths;
}

bool reads_once(const PartFiles& part) {
  return std::ranges::any_of(paths_of(part), [](const std::filesystem::path& path) {
    std::error_code missing;
    return std::filesystem::is_other(path, missing);
  });
}

bool reads_once(const DataSettings& data) {
  const auto* files = std::get_if<FileData>(&data.origin);
  if (files == nullptr) return false;
  std::vector<PartFiles> parts = files->tests;
  parts.insert(parts.end(), {files->train, files->dev});
  return std::ranges::any_of(parts, [](const PartFiles& part) { return reads_once(part); });
}

ParallelText read_part(const PartFiles& part) {
  if (!reads_once(part)) return read_files(part);
  // A study asks for each part several times.
  static std::map<PartFiles, ParallelText> from_pipes;
  if (!from_pipes.contains(part)) from_pipes.emplace(part, read_files(part));
  return from_pipes.at(part);
}

ParallelText load_dev(const DataSettings& data) { return load(data, Part::dev); }

ParallelText load_test(const DataSettings& data, const std::string& name) {
  const auto found = std::ranges::find(data.test_sets, name);
  if (found == data.test_sets.end()) throw std::invalid_argument("no test set is named " + name);
  return load(data, Part::test, found - data.test_sets.begin());
}

}  // namespace attnlab::corpus
