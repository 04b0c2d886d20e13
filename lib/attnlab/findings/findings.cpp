#include <attnlab/base/counted.h>
#include <attnlab/base/shortened.h>
#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/data_kinds.h>
#include <attnlab/findings/findings.h>
#include <attnlab/findings/flags.h>
#include <attnlab/findings/metric_names.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace attnlab::findings {
namespace {

using Names = std::vector<std::string>;

/// The table has the rest.
constexpr size_t most_named = 5;

/// Systems in the order of how much there is to say for them.
class Ranking {
 public:
  void add(const System& system, const std::string& after_name = {}, double weight = 0) {
    systems.push_back(&system);
    entries_.emplace(-weight, system.shown() + after_name);
  }

  bool empty() const { return entries_.empty(); }

  /// Such as "a and b are".
  std::string subject() const { return names() + (entries_.size() == 1 ? " is" : " are"); }

  std::string names() const {
    Names words;
    for (const auto& entry : entries_) words.push_back(entry.second);
    return shortened(words, most_named, "other");
  }

  std::vector<const System*> systems;

 private:
  std::multimap<double, std::string> entries_;
};

/// What the main sets show, in one metric, of the systems that share a baseline.
class Contest {
 public:
  Contest(const Results& results, const System& baseline, std::string metric)
      : results_(results),
        sets_(results.main_sets()),
        baseline_(baseline.shown()),
        metric_(std::move(metric)) {
    for (const System& system : results.systems) {
      if (system.baseline == baseline.name) judge(system);
    }
  }

  void tell(Names& sentences) const {
    const auto say = [&](const Ranking& group, const std::string& what) {
      if (!group.empty()) sentences.push_back(fmt::format("{} {}.", group.subject(), what));
    };
    say(better_, "better than " + baseline_ + conditions(better_));
    say(worse_, "worse than " + baseline_ + conditions(worse_));
    say(mixed_, fmt::format("better than {} on some sets and worse on others{}", baseline_,
                            conditions(mixed_)));
    if (!open_.empty()) say(open_, fmt::format("unresolved against {}{}", baseline_, reach()));
    tell_of_widest_gap(sentences);
    if (!exceptions_.empty()) {
      sentences.push_back(fmt::format("Unlike in the mean, and against {}, {}{}.", baseline_,
                                      exceptions_.names(), conditions(exceptions_)));
    }
    say(single_, fmt::format("given no verdict against {}, since one model a side cannot show what "
                             "another seed would do",
                             baseline_));
    say(failed_, fmt::format("given no verdict against {}, since seeds failed", baseline_));
    say(untested_, fmt::format("not tested against {}, for want of comparable runs", baseline_));
    tell_of_unlike(sentences);
  }

  /// In short, for the loss beside the leading metric.
  void tell_of_loss(Names& sentences) const {
    Names parts;
    Ranking decided;
    for (const auto& [group, what] : {std::pair(&better_, "lower for "),
                                      {&worse_, "higher for "},
                                      {&mixed_, "lower on some sets and higher on others for "},
                                      {&open_, "unresolved for "}}) {
      if (!group->empty()) parts.push_back(what + group->names());
      if (group != &open_) std::ranges::copy(group->systems, std::back_inserter(decided.systems));
    }
    if (!parts.empty()) {
      const std::string given = conditions(decided);
      sentences.push_back(fmt::format("Against {}{}{}, the loss is {}.", baseline_,
                                      given.empty() ? "" : ", and",
                                      given.substr(given.empty() ? 0 : 1), fmt::join(parts, "; ")));
    }
    tell_of_unlike(sentences);
  }

  void tell_of_trends(Names& sentences) const {
    Names parts;
    for (const auto& [group, what] : {std::pair(&gaining_, "better"), {&losing_, "worse"}}) {
      if (!group->empty()) parts.push_back(fmt::format("{} for {}", what, group->names()));
    }
    if (parts.empty()) return;
    sentences.push_back(fmt::format("As {}s get longer, the difference from {} gets {}.",
                                    units_of(results_).tested, baseline_, fmt::join(parts, "; ")));
  }

 private:
  /// With several sets, the verdicts could pass over the widest gap of all.
  void tell_of_widest_gap(Names& sentences) const {
    std::string sentence;
    double widest = 0;
    for (const System* system : rivals_) {
      for (const std::string& set : sets_) {
        const auto* found = results_.earned_difference(*system, set, metric_);
        if (found == nullptr || std::abs(found->delta) <= widest) continue;
        widest = std::abs(found->delta);
        sentence =
            found->is_significant()
                ? ""
                : fmt::format("The widest gap from {}, of {} on {} ({:+.{}f}), is unresolved.",
                              baseline_, system->shown(), set, found->delta, decimals_of(metric_));
      }
    }
    if (sets_.size() > 1 && !sentence.empty()) sentences.push_back(sentence);
  }

