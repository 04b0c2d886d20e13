#include <attnlab/config/values.h>
#include <attnlab/run/identity.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/trainer.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

namespace attnlab {
namespace {

/// The settings that can bear on the weights. `decode` and `evaluate` are those of validation.
config::Node training_tree(const RunConfig& config) {
  const TrainSettings& train = config.settings->train;
  config::Node tree = config.resolved.tree;
  if (const config::Node* own = config.resolved.tree.find("train.validate_decode")) {
    tree.make("decode").children = own->children;
  }
  for (const char* key : {"train.validate_decode", "train.log_every", "evaluate.metrics",
                          "data.test", "data.test_sets", "data.test_size"}) {
    tree.erase(key);
  }
  if (train.validate_by != "aer") tree.erase("evaluate.align_by");
  if (train.validate_by != "bleu") tree.erase("evaluate.tokenize");
  if (train.init_from) tree.erase("vocab");
  tree.erase("train.freeze");
  if (!train.freeze.empty()) {
    const std::set<std::string> patterns(train.freeze.begin(), train.freeze.end());
    config::Node& list = tree.make("train.freeze");
    list.kind = config::Node::Kind::list;
    for (const std::string& pattern : patterns) list.children.push_back(config::to_node(pattern));
  }
  if (!train.heeds_validation() || !train.validates_by_search()) {
    for (const char* key : {"decode", "evaluate"}) tree.erase(key);
  }
  return tree;
}

/// Whether a key only says where an input comes from, which that input's hash covers.
bool names_an_input(const config::Difference& change) {
  const std::string& key = change.path;
  if (key == "train.init_from") return change.before != "unset" && change.after != "unset";
  return (key.starts_with("data.") && key != "data.max_length") || key.starts_with("vocab.model");
}

/// The updates that a run will have, if it does not stop early.
double expected_updates(const TrainSettings& train, const TrainingState& done) {
  if (!train.epochs) return static_cast<double>(train.steps.value_or(0));
  return static_cast<double>(done.update) * *train.epochs / done.epochs_done;
}

/// Judges each change to a run that has come as far as `done`.
class ChangeJudge {
 public:
  ChangeJudge(const RunConfig& before, const RunConfig& now, TrainingState done)
      : before_(before.settings->train),
        now_(now.settings->train),
        tree_before_(training_tree(before)),
        tree_now_(now.resolved.tree),
        done_(std::move(done)) {}

  /// Nothing if the change is harmless; else what to add to its line.
  std::optional<std::string> objection(const std::string& key) const {
    if (key == "train.steps" || key == "train.epochs") return to_length();
    if (key == "train.patience") return to_patience();
    if (key == "train.checkpoint_every") return to_checkpoints();
    if (key.starts_with("train.validate_") || key.starts_with("decode.") ||
        key.starts_with("evaluate.")) {
      return to_validation(key);
    }
    return "";
  }

 private:
  std::optional<std::string> to_length() const {
    if (now_.schedule.depends_on_length()) return ", and the schedule depends on the length";
    // The slack is for the division, where the length is just what has been done.
    const double last_but_one = static_cast<double>(done_.update - 1) + 1e-6;
    if (done_.update == 0 || expected_updates(now_, done_) > last_but_one) return std::nullopt;
    return fmt::format(", and {} updates are done", done_.update);
  }

  std::optional<std::string> to_patience() const {
    if (!now_.patience || (before_.patience && now_.patience > before_.patience) ||
        std::min(done_.longest_wait, done_.update / before_.validate_every) < *now_.patience) {
      return std::nullopt;
    }
    return ", under which it may have stopped sooner";
  }

  std::optional<std::string> to_checkpoints() const {
    if (now_.final_weights != FinalWeights::average || done_.update == 0) return std::nullopt;
    const int64_t window = now_.average_last * now_.checkpoint_every;
    if (!now_.patience &&
        expected_updates(now_, done_) >= static_cast<double>(done_.update + window))
      return std::nullopt;
    return ", and the model is an average of checkpoints";
  }

  std::optional<std::string> to_validation(const std::string& key) const {
    // Under a patience that is gone, validation has had no effect that lasts.
    if (!now_.heeds_validation()) return std::nullopt;
    if (done_.update < std::min(before_.validate_every, now_.validate_every)) return std::nullopt;
    std::string reason = ", and validation decides the weights";
    if (key == "train.validate_every" && tree_now_.find(key)->where.file.empty()) {
      return fmt::format("{}; it follows checkpoint_every unless you set it to {}", reason,
                         before_.validate_every);
    }
    const config::Node* decode = tree_before_.find("decode");
    if (!key.starts_with("decode.") || decode == nullptr) return reason;
    return fmt::format("{}; to keep them, set train.validate_decode to {}", reason,
                       config::to_flow(*decode));
  }

  const TrainSettings& before_;
  const TrainSettings& now_;
  config::Node tree_before_;
  const config::Node& tree_now_;
  TrainingState done_;
};

}  // namespace

std::string training_key(const RunConfig& config) { return config::to_flow(training_tree(config)); }

RunConfig with_centre_as_started(const RunConfig& before, const RunConfig& now,
                                 std::vector<std::string>* kept) {
  std::optional<config::Node> tree;
  for (const auto& [path, leaf] : config::leaves(now.resolved.tree)) {
    if (leaf->key != "clamp_centre" || !leaf->where.file.empty()) continue;
    const config::Node* started = before.resolved.tree.find(path);
    if (started == nullptr || started->text == leaf->text) continue;
    if (!tree) tree = now.resolved.tree;
    tree->find(path)->text = started->text;
    if (kept == nullptr) continue;
    kept->push_back(fmt::format("it keeps its {}: {}, though a new run has {} unless that is set",
                                path, started->text, leaf->text));
  }
  return tree ? load_run_config(config::Layers{*tree}) : now;
}

std::vector<std::string> changed_training(const RunConfig& before, const RunConfig& now,
                                          const ReadProgress& progress) {
  const config::Node tree_before = training_tree(before);
  const config::Node tree_now = training_tree(now);
  std::vector<config::Difference> changes = config::differences(tree_before, tree_now);
  std::erase_if(changes, [&](const config::Difference& change) {
    // A whole section comes and goes with another key, which is named in its place.
    const std::string section = change.path.substr(0, change.path.find('.'));
    return tree_before.find(section) == nullptr || tree_now.find(section) == nullptr ||
           names_an_input(change) || change.path == "train.micro_batch_tokens";
  });
  if (changes.empty()) return {};

  const ChangeJudge judge(before, now, progress());
  std::vector<std::string> lines;
  for (const config::Difference& change : changes) {
    const std::optional<std::string> objection = judge.objection(change.path);
    if (!objection) continue;
    lines.push_back(fmt::format("{} was {} and is now {}{}", change.path, change.before,
                                change.after, *objection));
  }
  return lines;
}

}  // namespace attnlab
