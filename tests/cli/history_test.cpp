// Random sequences of edits, kills, deletions and reruns, on a study of three systems. Two of them
// differ only in decoding.
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/random.h>
#include <cli/tiny_study.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <regex>
#include <set>
#include <sstream>

namespace attnlab::testing::history {
namespace {

namespace fs = std::filesystem;

const std::array<std::string, 3> names{"a", "twin", "other"};

/// All that the user can edit.
struct Edits {
  int steps = 20;
  int beam = 1;
  int checkpoint_every = 4;
  int log_every = 5;
  int patience = 50;
  bool lowercase = false;
  bool more_dropout = false;
  bool second_test = false;
  int source = 0;
  int reference = 0;

  void write(const TinyStudy& study) const {
    std::string train;
    Random random(1);
    for (int line = 0; line < 60; ++line) {
      const std::string words = fmt::format("w{} w{}", random.below(5), random.below(5));
      train += fmt::format("{0} w1\t{0} w1\n", words);
    }
    study.folder.write("train", train);
    study.folder.write("dev", "w1 w2 w1\tw1 w2 w1\nw3 w0 w1\tw3 w0 w1\n");
    study.folder.write(
        "news", fmt::format("w{} w2 w1\tW{} w2 w1\nw4 w4 w1\tw4 w4 w1\n", source, reference));
    study.folder.write("study.yaml", fmt::format(R"(
base:
  data: {{train: {{tsv: train}}, dev: {{tsv: dev}}, test: {{news: {{tsv: news}}{}}}}}
  vocab: {{type: word}}
  model: {{layers: 1, d_model: 16, d_ff: 16, dropout: {}, attention: {{heads: 2}}}}
  train: {{steps: {}, checkpoint_every: {}, log_every: {}, patience: {}, validate_every: 2,
          batch_tokens: 32, optimizer: {{lr: 1e-2}}, schedule: {{type: constant}}}}
  decode: {{beam: {}, max_length_extra: 2}}
  evaluate: {{lowercase: {}}}
systems:
  a: {{}}
  twin: {{set: {{decode.max_length_ratio: 0}}}}
  other: {{set: {{model.d_ff: 8}}}}
)",
                                                 second_test ? ", again: {tsv: dev}" : "",
                                                 more_dropout ? 0.3 : 0.1, steps, checkpoint_every,
                                                 log_every, patience, beam, lowercase));
  }
};

class History {
 public:
  explicit History(uint64_t seed) : random_(seed) {}

  void take_a_step() {
    const uint64_t kind = random_.below(10);
    if (kind < 4) {
      edit();
    } else if (kind < 6) {
      damage();
    } else {
      run({}, /*is_killed=*/kind < 8);
    }
  }

  /// A refusal must name its reason and a way out, and that way must lead to the same end.
  void check_the_end() {
    Outcome outcome = run();
    if (outcome.code != 0) {
      outcome = run({"--redo=a", "--redo=twin", "--redo=other"});
    }
    INFO(diary_ << outcome.err);
    REQUIRE(outcome.code == 0);
    const TinyStudy fresh("");
    edits_.write(fresh);
    fresh.finish();
    for (size_t system = 0; system < names.size(); ++system) {
      const std::string dir = names[system] + "/seed-1";
      CHECK((study_.weights(dir) == fresh.weights(dir)));
      CHECK(study_.systems()[system].at("scores") == fresh.systems()[system].at("scores"));
      for (const char* file : {"/test/news.hyp", "/test/dev.hyp"}) {
        CHECK(study_.folder.read("out/" + dir + file) == fresh.folder.read("out/" + dir + file));
      }
    }
    CHECK_THAT(run().err, Catch::Matchers::ContainsSubstring("nothing is left to train"));
  }

 private:
  int pick(int count) { return static_cast<int>(random_.below(count)); }

  fs::path folder_of(const std::string& system) const {
    return study_.folder / "out" / system / "seed-1";
  }

  void edit() {
    const std::array<std::function<void()>, 10> edits{
        [&] { edits_.steps += 10; },
        [&] { edits_.beam = 1 + pick(3); },
        [&] { edits_.checkpoint_every = 3 + pick(5); },
        [&] { edits_.log_every = 1 + pick(9); },
        [&] { edits_.patience += 5; },
        [&] { edits_.lowercase = !edits_.lowercase; },
        [&] { edits_.second_test = !edits_.second_test; },
        [&] { edits_.source = pick(5); },
        [&] { edits_.reference = pick(5); },
        [&] {
          edits_.more_dropout = !edits_.more_dropout;
          may_refuse_ = true;
        }};
    const int choice = pick(edits.size());
    edits[choice]();
    diary_ += fmt::format("edit {}\n", choice);
  }

