#include <attnlab/metrics/significance.h>

#include <attnlab/base/error.h>
#include <attnlab/metrics/student.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <stdexcept>

namespace attnlab::metrics {
namespace {

/// Scores closer than this differ only by the order in which they were added up.
constexpr double rounding_noise = 1e-9;

double square(double value) { return value * value; }

/// What the test needs to know about one system.
struct Evidence {
  double runs = 0;
  /// Over seeds, of the mean over data sets: one seed's runs share their first weights, so they
  /// are not taken as independent.
  Spread scores;
  /// For each size of test set, how the mean moves without each sentence. Sets of one size may be
  /// translations of each other, so they lose a line together; that does no harm if they are not.
  std::map<size_t, std::vector<double>> left_out;
};

/// `weights` are the data sets' shares in the score; equal if there are none.
Evidence gather_evidence(const Metric& metric, std::span<const Runs> suite,
                         std::span<const double> weights = {}) {
  if (suite.empty() || suite.front().empty()) {
    throw std::invalid_argument("a system with no runs cannot be compared");
  }
  std::vector<double> scores(suite.front().size());
  Evidence evidence{.runs = static_cast<double>(scores.size()), .scores = {}, .left_out = {}};
  for (size_t part = 0; part < suite.size(); ++part) {
    const Runs& runs = suite[part];
    const double weight = weights.empty() ? 1 / static_cast<double>(suite.size()) : weights[part];
    if (runs.size() != scores.size()) throw std::invalid_argument("data sets differ in seeds");
    const size_t sentences = runs.front().sentences();
    if (sentences < 2) throw InputError("comparing systems needs at least two test sentences");
    const std::vector<size_t> scored = runs.front().scored();
    // A part may be all but blank, and a variance needs two values.
    const size_t draws = std::max<size_t>(scored.size(), 2);
    std::vector<double>& left_out = evidence.left_out[draws];
    left_out.resize(draws);
    for (size_t seed = 0; seed < runs.size(); ++seed) {
      const Statistics& run = runs[seed];
      if (run.sentences() != sentences) {
        throw std::invalid_argument("runs cover different sentences");
      }
      const std::vector<double> totals = run.totals();
      scores[seed] += weight * metric.score(totals);
      std::vector<double> rest(totals.size());
      for (size_t draw = 0; draw < scored.size(); ++draw) {
        std::ranges::transform(totals, run.row(scored[draw]), rest.begin(), std::minus{});
        left_out[draw] += weight * metric.score(rest) / evidence.runs;
      }
    }
  }
  evidence.scores = spread_of(scores);
  return evidence;
}

/// A sum of independent variance estimates, with Satterthwaite's (1946) degrees of freedom.
class VarianceSum {
 public:
  void add(double variance, double freedom) {
    total_ += variance;
    instability_ += square(variance) / freedom;
  }
  double standard_error() const { return std::sqrt(total_); }
  double freedom() const { return square(total_) / instability_; }

 private:
  double total_ = 0;
  double instability_ = 0;
};

/// The variance of the difference between two systems, by its source.
class GapVariance {
 public:
  GapVariance(const Evidence& system, const Evidence& baseline) {
    if (!std::ranges::equal(system.left_out | std::views::keys,
                            baseline.left_out | std::views::keys)) {
      throw std::invalid_argument("systems cover different sentences");
    }
    for (const auto& [size, left_out] : system.left_out) {
      add_sentences(left_out, baseline.left_out.at(size));
    }
    add_seeds(system, baseline);
    add_seeds(baseline, system);
  }

  /// As it is, or as it would be with so many times the seeds and the sentences.
  VarianceSum total(double seeds = 1, double sentences = 1) const {
    VarianceSum sum;
    for (const Term& term : sentences_)
      sum.add(term.variance / sentences, term.count * sentences - 1);
    for (const Term& term : seeds_) sum.add(term.variance / seeds, term.count * seeds - 1);
    return sum;
  }

