// `plan_work`, on cases and on random histories of a study that exists only in memory.
#include <attnlab/base/random.h>
#include <attnlab/study/work.h>
#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <ostream>

namespace attnlab {

std::ostream& operator<<(std::ostream& out, const Step& step) {
  return out << "action " << static_cast<int>(step.action) << ' ' << step.source;
}

}  // namespace attnlab

namespace attnlab::testing::work {
namespace {

using Stage = StoredTraining::Stage;
using Steps = std::vector<Step>;

Steps plan(const std::vector<StoredTraining>& stored, const std::vector<WantedRun>& wanted) {
  return plan_work(stored, wanted);
}

TEST_CASE("a training is taken from wherever it lies, and made once for all who want it",
          "[work]") {
  CHECK(plan({{"x/y/z", "h", Stage::trained}}, {{"a", "h"}, {"b", "other"}, {"c", "other"}}) ==
        Steps{{Action::take, "x/y/z"}, {Action::train}, {Action::follow, "b"}});
  CHECK(plan({{"old", "h", Stage::begun, 5}}, {{"a", "h"}, {"b", "h"}}) ==
        Steps{{Action::take, "old"}, {Action::follow, "a"}});
  CHECK(plan({{"a", "h", Stage::begun, 2}, {"b", "h", Stage::begun, 7}},
             {{"a", "h", Standing::unfinished}, {"b", "h", Standing::unfinished}}) ==
        Steps{{Action::follow, "b"}, {Action::resume}});
  CHECK(plan({{"bare", "h", Stage::scored}, {"whole", "h", Stage::trained}}, {{"a", "h"}}) ==
        Steps{{Action::take, "whole"}});
  CHECK(plan({{"bare", "h", Stage::scored}}, {{"a", "h"}}) == Steps{{Action::take, "bare"}});
  CHECK(plan({{"bare", "h", Stage::scored}}, {{"a", "h", Standing::unfinished}}) ==
        Steps{{Action::resume}});
  CHECK(plan({{"bare", "h", Stage::scored}}, {{.dir = "a", .hash = "h", .is_parent = true}}) ==
        Steps{{Action::train}});
  CHECK(plan({{"bare", "h", Stage::scored}}, {{.dir = "a", .hash = "h", .unfit = {"bare"}}}) ==
        Steps{{Action::train}});
}

TEST_CASE("a stale run gives way only if that costs no update, or the study chose so", "[work]") {
  const WantedRun stale{"a", "new", Standing::stale};
  const StoredTraining own{"a", "old", Stage::trained};
  CHECK(plan({own}, {stale}) == Steps{{Action::refuse}});
  CHECK(plan({own, {"b", "new", Stage::scored}}, {stale}) == Steps{{Action::refuse}});
  CHECK(plan({own, {"b", "new", Stage::trained}}, {stale}) == Steps{{Action::set_aside}});
  CHECK(plan({own}, {stale, {"b", "new"}}) == Steps{{Action::set_aside}, {Action::train}});
  CHECK(plan({own}, {{"a", "new", Standing::stale, false, true}}) == Steps{{Action::set_aside}});
}

TEST_CASE("a trial loses by its own training's divergence, and a final run tries again", "[work]") {
  const StoredTraining lost{.dir = "old/t", .hash = "h", .diverged = true};
  CHECK(plan({lost}, {{"t", "h", Standing::empty, true}}) == Steps{{Action::concede, "old/t"}});
  CHECK(plan({lost}, {{"old/t", "on other data", Standing::empty, true}}) ==
        Steps{{Action::train}});
  CHECK(plan({lost}, {{"old/t", "h"}}) == Steps{{Action::train}});
  CHECK(plan({lost}, {{.dir = "t", .hash = "h", .is_trial = true, .least_round = 1}}) ==
        Steps{{Action::train}});
}

TEST_CASE("a training under an earlier default serves a run that leaves that key alone", "[work]") {
  const StoredTraining stored{
      .dir = "old", .hash = "then", .stage = Stage::trained, .kept = {"k"}, .todays_hash = "now"};
  CHECK(plan({stored}, {{"a", "now"}}) == Steps{{Action::take, "old"}});
  CHECK(plan({stored}, {{.dir = "a", .hash = "then", .given = {"k"}}}) ==
        Steps{{Action::take, "old"}});
  CHECK(plan({stored}, {{.dir = "a", .hash = "now", .given = {"k"}}}) == Steps{{Action::train}});
}

/// Four system names share three trainings, each of which takes `length` updates.
class History {
 public:
  explicit History(uint64_t seed) : random_(seed) {}

  void take_a_step() {
    const std::string one = any_name();
    const std::string other = any_name();
    switch (random_.below(8)) {
      case 0:
        systems_[one] = std::to_string(random_.below(3));
        break;
      case 1:  // A renaming, or two systems swap their names.
        if (!systems_.contains(one) || one == other) break;
        std::swap(systems_[one], systems_[other]);
        if (systems_[one].empty()) systems_.erase(one);
        break;
      case 2:
        if (!folders_.empty())
          folders_.erase(std::next(folders_.begin(), pick(std::ssize(folders_))));
        break;
      case 3:
        redone_[one] = ++round_;
        move_aside(one);
        break;
      default:
        run(pick(12));
    }
  }

