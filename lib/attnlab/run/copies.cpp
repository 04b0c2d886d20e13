#include <attnlab/base/aside.h>
#include <attnlab/base/log.h>
#include <attnlab/run/copies.h>

#include <algorithm>

namespace attnlab {
namespace {

namespace fs = std::filesystem;

/// The copy can be written to, whatever the original allows.
void copy_if_there(const fs::path& file, const fs::path& place, bool may_link = false) {
  if (!fs::is_regular_file(file)) return;
  fs::create_directories(place.parent_path());
  fs::remove(place);
  std::error_code unlinked;
  if (may_link && (fs::status(file).permissions() & fs::perms::owner_write) != fs::perms::none) {
    fs::create_hard_link(file, place, unlinked);
    if (!unlinked) return;
  }
  fs::copy_file(file, place);
  fs::permissions(place, fs::perms::owner_write, fs::perm_options::add);
}

/// What the final model has made of the sets.
std::vector<fs::path> output_files(const RunFolder& folder, const RunRecord& record) {
  std::vector<fs::path> files;
  for (const auto& set : record.shown) files.push_back(folder.hypotheses(set.first));
  for (const auto& set : record.losses) files.push_back(folder.losses(set.first));
  const RunResult result = record.result.value_or(RunResult());
  for (const auto& set : result.scores) files.push_back(folder.links(set.first));
  for (const StoredOutput& made : record.translations)
    files.push_back(folder.kept_hypotheses(made.file));
  return files;
}

/// All that a record vouches for.
void copy_results(const RunFolder& from, const RunRecord& record, const RunFolder& to) {
  std::vector files{from.model(), from.metrics(), from.events()};
  std::ranges::move(output_files(from, record), std::back_inserter(files));
  for (const fs::path& file : files)
    copy_if_there(file, to.path / file.lexically_relative(from.path));
  if (!vocabulary_hash(from).empty()) {
    corpus::save_vocabularies(corpus::load_vocabularies(from.path), to.path);
  }
}

}  // namespace

void reopen_run(const RunFolder& folder, RunRecord& record) {
  if (!record.result) return;
  const RunFolder draft{folder.earlier() / ".draft"};
  fs::remove_all(draft.path);
  copy_results(folder, record, draft);
  publish_record(draft, record);
  const int64_t updates = record.result->updates;
  log::info("the run as it was after {} updates is kept in {}", updates,
            move_aside(draft.path, folder.earlier() / fmt::format("update-{}", updates)).string());

  const RunRecord kept = record;
  record.reopen();
  publish_record(folder, record);
  for (const fs::path& file : output_files(folder, kept)) fs::remove(file);
}

void copy_run(const RunFolder& from, const RunRecord& record, const RunFolder& to) {
  // The folder is claimed first, so that a kill leaves a run that is merely unfinished.
  RunRecord claim = record;
  claim.reopen();
  fs::remove_all(to.checkpoints());
  fs::remove(to.model());
  publish_record(to, claim);
  copy_results(from, record, to);
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(from.checkpoints(), absent)) {
    // Checkpoints are large, and a run never writes into one.
    copy_if_there(entry.path(), to.checkpoints() / entry.path().filename(), /*may_link=*/true);
  }
  publish_record(to, record);
}

}  // namespace attnlab