  void damage() {
    const std::array files{"model.safetensors", "result.json", "config.yaml",
                           "record.json",       "vocab.model", "test/news.hyp",
                           "checkpoints",       "evaluations", ""};
    const std::string file = files[pick(files.size())];
    const fs::path path = folder_of(names[pick(names.size())]) / file;
    if (!fs::exists(path)) return;
    const bool is_cut = fs::is_regular_file(path) && pick(2) == 0;
    if (is_cut) {
      fs::resize_file(path, fs::file_size(path) / 2);
    } else {
      fs::remove_all(path);
    }
    diary_ += fmt::format("{} {}\n", is_cut ? "cut" : "delete", path.string());
    // Any one other file can be made again.
    may_refuse_ = may_refuse_ || file == "checkpoints" || file == "record.json";
    const std::set<std::string> left = models_on_disk();
    std::erase_if(finished_, [&](const std::string& hash) { return !left.contains(hash); });
  }

  std::set<std::string> models_on_disk() const {
    std::set<std::string> hashes;
    for (const auto& entry : fs::recursive_directory_iterator(study_.folder.path())) {
      if (!entry.path().filename().string().starts_with("model.safetensors")) continue;
      hashes.insert(sha256_file(entry.path()));
    }
    return hashes;
  }

  /// The updates that a folder has saved, in a checkpoint or as a finished model.
  int saved_updates(const std::string& system) const {
    int saved = 0;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder_of(system) / "checkpoints", absent)) {
      const std::string name = entry.path().filename();
      if (name.starts_with("update-")) saved = std::max(saved, std::stoi(name.substr(7)));
    }
    const fs::path result = folder_of(system) / "result.json";
    if (!fs::exists(result)) return saved;
    const auto json = nlohmann::json::parse(read_file(result), nullptr, false);
    return json.is_object() ? std::max(saved, json.at("updates").get<int>()) : saved;
  }

  /// Every second update logs a validation. That of the last saved one may still have been owed.
  void check_no_update_is_repeated(const std::string& messages,
                                   const std::map<std::string, int>& saved) const {
    const std::regex starts(R"(run \d+ of \d+: (\w+)/.*)");
    const std::regex validates(R"(update (\d+), epoch.*)");
    std::string system;
    std::set<std::pair<bool, int>> made;
    std::istringstream lines(messages);
    for (std::string line; std::getline(lines, line);) {
      std::smatch match;
      if (std::regex_match(line, match, starts)) system = match[1];
      if (!std::regex_match(line, match, validates)) continue;
      const int update = std::stoi(match[1]);
      CHECK(update >= saved.at(system));
      // A twin that is stale or has lost its weights has nothing to give.
      CHECK((made.emplace(system == "other", update).second || may_refuse_));
    }
  }

  Outcome run(const std::vector<std::string>& flags = {}, bool is_killed = false) {
    edits_.write(study_);
    std::map<std::string, int> saved;
    for (const std::string& system : names)
      saved[system] = flags.empty() ? saved_updates(system) : 0;
    const auto kill = [&] {
      Running process = study_.start(flags);
      const int lines = 1 + pick(30);
      wait_until([&] {
        const std::string messages = process.messages();
        return count_in(messages, "\n") >= lines || count_in(messages, "with results.") > 0 ||
               count_in(messages, "error") > 0;
      });
      process.signal(pick(3) == 0 ? SIGTERM : SIGKILL);
      return process.wait();
    };
    Outcome outcome = is_killed ? kill() : study_.run(flags);
    diary_ += fmt::format("run{}, exit {}\n", is_killed ? " and kill" : "", outcome.code);
    INFO(diary_ << outcome.err);
    check_no_update_is_repeated(outcome.err, saved);
    CHECK(std::ranges::includes(models_on_disk(), finished_));
    if (outcome.code == 0) {
      for (const std::string& system : names) {
        const fs::path model = folder_of(system) / "model.safetensors";
        if (fs::exists(model)) finished_.insert(sha256_file(model));
      }
    } else if (!is_killed) {
      CHECK(may_refuse_);
      CHECK(outcome.code == 2);
      CHECK_THAT(outcome.err,
                 Catch::Matchers::ContainsSubstring("is stale, and is left as it is: "));
    }
    return outcome;
  }

  Random random_;
  TinyStudy study_{""};
  Edits edits_;
  bool may_refuse_ = false;
  std::set<std::string> finished_;  ///< The hashes of the finished models that the user has kept.
  std::string diary_;
};

void check_history(uint64_t seed) {
  CAPTURE(seed);
  History history(seed);
  for (int step = 0; step < 20; ++step) history.take_a_step();
  history.check_the_end();
}

TEST_CASE("any history of a study ends as a fresh study, or in a clear refusal", "[history]") {
  check_history(GENERATE(range(1, 5)));
}

TEST_CASE("many more histories of a study do so too", "[.histories]") {
  check_history(GENERATE(range(5, 45)));
}

}  // namespace
}  // namespace attnlab::testing::history
