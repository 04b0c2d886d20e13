#include <attnlab/base/counted.h>
#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/findings.h>
#include <attnlab/findings/flags.h>
#include <attnlab/findings/metric_names.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace attnlab::findings {
namespace {

using Names = std::vector<std::string>;

/// The table has the rest.
constexpr size_t most_named = 5;

/// Systems in the order of how much there is to say for them.
class Ranking {
 public:
  void add(std::string words, double weight = 0) { entries_.emplace(-weight, std::move(words)); }
  bool empty() const { return entries_.empty(); }

  /// Such as "a and b are".
  std::string subject() const { return names() + (entries_.size() == 1 ? " is" : " are"); }

  std::string names() const {
    Names words;
    for (const auto& entry : entries_) words.push_back(entry.second);
    if (words.size() > most_named + 1) {
      words.resize(most_named);
      words.push_back(counted(entries_.size() - most_named, "other"));
    }
    return listed(words);
  }

 private:
  std::multimap<double, std::string> entries_;
};

/// What the main sets show of the systems that share a baseline.
class Contest {
 public:
  Contest(const Results& results, std::string baseline, const std::vector<const System*>& systems)
      : results_(results), sets_(results.main_sets()), baseline_(std::move(baseline)) {
    for (const System* system : systems) judge(*system);
  }

  void tell(Names& sentences) const {
    const auto say = [&](const Ranking& group, const std::string& what) {
      if (!group.empty()) sentences.push_back(fmt::format("{} {}.", group.subject(), what));
    };
    say(better_, "better than " + baseline_);
    say(worse_, "worse than " + baseline_);
    say(mixed_, fmt::format("better than {} on some sets and worse on others", baseline_));
    if (!open_.empty()) say(open_, fmt::format("unresolved against {}{}", baseline_, reach()));
    if (!exceptions_.empty()) {
      sentences.push_back(
          fmt::format("Unlike in the mean, and against {}, {}.", baseline_, exceptions_.names()));
    }
    say(untested_, fmt::format("not tested against {}, for want of comparable runs", baseline_));
  }

 private:
  Names sets_with(const System& system, const Names& sets, Verdict verdict) const {
    Names found = sets;
    std::erase_if(found,
                  [&](const auto& set) { return verdict_of(results_, system, set) != verdict; });
    return found;
  }

  void judge(const System& system) {
    const Names better = sets_with(system, sets_, Verdict::better);
    const Names worse = sets_with(system, sets_, Verdict::worse);
    const Names open = sets_with(system, sets_, Verdict::unresolved);
    if (!better.empty() && !worse.empty()) {
      mixed_.add(system.name);
    } else if (!better.empty()) {
      rank(better_, system, better);
    } else if (!worse.empty()) {
      rank(worse_, system, worse);
    } else if (!open.empty()) {
      open_.add(sets_.size() == 1 ? with_gap(system) : system.name);
      for (const auto& set : open) nulls_.push_back(results_.difference(system, set));
    } else {
      untested_.add(system.name);
    }
    if (better.empty()) add_exception(system, Verdict::better, "better");
    if (worse.empty()) add_exception(system, Verdict::worse, "worse");
  }

  std::string with_gap(const System& system) const {
    return fmt::format("{} ({:+.2f})", system.name,
                       results_.difference(system, sets_.front())->delta);
  }

  void rank(Ranking& group, const System& system, const Names& sets) const {
    double weight = 0;
    for (const auto& set : sets) weight += std::abs(results_.difference(system, set)->delta);
    const std::string where = sets.size() == 1 ? sets.front()
                              : sets.size() == sets_.size()
                                  ? "every set"
                                  : fmt::format("{} of {} sets", sets.size(), sets_.size());
    group.add(sets_.size() == 1 ? with_gap(system) : fmt::format("{} (on {})", system.name, where),
              weight);
  }