  void check_the_end() {
    run(1000);
    const std::vector<WantedRun> runs = wanted();
    const Steps steps = plan(stored(), runs);
    for (size_t index = 0; index < runs.size(); ++index) {
      const StoredTraining& own = folders_.at(runs[index].dir);
      const bool is_right = own.hash == runs[index].hash;
      REQUIRE(steps[index].action == (is_right ? Action::keep : Action::refuse));
      REQUIRE((is_right ? own.updates == length : furthest(runs[index]) < length));
      REQUIRE(own.round >= runs[index].least_round);
    }
  }

 private:
  static constexpr int64_t length = 4;

  int64_t pick(int64_t count) { return static_cast<int64_t>(random_.below(count)); }
  std::string any_name() { return {static_cast<char>('a' + pick(4))}; }

  void move_aside(const std::string& dir) {
    auto folder = folders_.extract(dir);
    if (folder.empty()) return;
    folder.key() = fmt::format("earlier/{}", ++moves_);
    folders_.insert(std::move(folder));
  }

  std::vector<StoredTraining> stored() const {
    std::vector<StoredTraining> all;
    all.reserve(folders_.size());
    for (const auto& [dir, folder] : folders_) {
      all.push_back({dir, folder.hash, folder.updates == length ? Stage::trained : Stage::begun,
                     folder.updates, folder.round});
    }
    return all;
  }

  std::vector<WantedRun> wanted() {
    std::vector<WantedRun> runs;
    for (const auto& [name, hash] : systems_) {
      WantedRun& run =
          runs.emplace_back(WantedRun{.dir = name, .hash = hash, .least_round = redone_[name]});
      if (!folders_.contains(name)) continue;
      run.standing = folders_[name].updates == length ? Standing::finished : Standing::unfinished;
      if (folders_[name].hash != hash) run.standing = Standing::stale;
    }
    return runs;
  }

  /// The most updates that any folder has of a training which the run may have.
  int64_t furthest(const WantedRun& run) const {
    int64_t most = 0;
    for (const auto& [dir, folder] : folders_) {
      if (folder.hash == run.hash && folder.round >= run.least_round)
        most = std::max(most, folder.updates);
    }
    return most;
  }

  /// A finished training is never made again, and none is begun twice or from behind another
  /// folder.
  void check_steps(const std::vector<WantedRun>& runs, const Steps& steps) const {
    std::set<std::string> begun;
    for (size_t index = 0; index < runs.size(); ++index) {
      const Action action = steps[index].action;
      const int64_t saved = furthest(runs[index]);
      if (action == Action::train) REQUIRE((saved == 0 && begun.insert(runs[index].hash).second));
      if (action == Action::take) REQUIRE(folders_.at(steps[index].source).updates == saved);
      if (action == Action::resume || action == Action::follow) REQUIRE(saved < length);
    }
  }

  /// It is killed after so many moves, copies and updates.
  void run(int64_t life) {
    const std::vector<WantedRun> runs = wanted();
    const Steps steps = plan(stored(), runs);
    if (const auto aside = std::ranges::find(steps, Action::set_aside, &Step::action);
        aside != steps.end()) {
      if (life == 0) return;
      move_aside(runs[aside - steps.begin()].dir);
      run(life - 1);
      return;
    }
    check_steps(runs, steps);
    for (const bool follows : {false, true}) {
      for (size_t index = 0; index < runs.size(); ++index) {
        const Action action = steps[index].action;
        if (action == Action::keep || action == Action::refuse ||
            (action == Action::follow) != follows)
          continue;
        if (!carry_out(runs[index], steps[index], life)) return;
      }
    }
  }

  bool carry_out(const WantedRun& run, const Step& step, int64_t& life) {
    REQUIRE(run.standing != Standing::stale);  // No other work is overwritten.
    if (life-- == 0) return false;
    StoredTraining now = folders_.contains(run.dir) ? folders_[run.dir]
                                                    : StoredTraining{"", run.hash, {}, 0, round_};
    if (!step.source.empty()) now = folders_.at(step.source);
    REQUIRE(now.hash == run.hash);
    while (true) {
      if (now.updates > 0) folders_[run.dir] = now;
      if (now.updates == length) return true;
      if (life-- == 0) return false;
      ++now.updates;
    }
  }

  Random random_;
  std::map<std::string, std::string> systems_{{"a", "0"}, {"b", "0"}};  ///< The hash of each.
  std::map<std::string, StoredTraining> folders_;
  std::map<std::string, int64_t> redone_;
  int64_t round_ = 0;
  int moves_ = 0;
};

TEST_CASE("no history of edits and kills repeats an update, loses work or undoes a redo",
          "[work]") {
  for (uint64_t seed = 1; seed <= 1000; ++seed) {
    CAPTURE(seed);
    History history(seed);
    for (int step = 0; step < 30; ++step) history.take_a_step();
    history.check_the_end();
  }
}

}  // namespace
}  // namespace attnlab::testing::work
