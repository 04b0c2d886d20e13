#include <attnlab/config/load.h>
#include <attnlab/config/parse.h>
#include <attnlab/corpus/manifest.h>
#include <attnlab/corpus/settings.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

namespace attnlab::corpus {
namespace {

using config::Section;

constexpr config::Range context_sizes = config::between(1, 1e6);

bool is_safe_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  return !name.empty() && name.size() <= 100 && std::ranges::all_of(name, allowed);
}

std::optional<double> read_amount(Section section, std::string_view key, std::string_view help) {
  const auto amount =
      section.optional_number(key, {.low = 0, .high = 1e12, .excludes_low = true}, help);
  section.require(!amount || *amount < 1 || *amount == std::floor(*amount), key,
                  fmt::format("{} is a whole number, or a share under 1", section.path_of(key)));
  return amount;
}

void require_like_training(Section section, const DataSettings& settings, const PartFiles& part) {
  const bool is_text = is_running_text(settings.train);
  section.require(is_running_text(part) == is_text || part.front().sides.front().path.empty(),
                  "text",
                  is_text ? "training is on running text, so this set must be too: {text: FILE}"
                          : "training is on pairs, so this set cannot be running text");
  section.require(!is_text || is_running_text(part), "text",
                  "running text needs a dev set: {text: FILE}, or {hold_out: 0.1}");
}

void read_train_and_dev(const Section& data, DataSettings& settings) {
  settings.train = read_part_files(data, "train", /*training=*/true);
  Section dev = data.sections("dev").front();
  if (dev.one_of({{"source", "target", "file", "tsv", "text"}, {"hold_out"}}) == 1U) {
    settings.hold_out = read_amount(dev, "hold_out",
                                    "Makes dev of this many training pairs, or of the last "
                                    "characters of running text; under 1, of this share.");
    settings.holds_out_loosely =
        is_running_text(settings.train) ||
        dev.choice("compare_sources", true, {{"loosely", true}, {"exactly", false}},
                   "`loosely` holds out together the sources that differ only in case, punctuation "
                   "and spaces.");
  } else {
    settings.dev = read_part_files(data, "dev", /*training=*/false);
    require_like_training(dev, settings, settings.dev);
  }
}

void add_test_set(DataSettings& settings, const std::string& name, PartFiles files) {
  settings.test_sets.push_back(name);
  settings.tests[name] = std::move(files);
}

/// `replaced_by` is the key, if any, that took the place of inherited files and their test sets.
void read_own_tests(const Section& data, DataSettings& settings, std::string_view replaced_by) {
  Section tests = data.section("test");
  for (const std::string& name : tests.keys()) {
    if (!replaced_by.empty() && data.is_older("test." + name, replaced_by)) continue;
    tests.require(is_safe_name(name) && name != "dev", name,
                  fmt::format("\"{}\" cannot name a test set: use up to 100 letters, digits, "
                              "\"-\" and \"_\", and not \"dev\"",
                              name));
    tests.require(!settings.tests.contains(name), name,
                  fmt::format("the corpus or task has a test set named \"{}\" already", name));
    add_test_set(settings, name, read_part_files(tests, name, /*training=*/false));
    Section own = tests.sections(name).front();
    require_like_training(own, settings, settings.tests[name]);
    if (is_running_text(settings.tests[name])) {
      if (const auto context = own.optional_integer(
              "context", context_sizes,
              "Of a test set: its windows' tokens, in place of `data.context`."))
        settings.test_contexts[name] = *context;
    }
    if (!own.flag("seen", false,
                  "Allows a test set even if most of its pairs are also in training or dev."))
      settings.unseen_tests.insert(name);
  }
}

void read_named_data(Section data, DataSettings& settings) {
  const std::vector<std::string> names = corpus_names();
  std::map<std::string, std::string> aliases;
  for (const std::string& name : names) aliases.emplace(name.substr(0, name.find('/')), name);
  const NamedCorpus corpus(data.name("corpus", names.front(), names,
                                     "A corpus that is downloaded if need be.", aliases));
  data.require(data.has("corpus"), "corpus",
               fmt::format("\"{}\" is missing; for your own files, put source and target under "
                           "\"{}\" and \"{}\"",
                           data.path_of("corpus"), data.path_of("train"), data.path_of("dev")));
  const Manifest& manifest = corpus.manifest();
  const std::vector<std::string>& languages = manifest.languages;
  std::string source;
  std::string target;
  if (manifest.translates) {
    source = data.name("source", languages.at(0), languages, "The language to translate from.");
    target = data.name("target", languages.at(1), languages, "The language to translate into.");
  } else if (!languages.empty()) {
    source = data.name("language", languages.at(0), languages, "The language of the words.");
  }
  const DataSettings& whole = corpus.parts(source, target);
  const std::optional<std::filesystem::path> folder =
      manifest.is_brought() ? data.path("folder", "Holds the corpus's archives, as distributed.")
                            : std::nullopt;
  const auto placed = [&](PartFiles part) {
    for (PairFiles& files : part) {
      files.folder = folder.value_or("");
      // Its files are known, and a config has no key with which to settle a doubt about them.
      for (text::RecordFile& side : files.sides) {
        side.header = false;
        side.format_is_guess = false;
      }
    }
    return part;
  };
  settings.train = placed(whole.train);
  settings.dev = placed(whole.dev);
  settings.hold_out = whole.hold_out;
  Section chosen = data.section("test_sets");
  for (const std::string& test : whole.test_sets) {
    const bool usual = std::ranges::count(manifest.optional_tests, test) == 0;
    if (!chosen.flag(test, usual, "Whether to evaluate on this test set.")) continue;
    const PartFiles& files = whole.tests.at(test);
    for (size_t side = 0; side < files.front().sides.size(); ++side) {
      chosen.require(
          manifest.is_brought() || !manifest.matching(files.front().sides[side].path).empty(), test,
          fmt::format("{} has no {} in {}", manifest.name, test, side == 0 ? source : target));
    }
    add_test_set(settings, test, placed(files));
  }
  data.take_defaults_from(corpus.defaults());
}

/// Each test set, or dev if there is none, becomes one set for each context.
void score_at_contexts(const std::vector<int64_t>& contexts, DataSettings& settings) {
  std::vector<std::string> names = std::exchange(settings.test_sets, {});
  std::map<std::string, PartFiles> files = std::exchange(settings.tests, {});
  const std::set<std::string> unseen = std::exchange(settings.unseen_tests, {});
  if (names.empty()) files[names.emplace_back("dev")] = settings.dev;
  for (const std::string& name : names) {
    for (const int64_t context : contexts) {
      const std::string own = fmt::format("{}-{}", name, context);
      add_test_set(settings, own, files.at(name));
      settings.test_contexts[own] = context;
      if (unseen.contains(name)) settings.unseen_tests.insert(own);
    }
  }
}

void read_text_keys(Section data, DataSettings& settings) {
  settings.context =
      data.integer("context", 256, context_sizes, "The tokens in a window of running text.");
  data.affects("context", config::Affects::weights);
  const std::vector<int64_t> contexts = data.integers(
      "test_contexts", {}, context_sizes,
      "Scores each test set, or else dev, in windows of each of these sizes, as `SET-SIZE`.");
  data.require(std::set(contexts.begin(), contexts.end()).size() == contexts.size(),
               "test_contexts", "data.test_contexts has a size twice");
  data.require(contexts.empty() || settings.test_contexts.empty(), "test_contexts",
               "data.test_contexts and a test set's own context exclude each other");
  if (!contexts.empty()) score_at_contexts(contexts, settings);
  static const config::Node defaults = config::parse_yaml(
      "{train: {label_smoothing: 0}, evaluate: {metrics: [bits_per_byte]}}", "", {});
  data.take_defaults_from(defaults);
}

}  // namespace