  double sentence_count() const {
    double count = 0;
    for (const Term& term : sentences_) count += term.count;
    return count;
  }

 private:
  struct Term {
    double variance;
    double count;
  };

  /// The jackknife. Both systems leave out the same sentence.
  void add_sentences(const std::vector<double>& first, const std::vector<double>& second) {
    std::vector<double> gaps(first.size());
    std::ranges::transform(first, second, gaps.begin(), std::minus{});
    const auto count = static_cast<double>(gaps.size());
    const double deviation = spread_of(gaps).deviation.value_or(0);
    sentences_.push_back({square((count - 1) * deviation) / count, count});
  }

  /// Welch's. A system with a single run borrows the other's deviation.
  void add_seeds(const Evidence& system, const Evidence& other) {
    if (!system.scores.deviation) return;
    const double weight = 1 / system.runs + (other.scores.deviation ? 0 : 1);
    seeds_.push_back({square(*system.scores.deviation) * weight, system.runs});
  }

  std::vector<Term> sentences_;
  std::vector<Term> seeds_;
};

TestedDifference test_difference(const Evidence& system, const Evidence& baseline,
                                 const GapVariance& sources) {
  const VarianceSum variance = sources.total();
  TestedDifference result;
  result.covers_seeds = system.runs > 1 || baseline.runs > 1;
  result.borrows_deviation = (system.runs > 1) != (baseline.runs > 1);
  const double delta = system.scores.mean - baseline.scores.mean;
  result.delta = std::abs(delta) < rounding_noise ? 0 : delta;
  double margin = 0;
  if (const double error = variance.standard_error(); error >= rounding_noise) {
    result.p = student_two_sided_p(result.delta / error, variance.freedom());
    margin = error * student_critical_value(significance_level, variance.freedom());
  } else if (result.delta != 0) {
    // Every sentence shows the same gap, so t is undefined; this is the sign test's p-value.
    result.p = std::exp2(1 - sources.sentence_count());
  }
  result.low = result.delta - margin;
  result.high = result.delta + margin;
  return result;
}

/// The gap that a test at `level` finds with a power of 80%, after Card et al. (2020).
double detectable_gap(const VarianceSum& variance, double level) {
  constexpr double power = 0.8;
  if (variance.standard_error() < rounding_noise) return 0;
  return variance.standard_error() * (student_critical_value(level, variance.freedom()) +
                                      student_critical_value(2 * (1 - power), variance.freedom()));
}

/// Holm (1979): the k-th smallest of n p-values is multiplied by n - k + 1, and order is kept.
void adjust_by_holm(std::vector<TestedDifference>& differences) {
  std::vector<TestedDifference*> ranked;
  ranked.reserve(differences.size());
  for (TestedDifference& difference : differences) ranked.push_back(&difference);
  std::ranges::sort(ranked, {}, &TestedDifference::p);
  auto remaining = static_cast<double>(ranked.size());
  double largest = 0;
  for (TestedDifference* difference : ranked) {
    largest = std::max(largest, remaining-- * difference->p);
    difference->p_adjusted = std::min(1.0, largest);
  }
}

/// `evidence_of` gathers a system's, by its index.
template <typename EvidenceOf>
std::vector<TestedDifference> compare(size_t systems, const EvidenceOf& evidence_of,
                                      std::span<const Comparison> comparisons) {
  std::map<size_t, Evidence> evidence;
  std::vector<GapVariance> variances;
  std::vector<TestedDifference> differences;
  for (const Comparison& pair : comparisons) {
    for (const size_t index : {pair.system, pair.baseline}) {
      if (index >= systems) throw std::out_of_range("a comparison names no system");
      if (!evidence.contains(index)) evidence[index] = evidence_of(index);
    }
    const Evidence& system = evidence[pair.system];
    const Evidence& baseline = evidence[pair.baseline];
    differences.push_back(
        test_difference(system, baseline, variances.emplace_back(system, baseline)));
  }
  adjust_by_holm(differences);

  // Under Holm's method a comparison shares the level with the others that are not significant.
  const auto open = std::ranges::count(differences, false, &TestedDifference::is_significant);
  for (size_t index = 0; index < differences.size(); ++index) {
    TestedDifference& found = differences[index];
    const GapVariance& variance = variances[index];
    const double level = significance_level / static_cast<double>(open + found.is_significant());
    found.detectable = detectable_gap(variance.total(), level);
    found.needs_seeds = !found.covers_seeds || detectable_gap(variance.total(2, 1), level) <
                                                   detectable_gap(variance.total(1, 2), level);
  }
  return differences;
}

/// Two shares lie at most 100 apart, whatever few seeds make of Student's t.
std::vector<TestedDifference> within_range(const Metric& metric,
                                           std::vector<TestedDifference> differences) {
  if (!metric.is_share()) return differences;
  for (TestedDifference& found : differences) {
    found.low = std::max(found.low, -100.0);
    found.high = std::min(found.high, 100.0);
  }
  return differences;
}

}  // namespace

Spread spread_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  Spread spread;
  spread.mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2) return spread;
  double squares = 0;
  for (const double value : values) squares += square(value - spread.mean);
  spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