  void tell_of_unlike(Names& sentences) const {
    if (unlike_.empty()) return;
    const char* cause = metric_ == "accuracy" ? "the vocabulary"
                        : metric_ == "bits_per_byte"
                            ? "the label smoothing or the count of unknown tokens"
                            : "the vocabulary or the label smoothing";
    sentences.push_back(fmt::format("{} not compared with {} in {}, since {} differs.",
                                    unlike_.subject(), baseline_, metric_title(metric_), cause));
  }

  std::string conditions(const Ranking& group) const {
    const std::string found = conditions_of(results_, group.systems);
    return found.empty() ? "" : ", " + found;
  }

  const metrics::TestedDifference& difference(const System& system, const std::string& set) const {
    return *results_.difference(system, set, metric_);
  }

  Names sets_with(const System& system, const Names& sets, Verdict verdict) const {
    Names found = sets;
    std::erase_if(found, [&](const auto& set) {
      return verdict_of(results_, system, set, metric_) != verdict;
    });
    return found;
  }

  /// For a system that has no verdict on any set.
  Ranking& reason_for_none(const System& system) {
    const Names withheld = sets_with(system, sets_, Verdict::withheld);
    const std::string& set = withheld.empty() ? sets_.front() : withheld.front();
    const Score* own = results_.score(system, set, metric_);
    const Score* other = results_.score(*results_.baseline_of(system), set, metric_);
    if (own == nullptr || other == nullptr) return untested_;
    if (!withheld.empty())
      return own->has_survivors_only || other->has_survivors_only ? failed_ : single_;
    const bool share_text = own->first_run().text_hash(own->rows[0][0]->set) ==
                            other->first_run().text_hash(other->rows[0][0]->set);
    const bool is_unlike =
        metrics::is_forced(metric_) && share_text && own->measure != other->measure;
    return is_unlike ? unlike_ : untested_;
  }

  void judge_trends(const System& system) {
    for (const bool gains : {true, false}) {
      std::map<Names, Names> sets_by_sides;
      for (const std::string& set : results_.sets) {
        const Score* score = results_.score(system, set, metric_);
        if (score == nullptr) continue;
        Names showing;
        for (const auto& [side, trend] : score->trends) {
          if (trend.is_significant() && ((trend.delta < 0) == lower_is_better(metric_)) == gains)
            showing.push_back(side);
        }
        if (!showing.empty()) sets_by_sides[showing].push_back(set);
      }
      if (sets_by_sides.empty()) continue;
      Names where;
      for (const auto& [showing, sets] : sets_by_sides) {
        Names words;
        if (results_.sets.size() > 1) words.push_back("on " + listed(sets));
        if (showing.size() == 1) words.push_back(fmt::format("by the {}'s length", showing[0]));
        if (!words.empty()) where.push_back(fmt::format("{}", fmt::join(words, " ")));
      }
      (gains ? gaining_ : losing_)
          .add(system, where.empty() ? "" : fmt::format(" ({})", fmt::join(where, ", ")));
    }
  }

  void judge(const System& system) {
    rivals_.push_back(&system);
    judge_trends(system);
    const Names better = sets_with(system, sets_, Verdict::better);
    const Names worse = sets_with(system, sets_, Verdict::worse);
    const Names open = sets_with(system, sets_, Verdict::unresolved);
    if (!better.empty() && !worse.empty()) {
      mixed_.add(system);
    } else if (!better.empty()) {
      rank(better_, system, better);
    } else if (!worse.empty()) {
      rank(worse_, system, worse);
    } else if (!open.empty()) {
      open_.add(system, sets_.size() == 1 ? gap_of(system) : "");
      for (const auto& set : open) nulls_.push_back(&difference(system, set));
    } else {
      reason_for_none(system).add(system);
    }
    if (better.empty()) add_exception(system, Verdict::better, "better");
    if (worse.empty()) add_exception(system, Verdict::worse, "worse");
  }

  std::string gap_of(const System& system) const {
    return fmt::format(" ({:+.{}f})", difference(system, sets_.front()).delta,
                       decimals_of(metric_));
  }

  void rank(Ranking& group, const System& system, const Names& sets) const {
    double weight = 0;
    for (const auto& set : sets) weight += std::abs(difference(system, set).delta);
    const std::string where = sets.size() == 1 ? sets.front()
                              : sets.size() == sets_.size()
                                  ? "every set"
                                  : fmt::format("{} of {} sets", sets.size(), sets_.size());
    group.add(system, sets_.size() == 1 ? gap_of(system) : fmt::format(" (on {})", where), weight);
  }