bool DataSettings::has_links(const std::string& set) const {
  const PartFiles& part = set == "dev" ? dev : tests.at(set);
  return !part.empty() && part.front().links.has_value();
}

DataSettings read_data_settings(Section data) {
  DataSettings settings;
  settings.location = data.location("train");
  data.affects("", config::Affects::inputs);
  data.affects("max_length", config::Affects::weights);
  const bool had_files = data.has("train") || data.has("dev");
  const auto origin = data.one_of({
      {"train", "dev"},
      {"corpus", "source", "target", "language", "test_sets", "folder"},
      {"task", "train_size", "dev_size", "test_size", "min_words", "max_words", "test_min_words",
       "test_max_words", "symbols", "seed", "pairs", "test_pairs"},
  });
  // A preset may limit the length, and leave the text to the config that extends it.
  if (!origin && !data.has("max_length") && !data.has("test")) return settings;
  if (origin == 0U || (!origin && data.has("test"))) {
    read_train_and_dev(data, settings);
    read_own_tests(data, settings, "");
  } else if (origin == 1U) {
    read_named_data(data, settings);
    read_own_tests(data, settings, had_files ? "corpus" : "");
  } else if (origin == 2U) {
    settings.task = tasks::read_task_data(data);
    add_test_set(settings, "test", {});
    read_own_tests(data, settings, had_files ? "task" : "");
  }
  settings.subset = read_amount(data, "subset",
                                "Trains on only this many of the pairs, or of the first characters "
                                "of running text; under 1, on this share.");
  if (is_running_text(settings.train)) {
    read_text_keys(data, settings);
    return settings;
  }
  settings.max_length =
      data.integer("max_length", settings.max_length, config::at_least(1),
                   "A training pair with more pieces than this on either side is dropped.");
  return settings;
}

}  // namespace attnlab::corpus