  /// A verdict on single data sets that their mean does not share.
  void add_exception(const System& system, Verdict verdict, const char* word) {
    const Names sets = sets_with(system, results_.sets, verdict);
    if (sets.empty()) return;
    exceptions_.add(fmt::format("{} is {} on {}", system.name, word,
                                sets.size() == 1 ? sets.front() : counted(sets.size(), "set")),
                    static_cast<double>(sets.size()));
  }

  std::string reach() const {
    const auto [least, most] =
        std::ranges::minmax(nulls_, {}, &metrics::TestedDifference::detectable);
    if (most->detectable == 0) return ", with the same score on every sentence";
    const std::string low = describe_gap(least->detectable);
    const std::string high = describe_gap(most->detectable);
    const auto seeds = std::ranges::count(nulls_, true, &metrics::TestedDifference::needs_seeds);
    const char* remedy = seeds == 0                    ? "more test sentences would help most"
                         : seeds == std::ssize(nulls_) ? "more seeds would help most"
                                                       : "some need more seeds, and others more "
                                                         "test sentences";
    if (least->detectable > 100) {
      return fmt::format(": the study could hardly have found any gap, and {}", remedy);
    }
    return fmt::format(": the smallest gap that the study would likely have found is {}, and {}",
                       low == high ? low : low + " to " + high, remedy);
  }

  const Results& results_;
  Names sets_;
  std::string baseline_;
  Ranking better_;
  Ranking worse_;
  Ranking mixed_;
  Ranking open_;
  Ranking untested_;
  Ranking exceptions_;
  std::vector<const metrics::TestedDifference*> nulls_;
};

std::string opening(const Results& results) {
  const Names sets = results.main_sets();
  const std::string measure = with_direction(metric_title(results.lead()), results.lead());
  std::string where = sets.size() == 1 ? results.local_name(sets[0]) : counted(sets.size(), "set");
  if (results.is_mean(sets.front())) {
    where += ", averaged over " + counted(results.datasets.size(), "data set");
  }
  Ranking best;
  double score = 0;
  std::set<std::string> measures;
  for (const System& system : results.systems) {
    const Score* found = results.score(system, sets.front());
    if (found == nullptr) continue;
    measures.insert(found->measure);
    if (!found->is_best) continue;
    best.add(system.name);
    score = found->spread.mean;
  }
  // Systems that were scored in different ways have no one best.
  if (best.empty() || sets.size() > 1 || measures.size() > 1) {
    return fmt::format("Systems are compared in {} on {}.", measure, where);
  }
  return fmt::format("In {} on {}, the best mean is {:.2f}, from {}.", measure, where, score,
                     best.names());
}

void add_cautions(const Results& results, Names& sentences) {
  std::map<const FlagKind*, size_t> flagged;
  bool covers_seeds = true;
  for (const System& system : results.systems) {
    for (const Flag& flag : flags_of(results, system)) ++flagged[flag.kind];
    for (const std::string& set : results.main_sets()) {
      const metrics::TestedDifference* found = results.difference(system, set);
      if (found != nullptr && !found->covers_seeds) covers_seeds = false;
    }
  }
  if (!covers_seeds) {
    sentences.emplace_back(
        "Where each side has one run, a finding is about those two models, and may not survive "
        "another seed.");
  }
  Names reasons;
  for (const FlagKind* kind : flag_kinds) {
    if (!flagged.contains(kind)) continue;
    reasons.push_back(fmt::format("{} ({})", kind->meaning, counted(flagged[kind], "system")));
  }
  if (!reasons.empty()) {
    sentences.push_back(fmt::format("Reasons for care: {}.", fmt::join(reasons, "; ")));
  }
}

}  // namespace

Names findings_of(const Results& results) {
  if (describe_tests(results).empty()) return {};
  Names sentences{opening(results)};
  std::map<std::string, std::vector<const System*>> by_baseline;
  for (const System& system : results.systems) by_baseline[system.baseline].push_back(&system);
  for (const System& baseline : results.systems) {
    Contest(results, baseline.name, by_baseline[baseline.name]).tell(sentences);
  }
  add_cautions(results, sentences);
  return sentences;
}

}  // namespace attnlab::findings