  /// A verdict on single data sets that their mean does not share.
  void add_exception(const System& system, Verdict verdict, const char* word) {
    const Names sets = sets_with(system, results_.sets, verdict);
    if (sets.empty()) return;
    exceptions_.add(system,
                    fmt::format(" is {} on {}", word,
                                sets.size() == 1 ? sets.front() : counted(sets.size(), "set")),
                    static_cast<double>(sets.size()));
  }

  std::string reach() const {
    const auto [least, most] =
        std::ranges::minmax(nulls_, {}, &metrics::TestedDifference::detectable);
    const std::string unit = units_of(results_).tested;
    if (most->detectable == 0) return ", with the same score on every " + unit;
    const std::string low = describe_gap(least->detectable, decimals_of(metric_));
    const std::string high = describe_gap(most->detectable, decimals_of(metric_));
    const auto seeds = std::ranges::count(nulls_, true, &metrics::TestedDifference::needs_seeds);
    const std::string remedy =
        seeds == 0 ? fmt::format("more test {}s would help most", unit)
        : seeds == std::ssize(nulls_)
            ? "more seeds would help most"
            : fmt::format("some need more seeds, and others more test {}s", unit);
    if (least->detectable > 100) {
      return fmt::format(": the study could hardly have found any gap, and {}", remedy);
    }
    return fmt::format(": the smallest gap that the study would likely have found is {}, and {}",
                       low == high ? low : low + " to " + high, remedy);
  }

  const Results& results_;
  Names sets_;
  std::string baseline_;
  std::string metric_;
  Ranking better_;
  Ranking worse_;
  Ranking mixed_;
  Ranking open_;
  Ranking single_;
  Ranking failed_;
  Ranking unlike_;
  Ranking untested_;
  Ranking exceptions_;
  Ranking gaining_;  ///< With length.
  Ranking losing_;
  std::vector<const System*> rivals_;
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
    best.add(system);
    score = found->spread.mean;
  }
  // Systems that were scored in different ways have no one best.
  if (best.empty() || sets.size() > 1 || measures.size() > 1) {
    return fmt::format("Systems are compared in {} on {}.", measure, where);
  }
  return fmt::format("In {} on {}, the best mean is {}, from {}.", measure, where,
                     metrics::format_score(score, results.lead()), best.names());
}

/// The sets of which some run was trained on over a tenth, each with the largest such share.
Names much_seen_sets(const Results& results) {
  Names found;
  for (const Cohort& cohort : cohorts_of(results)) {
    int64_t seen = 0;
    for (const System* system : cohort.systems) {
      for (const Run* run : results.runs_for(*system, cohort.set)) {
        if (run->on(cohort.set) != nullptr) seen = std::max(seen, run->on(cohort.set)->seen);
      }
    }
    const int64_t lines = std::ssize(cohort.text->sources);
    if (lines > 0 && 10 * seen > lines) {
      found.push_back(fmt::format("{:.0f}% of {}",
                                  100 * static_cast<double>(seen) / static_cast<double>(lines),
                                  cohort.name));
    }
  }
  return found;
}

void add_cautions(const Results& results, Names& sentences) {
  std::map<const FlagKind*, size_t> flagged;
  for (const System& system : results.systems) {
    for (const Flag& flag : flags_of(results, system)) ++flagged[flag.kind];
  }
  Names reasons;
  for (const FlagKind* kind : flag_kinds) {
    if (!flagged.contains(kind)) continue;
    reasons.push_back(fmt::format("{} ({})", kind->meaning, counted(flagged[kind], "system")));
  }
  if (const Names seen = much_seen_sets(results); !seen.empty())
    reasons.push_back("training also has " + listed(seen));
  if (!reasons.empty()) {
    sentences.push_back(fmt::format("Reasons for care: {}.", fmt::join(reasons, "; ")));
  }
}

}  // namespace

Names findings_of(const Results& results) {
  const auto has_rival = [&](const System& system) {
    const System* baseline = results.baseline_of(system);
    return baseline != nullptr && !baseline->runs.empty() && !system.runs.empty();
  };
  if (results.texts.empty() || std::ranges::none_of(results.systems, has_rival)) return {};
  Names sentences{opening(results)};
  std::vector<Contest> contests;
  contests.reserve(results.systems.size());
  for (const System& baseline : results.systems)
    contests.emplace_back(results, baseline, results.lead()).tell(sentences);
  // Bits per byte are the loss in another unit.
  if (results.headline_metrics().size() > 1 && results.lead() != "bits_per_byte") {
    for (const System& baseline : results.systems)
      Contest(results, baseline, "loss").tell_of_loss(sentences);
  }
  for (const Contest& contest : contests) contest.tell_of_trends(sentences);
  add_cautions(results, sentences);
  return sentences;
}

}  // namespace attnlab::findings
