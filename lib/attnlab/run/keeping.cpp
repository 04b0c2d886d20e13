#include <attnlab/base/log.h>
#include <attnlab/run/evaluations.h>
#include <attnlab/run/keeping.h>
#include <fmt/format.h>

namespace attnlab {
namespace {

void copy_if_there(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (!std::filesystem::is_regular_file(from)) return;
  std::filesystem::create_directories(to.parent_path());
  std::filesystem::remove(to);
  // Checkpoints are large, and a run never writes into one.
  if (from.parent_path().filename() == "checkpoints") {
    std::error_code unlinked;
    std::filesystem::create_hard_link(from, to, unlinked);
    if (!unlinked) return;
  }
  std::filesystem::copy_file(from, to);
}

void copy_files(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(from, absent)) {
    copy_if_there(entry.path(), to / entry.path().filename());
  }
}

/// All but the record, the checkpoints and test/.
void copy_trained_files(const RunFolder& from, const RunFolder& to) {
  for (const auto& file : {from.model(), from.metrics(), from.events()}) {
    copy_if_there(file, to.path / file.filename());
  }
  if (!vocabulary_hash(from).empty()) {
    corpus::save_vocabularies(corpus::load_vocabularies(from.path), to.path);
  }
  copy_files(from.evaluations(), to.evaluations());
}

void keep_finished_run(const RunFolder& folder, const RunRecord& record, int64_t updates) {
  const RunFolder draft{folder.earlier() / ".draft"};
  std::filesystem::remove_all(draft.path);
  copy_trained_files(folder, draft);
  copy_files(folder.hypotheses("dev").parent_path(), draft.hypotheses("dev").parent_path());
  publish_record(draft, record);
  const std::filesystem::path kept =
      free_name(folder.earlier() / fmt::format("update-{}", updates));
  std::filesystem::rename(draft.path, kept);
  log::info("the run as it was after {} updates is kept in {}", updates, kept.string());
}

}  // namespace

void reopen_run(const RunFolder& folder, RunRecord& record) {
  if (!record.result) return;
  keep_finished_run(folder, record, record.result->updates);
  const Hashes shown = record.shown;
  record.reopen();
  publish_record(folder, record);
  for (const auto& set : shown) std::filesystem::remove(folder.hypotheses(set.first));
  std::filesystem::remove_all(folder.evaluations());
}

void copy_training(const RunFolder& from, RunRecord record, const RunFolder& to) {
  // The folder is claimed first, so that a kill leaves a run that is merely unfinished.
  RunRecord claim = record;
  claim.reopen();
  std::filesystem::remove_all(to.checkpoints());
  std::filesystem::remove(to.model());
  publish_record(to, claim);
  copy_trained_files(from, to);
  copy_files(from.checkpoints(), to.checkpoints());
  keep_translations(record, from, to);
  record.shown.clear();
  if (record.result) {
    record.result->scores.clear();
    record.result->provenance.sets.clear();
  }
  publish_record(to, record);
}

}  // namespace attnlab
