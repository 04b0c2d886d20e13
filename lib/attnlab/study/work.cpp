#include <attnlab/study/work.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <tuple>

namespace attnlab {
namespace {

using StoredStage = StoredTraining::Stage;

class WorkPlanner {
 public:
  explicit WorkPlanner(std::span<const StoredTraining> stored) {
    for (const StoredTraining& one : stored) {
      by_dir_[one.dir] = &one;
      by_hash_[one.hash].push_back(&one);
      if (!one.kept.empty()) by_hash_[one.todays_hash].push_back(&one);
    }
    for (auto& group : by_hash_) {
      std::ranges::stable_sort(group.second, std::greater(), [](const StoredTraining* one) {
        return std::tuple(one->stage, one->round, one->updates);
      });
    }
  }

  /// The record in a run's own folder.
  const StoredTraining& own(const WantedRun& run) const {
    static const StoredTraining none;
    return by_dir_.contains(run.dir) ? *by_dir_.at(run.dir) : none;
  }

  /// Of runs that share a training, ask first for the one that has come furthest, and last for
  /// any that is stale.
  Step step_for(const WantedRun& run) {
    if (run.standing == Standing::finished) return {Action::keep};
    const StoredTraining* lost = run.is_trial ? best(run, &StoredTraining::diverged) : nullptr;
    if (lost != nullptr) return {Action::concede, lost->dir};
    if (run.standing == Standing::trained) return {Action::evaluate};

    const StoredTraining* other = best(run, [&](const auto& one) { return one.dir != run.dir; });
    const StoredStage stage = other == nullptr ? StoredStage::nothing : other->stage;
    auto& leaders = leaders_[run.hash];
    const auto leader = std::ranges::find_if(leaders, [&](const auto& one) {
      return one.second >= run.least_round && !run.unfit.contains(one.first->dir) &&
             one.first->recipe.serves(run.recipe);
    });
    if (run.standing == Standing::stale) {
      // A trial keeps no weights, so it is made again if it has lost an output that it needs.
      const bool is_spent =
          run.is_trial && (stage == StoredStage::scored || is_training_of(own(run), run));
      const bool is_free = stage == StoredStage::trained || leader != leaders.end();
      return {run.is_superseded || is_spent || is_free ? Action::set_aside : Action::refuse};
    }
    const bool scores_will_do = run.is_trial || (run.standing == Standing::empty && !run.is_parent);
    if (stage == StoredStage::trained || (stage == StoredStage::scored && scores_will_do))
      return {Action::take, other->dir};
    if (leader != leaders.end()) return {Action::follow, leader->first->dir};
    if (run.standing == Standing::unfinished) {
      leaders.emplace_back(&run, own(run).round);
      return {Action::resume};
    }
    const bool takes = stage == StoredStage::begun;
    leaders.emplace_back(&run, takes ? other->round : std::numeric_limits<int64_t>::max());
    return takes ? Step{Action::take, other->dir} : Step{Action::train};
  }

 private:
  /// Of the stored trainings that serve `run` and meet a condition, the one that has come furthest.
  template <typename Condition>
  const StoredTraining* best(const WantedRun& run, const Condition& holds) const {
    if (!by_hash_.contains(run.hash)) return nullptr;
    for (const StoredTraining* one : by_hash_.at(run.hash)) {
      if (std::invoke(holds, *one) && is_training_of(*one, run) && !run.unfit.contains(one->dir) &&
          (one->dir == run.dir || one->round >= run.least_round)) {
        return one;
      }
    }
    return nullptr;
  }

  std::map<std::string, const StoredTraining*> by_dir_;
  std::map<std::string, std::vector<const StoredTraining*>> by_hash_;
  /// By hash, the runs that are going to make that training, each with its round.
  std::map<std::string, std::vector<std::pair<const WantedRun*, int64_t>>> leaders_;
};

}  // namespace

bool is_training_of(const StoredTraining& stored, const WantedRun& wanted) {
  const auto is_given = [&](const std::string& key) { return wanted.given.contains(key); };
  return stored.recipe.serves(wanted.recipe) &&
         (stored.hash == wanted.hash ||
          (stored.todays_hash == wanted.hash && std::ranges::none_of(stored.kept, is_given)));
}

std::vector<Step> plan_work(std::span<const StoredTraining> stored,
                            std::span<const WantedRun> wanted) {
  WorkPlanner planner(stored);
  std::vector<size_t> order(wanted.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
    const WantedRun& run = wanted[index];
    return std::pair(run.standing != Standing::stale,
                     run.standing == Standing::unfinished ? planner.own(run).updates : -1);
  });
  std::vector<Step> steps(wanted.size());
  for (const size_t index : order) steps[index] = planner.step_for(wanted[index]);
  return steps;
}

}  // namespace attnlab