std::vector<double> run_scores(const Metric& metric, const Runs& runs) {
  std::vector<double> scores;
  scores.reserve(runs.size());
  for (const Statistics& run : runs) scores.push_back(metric.score(run.totals()));
  return scores;
}

std::vector<TestedDifference> compare_systems(const Metric& metric, std::span<const Runs> systems,
                                              std::span<const Comparison> comparisons) {
  const auto alone = [&](size_t index) {
    return gather_evidence(metric, systems.subspan(index, 1));
  };
  return within_range(metric, compare(systems.size(), alone, comparisons));
}

std::vector<TestedDifference> compare_suites(const Metric& metric, std::span<const Suite> systems,
                                             std::span<const Comparison> comparisons) {
  const auto whole = [&](size_t index) { return gather_evidence(metric, systems[index]); };
  return within_range(metric, compare(systems.size(), whole, comparisons));
}

std::vector<TestedDifference> compare_slopes(const Metric& metric, std::span<const Course> systems,
                                             std::span<const Comparison> comparisons) {
  // A least-squares slope is a weighted sum of the groups' scores.
  const auto slope = [&](size_t index) {
    std::vector<double> weights = systems[index].places;
    const Spread places = spread_of(weights);
    const double squares =
        square(places.deviation.value_or(0)) * static_cast<double>(weights.size() - 1);
    if (squares == 0) throw std::invalid_argument("a slope needs groups at two places");
    for (double& weight : weights) weight = (weight - places.mean) / squares;
    return gather_evidence(metric, systems[index].groups, weights);
  };
  return compare(systems.size(), slope, comparisons);
}

std::string describe_test(std::span<const TestedDifference> differences) {
  std::string text =
      std::ranges::any_of(differences, &TestedDifference::covers_seeds)
          ? "Two-sided t-test on Welch's variance over seeds plus the paired jackknife variance "
            "over sentences."
          : "Two-sided t-test on the paired jackknife variance over sentences.";
  if (differences.size() > 1) {
    text += " Holm's correction covers the " + std::to_string(differences.size()) +
            " comparisons of each metric; intervals are not adjusted.";
  }
  if (!std::ranges::all_of(differences, &TestedDifference::covers_seeds)) {
    text +=
        " With one run on each side, the test compares those two models only: it cannot show that "
        "a difference would survive another training seed.";
  }
  if (std::ranges::any_of(differences, &TestedDifference::borrows_deviation)) {
    text +=
        " A system with one run is assumed to vary over seeds as much as the other system does.";
  }
  return text;
}

}  // namespace attnlab::metrics
