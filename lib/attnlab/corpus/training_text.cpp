#include <attnlab/base/embedded.h>
#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/progress.h>
#include <attnlab/corpus/cache.h>
#include <attnlab/corpus/training_text.h>
#include <attnlab/tasks/tasks.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/table_file.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <memory>
#include <optional>
#include <utility>

namespace attnlab::corpus {
namespace {

/// Smaller corpora are hashed within a moment, so they are read at every start.
constexpr int64_t least_cached_pairs = 100'000;

/// Pairs that can be read any number of times.
struct PairSource {
  std::string name;
  /// Returns the line of the first pair.
  std::function<int64_t(const TakePair&)> read;
  /// Differs whenever the text may; empty if nothing short of reading it can tell.
  std::optional<std::string> identity = {};
};

std::optional<std::string> identify_files(const std::vector<std::filesystem::path>& files) {
  // A file system's clock may be coarse, so a file this fresh could change and keep its times.
  constexpr std::time_t settled_seconds = 3;
  std::string identity;
  for (const auto& file : files) {
    // Only opening a file makes NFS ask the server for its times.
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return std::nullopt;
    struct stat status{};
    const bool known = fstat(descriptor, &status) == 0;
    close(descriptor);
    if (!known || status.st_ctime + settled_seconds > std::time(nullptr)) return std::nullopt;
    identity += fmt::format("{:?} {} {} {} {}\n", std::filesystem::absolute(file).string(),
                            status.st_ino, status.st_size, status.st_mtime, status.st_ctime);
  }
  return identity;
}

void read_side_by_side(const ParallelFiles& files, const TakePair& take) {
  text::LineReader sources(files.source);
  text::LineReader targets(files.targets.front());
  std::string source;
  std::string target;
  while (sources.next(source) && targets.next(target)) take(source, target);
  for (text::LineReader* reader : {&sources, &targets}) {
    while (reader->next(source)) {
    }
  }
  text::require_equal_counts(sources.name(), sources.line_number(), targets.name(),
                             targets.line_number());
}

PairSource source_of_files(const PartFiles& part) {
  std::optional<std::string> identity = identify_files(paths_of(part));
  if (const auto* table = std::get_if<TableFile>(&part)) {
    if (identity) {
      *identity +=
          fmt::format("{:?} {:?} {}", table->source_column, table->target_column, table->header);
    }
    return {text::input_name(table->path),
            [table = *table](const TakePair& take) { return stream_table(table, take); }, identity};
  }
  const auto& files = std::get<ParallelFiles>(part);
  const auto read = [files](const TakePair& take) -> int64_t {
    read_side_by_side(files, take);
    return 1;
  };
  return {text::input_name(files.source), read, identity};
}

PairSource source_of_task(const TaskData& task, const Location& where) {
  // The first pairs stand for the generator's code.
  TaskData start = task;
  start.train_size = std::min<int64_t>(task.train_size, 100);
  std::string identity =
      fmt::format("{} {} {} {} {}\n{}", task.train_size, task.min_words, task.max_words,
                  task.symbols, task.seed, embedded_file("data/grammar.yaml"));
  generate_task(start, Part::train, where, [&](std::string_view source, std::string_view target) {
    identity.append(source).append(target);
  });
  const auto read = [task, where](const TakePair& take) -> int64_t {
    generate_task(task, Part::train, where, take);
    return 1;
  };
  return {generated_name(Part::train), read, identity};
}

/// Gives each pair to `take`, and returns all of a TrainingText but `for_each`.
TrainingText measure_text(const PairSource& pairs, const TakePair& take) {
  TrainingText text;
  text.name = pairs.name;
  Sha256 hash;
  text.first_line = pairs.read([&](std::string_view source, std::string_view target) {
    hash.update(source).update("\n").update(target).update("\n");
    ++text.size;
    take(source, target);
  });
  text.hash = hash.hex();
  return text;
}

TrainingText recall_or_measure(const PairSource& pairs) {
  constexpr size_t hash_digits = 64;
  std::filesystem::path record;
  if (pairs.identity) {
    record = cache_entry_folder("text", *pairs.identity) / "summary.txt";
    TrainingText text;
    text.name = pairs.name;
    std::ifstream stream(record);
    stream >> text.first_line >> text.size >> text.hash;
    if (stream && text.hash.size() == hash_digits) return text;
  }
  Progress progress("reading " + pairs.name, 0);
  int64_t done = 0;
  TrainingText text =
      measure_text(pairs, [&](std::string_view, std::string_view) { progress.update(++done); });
  if (pairs.identity && text.size >= least_cached_pairs) {
    write_file(record, fmt::format("{} {} {}\n", text.first_line, text.size, text.hash));
  }
  return text;
}

TrainingText open_source(const PairSource& pairs) {
  TrainingText text = recall_or_measure(pairs);
  if (text.size == 0) throw InputError({text.name}, "the file has no sentences");
  text.for_each = [pairs, hash = text.hash](const TakePair& take) {
    if (measure_text(pairs, take).hash == hash) return;
    if (pairs.identity) std::filesystem::remove_all(cache_entry_folder("text", *pairs.identity));
    throw InputError({pairs.name}, "the training data changed while it was being read");
  };
  return text;
}

}  // namespace

TrainingText open_train(const DataSettings& data) {
  if (const auto* task = std::get_if<TaskData>(&data.origin)) {
    return open_source(source_of_task(*task, data.location));
  }
  const PartFiles files = locate_part(data, Part::train);
  return reads_once(files) ? as_training_text(read_part(files))
                           : open_source(source_of_files(files));
}

TrainingText as_training_text(ParallelText text) {
  const auto held = std::make_shared<const ParallelText>(std::move(text));
  const auto read = [held](const TakePair& take) {
    for (size_t pair = 0; pair < held->size(); ++pair) {
      take(held->sources[pair], held->targets()[pair]);
    }
    return held->first_line;
  };
  return open_source({held->name, read});
}

}  // namespace attnlab::corpus
