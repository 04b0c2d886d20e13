#include <attnlab/config/values.h>
#include <attnlab/corpus/manifest.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/setup/model_fit.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/run_config.h>
#include <attnlab/setup/settings.h>
#include <attnlab/setup/upgrade.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

namespace attnlab {
namespace {

using config::Affects;

/// The keys in which one set may differ from the others.
void read_text_keys(config::Section keys, metrics::ScoringOptions& options, bool only_given) {
  const auto reads = [&](const char* key) { return !only_given || keys.has(key); };
  if (reads("tokenize")) {
    options.tokenizer = metrics::parse_tokenizer(
        keys.name("tokenize", "13a", metrics::tokenizer_names(),
                  "How BLEU splits words; none for text that is already tokenised."));
  }
  if (reads("nfc"))
    options.nfc = keys.flag("nfc", false, "Normalise references to NFC, as outputs are.");
  if (reads("subwords")) {
    options.subwords = text::parse_subwords(
        keys.name("subwords", "none", text::subword_names(),
                  "For text that came cut into pieces: joins them before scoring."));
  }
}

void read_set_settings(config::Section evaluate, Settings& settings) {
  settings.checks_sets =
      evaluate.flag("check_sets", true,
                    "Scores each test set as suits its text, and refuses a set that the model "
                    "cannot read or has trained on. With `false`, all sets are scored alike, and "
                    "lines are cut at the model's limit.");
  evaluate.affects("check_sets", Affects::scores);
  evaluate.affects("sets", Affects::scores);
  if (!evaluate.has("sets")) {
    evaluate.node("sets", "By a test set's name, its own `tokenize`, `nfc` or `subwords`.");
    return;
  }
  const config::Section sets = evaluate.section("sets");
  for (const std::string& name : settings.data.test_sets) {
    if (sets.has(name))
      read_text_keys(sets.section(name), settings.of_sets[name] = settings.evaluate, true);
  }
}

/// The metrics gain those that other settings call for.
metrics::ScoringOptions read_evaluate_settings(config::Section evaluate,
                                               const corpus::DataSettings& data,
                                               const TrainSettings& train) {
  const std::string& validate_by = train.validate_by;
  metrics::ScoringOptions options;
  std::vector<std::string> names = metrics::metric_names();
  std::ranges::copy(metrics::forced_metric_names(), std::back_inserter(names));
  const std::vector<std::string> listed = evaluate.names(
      "metrics", options.metrics, names,
      "The first leads tables, figures and tuning. Gold links add `aer`; every set gets `loss`.");
  evaluate.require(!listed.empty(), "metrics", "evaluate.metrics needs at least one metric");
  options.metrics.clear();
  const auto add = [&](const std::string& name) {
    if (!options.wants(name)) options.metrics.push_back(name);
  };
  std::ranges::for_each(listed, add);
  if (validate_by != "loss") add(validate_by);
  const bool links =
      data.has_links("dev") ||
      std::ranges::any_of(data.test_sets, [&](const auto& set) { return data.has_links(set); });
  if (links) add("aer");
  evaluate.require(validate_by == "aer" ? data.has_links("dev") : links || !options.wants("aer"),
                   "metrics", "aer needs a set with gold \"links\"; to validate by it, dev");
  if (links) {
    options.posterior_links =
        evaluate.choice("align_by", true, {{"weights", false}, {"posterior", true}},
                        "Word links come from the attention's own weights, or from its posterior, "
                        "which also sees the target word.");
  }
  if (data.context > 0) {
    evaluate.affects("", Affects::scores);
    return options;
  }
  read_text_keys(evaluate, options, /*only_given=*/false);
  options.lowercase = evaluate.flag("lowercase", false, "Score without regard to letter case.");
  options.literal = evaluate.flag(
      "literal", false,
      "As sacreBLEU and jiwer: a blank reference has no words, and spaces differ by kind.");
  evaluate.follows_data({"metrics", "tokenize", "nfc", "subwords"});

  const auto unless = [](bool validates) {
    return validates ? Affects::validation : Affects::scores;
  };
  evaluate.affects("", unless(train.validates_by_search()));
  evaluate.affects("metrics", Affects::scores);
  evaluate.affects("tokenize", unless(validate_by == "bleu"));
  evaluate.affects("align_by", unless(validate_by == "aer"));
  return options;
}

void read_validate_decode(config::Section root, const corpus::DataSettings& data,
                          SearchSettings& search) {
  config::Section train = root.section("train");
  const corpus::Manifest* named = data.train.empty() ? nullptr : data.train.front().corpus;
  if (train.has("validate_decode") ||
      (named != nullptr && named->defaults.find("train.validate_decode") != nullptr)) {
    search = read_search_settings(train.section("validate_decode"));
    train.affects("validate_decode", Affects::validation);
  } else {
    train.node("validate_decode", "A `decode` section for validation, in place of the run's.");
    root.affects("decode", Affects::validation);
  }
}

/// It is the last key, so a saved config that lacks it is known to be cut short.
void read_format(config::Section root) {
  const int64_t format =
      root.integer("format", run_format, config::at_least(1),
                   "The version of configs and run folders that the file needs, at least.");
  root.require(
      format <= run_format, "format",
      fmt::format("format {} needs a newer attnlab; this one reads up to {}", format, run_format));
  root.resolve("format", config::to_node(run_format));
  root.affects("format", Affects::nothing);
}

/// Under other settings than the file's, there may well be nothing to put beside it.
void require_published_is_scored(const Settings& settings, const Location& where) {
  const Published& published = *settings.published;
  if (!published.changes.empty()) return;
  if (published.set != "dev" && std::ranges::count(settings.data.test_sets, published.set) == 0)
    throw InputError(where, fmt::format("published.set: there is no set {:?}", published.set));
  if (published.metric != "loss" && !settings.evaluate.wants(published.metric)) {
    throw InputError(where, fmt::format("published.metric: {:?} is not among evaluate.metrics",
                                        published.metric));
  }
}

}  // namespace

Settings read_settings(config::Section root) {
  Settings settings;
  settings.data = corpus::read_data_settings(root.section("data"));
  settings.vocab = corpus::read_vocabulary_settings(root.section("vocab"));
  if (settings.data.context > 0 && settings.vocab.type == corpus::VocabularyType::word) {
    // An unknown word would cost too few bits.
    root.take_defaults_from(config::set_layer({"evaluate.metrics=[loss]"}));
  }
  settings.model = read_model_settings(root.section("model"));
  root.section("vocab").require(
      !settings.model.is_one_sequence || settings.vocab.joint, "joint",
      "a decoder alone reads both sides, so it needs one vocabulary; make it joint");
  root.section("model").require(
      !ties_source(settings.model.tying) || settings.vocab.joint, "tie_embeddings",
      "model.tie_embeddings: input or all needs one vocabulary for both sides; make it joint, or "
      "tie only the output");
  settings.train = read_train_settings(root.section("train"), settings.model);
  settings.train.model_reads_progress = settings.model.reads_progress;
  if (settings.train.init_from) root.affects("vocab", Affects::nothing);
  corpus::read_missing_pieces(root.section("vocab"), settings.train.init_from.has_value(),
                              settings.vocab);
  settings.decode = read_decode_settings(root.section("decode"), settings.data.context);
  root.affects("decode", Affects::decoding);
  settings.validate_decode = settings.decode;
  if (settings.train.validates_by_search()) {
    read_validate_decode(root, settings.data, settings.validate_decode);
  }
  root.section("model").require(!settings.model.copies || settings.vocab.joint, "copy",
                                "model.copy needs one vocabulary for both sides; make it joint");
  root.section("train").require(!settings.model.copies || settings.train.consistency == 0,
                                "consistency", "train.consistency cannot be used with model.copy");
  root.section("decode").require(settings.model.attends || settings.decode.coverage_penalty == 0,
                                 "coverage_penalty",
                                 "decode.coverage_penalty needs a model with cross-attention");
  settings.evaluate =
      read_evaluate_settings(root.section("evaluate"), settings.data, settings.train);
  read_set_settings(root.section("evaluate"), settings);
  fit_model_to_data(root, settings);
  settings.published = read_published(root.section("published"));
  read_format(root);
  return settings;
}

int64_t longest_sentence(const Settings& settings) {
  const int64_t longest = std::max<int64_t>(16'384, settings.data.max_length) + 1;
  const int64_t of_model = settings.model.longest_input;
  return of_model > 0 ? std::min(longest, of_model) : longest;
}

int64_t longest_in_training(const Settings& settings) {
  if (settings.data.context > 0) return settings.data.context;
  return std::min(settings.data.max_length, longest_sentence(settings) - 1);
}

RunConfig load_run_config(config::Layers layers) {
  std::ranges::for_each(layers, upgrade_config);
  const auto settings = std::make_shared<Settings>();
  try {
    config::Resolved resolved =
        config::load(layers, [&](const config::Section& root) { *settings = read_settings(root); });
    if (settings->published) {
      settings->published->changes = changes_since_published(layers, resolved, read_settings);
      require_published_is_scored(*settings, resolved.tree.find("published.set")->where);
      resolved.tree.erase("published");
    }
    return {settings, std::move(resolved)};
  } catch (const InputError& fault) {
    throw with_plugin_advice(fault);
  }
}

std::vector<std::string> metrics_of(const RunConfig& config) {
  return config.settings->evaluate.metrics;
}

const std::optional<Published>& published_of(const RunConfig& config) {
  return config.settings->published;
}

std::string inputs_key(const RunConfig& config) {
  config::Node inputs = config.resolved.tree;
  std::erase_if(inputs.children,
                [](const config::Node& part) { return part.key != "data" && part.key != "vocab"; });
  return config::to_flow(inputs) + config.settings->model.source_prefix;
}

RunConfig load_run_config(const std::filesystem::path& file,
                          const std::vector<std::string>& assignments) {
  return load_run_config(config::config_layers(file, assignments));
}

}  // namespace attnlab
