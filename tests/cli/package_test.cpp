// Hidden from a plain run: they need what CTest's package_build makes.
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace attnlab::testing::package {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

const fs::path prefix = fs::path(ATTNLAB_PACKAGE_DIR) / "prefix";
const fs::path user = fs::path(ATTNLAB_PACKAGE_DIR) / "user";
const fs::path examples = fs::path(ATTNLAB_SOURCE_DIR) / "experiments" / "custom-attention";

/// A folder with the examples' configs and plugins, in which the installed executable runs.
struct Workshop {
  explicit Workshop(const fs::path& configs = examples, const fs::path& plugins = user) {
    fs::copy(configs, folder.path());
    fs::copy(plugins / "distance_score.so", folder / "score.so");
    fs::copy(plugins / "linear_attention.so", folder / "linear.so");
  }

  Outcome run(const std::vector<std::string>& words, const std::string& input = "") const {
    return run_attnlab(
        words, {.input = input, .folder = folder.path(), .program = prefix / "bin" / "attnlab"});
  }

  Outcome with_plugins(std::vector<std::string> words, int code = 0) const {
    words.insert(words.end(), {"--plugin", "score.so", "--plugin", "linear.so"});
    return require_exit(run(words, "a b c d e\n"), code);
  }

  /// The program loads no plugin, so the configs lose the plugin's keys.
  void check_own_program(const fs::path& program) const {
    std::string config = folder.read("transformer.yaml");
    const std::string of_plugin = "score: distance, temperature: 2, ";
    folder.write("transformer.yaml", config.erase(config.find(of_plugin), of_plugin.size()));
    const Outcome outcome = run_attnlab({"rnn.yaml", "out", "a b c d e"},
                                        {.folder = folder.path(), .program = program});
    INFO(outcome.err);
    CHECK(outcome.out == "300 updates\ne d c b a\n");
  }

  /// Another build of the score's plugin, as far as its bytes tell.
  void write_changed_score(const std::string& name) const {
    folder.write(name, folder.read("score.so") + "edited");
  }

  TempFolder folder;
};

TEST_CASE("the installed headers include only each other", "[.package]") {
  const std::string directive = "#include <attnlab/";
  int includes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(prefix / "include")) {
    if (entry.is_directory()) continue;
    const std::string text = read_file(entry.path());
    CHECK_THAT(text, !ContainsSubstring("#include <fmt"));
    for (size_t at = text.find(directive); at != std::string::npos; at = text.find(directive, at)) {
      at += directive.size();
      const std::string header = text.substr(at, text.find('>', at) - at);
      CAPTURE(entry.path(), header);
      CHECK(fs::exists(prefix / "include" / "attnlab" / header));
      ++includes;
    }
  }
  CHECK(includes > 0);
}

TEST_CASE("the installed executable explains an installed preset", "[.package]") {
  const fs::path preset = prefix / "share" / "attnlab" / "papers" / "vaswani2017-big.yaml";
  CHECK_THAT(Workshop().run({"describe", preset.string(), "--explain"}).out,
             ContainsSubstring("paper, Table 3"));
}

TEST_CASE("a user's program trains and translates through the package", "[.package]") {
  Workshop().check_own_program(user / "own_program");
}

TEST_CASE("the last release's plugins and program run as its manual says", "[.package]") {
  const fs::path built = fs::path(ATTNLAB_PACKAGE_DIR) / "released";
  const Workshop shop(ATTNLAB_SOURCE_DIR "/tests/stored/programs-3ab7961/custom-attention",
                      built / "custom-attention");
  shop.with_plugins({"check", "rnn.yaml", "--threads=1"});
  shop.with_plugins({"study", "study.yaml", "--out=study", "--threads=1"});
  const auto systems = nlohmann::json::parse(shop.folder.read("study/results.json")).at("systems");
  REQUIRE(systems.size() == 4);
  for (const auto& system : systems) CHECK(system.at("/scores/test/bleu/mean"_json_pointer) > 50);
  shop.check_own_program(built / "library" / "own_program");
}

TEST_CASE("the manual prints the very program that is tested", "[docs]") {
  CHECK_THAT(read_file(ATTNLAB_SOURCE_DIR "/docs/library.md"),
             ContainsSubstring(read_file(ATTNLAB_SOURCE_DIR "/tests/package/own_program.cpp")));
}

TEST_CASE("both examples keep the contract in both architectures", "[.package]") {
  const Workshop shop;
  for (const char* config : {"transformer.yaml", "rnn.yaml"}) {
    CHECK_THAT(shop.with_plugins({"check", config, "--threads=1"}).out,
               ContainsSubstring("source.temperature: 2.0 changes the output"));
    CHECK_THAT(shop.with_plugins({"check", config, "--threads=1", "--set",
                                  "model.attention={type: linear, features: 8}"})
                   .out,
               ContainsSubstring("source.features: 8 changes the output"));
  }
}

TEST_CASE("both examples learn in a study's workers, and their runs need them", "[.package]") {
  const Workshop shop;
  shop.with_plugins({"study", "study.yaml", "--out=out", "--threads=2", "--jobs=2"});
  const auto systems = nlohmann::json::parse(shop.folder.read("out/results.json")).at("systems");
  REQUIRE(systems.size() == 4);
  for (const auto& system : systems) {
    CAPTURE(system.at("name"));
    CHECK(system.at("/scores/test/bleu/mean"_json_pointer) > 50);
  }
  CHECK(systems[0].at("/runs/0/provenance/plugins"_json_pointer) ==
        nlohmann::json{{"score: distance", sha256_file(shop.folder / "score.so")}});

  const std::string run = "out/rnn-distance/seed-1";
  CHECK(shop.with_plugins({"translate", run, "--threads=1"}).out == "e d c b a\n");
  // The plugin lies in the run's folder and in the working folder, and is still not loaded.
  CHECK(fs::exists(shop.folder / run / "plugins"));
  check_refusal(shop.run({"translate", run}), {"config.yaml", "not \"distance\"", "--plugin FILE"});
}

TEST_CASE("a study refuses a plugin that sees padding, before any training", "[.package]") {
  const Workshop shop;
  shop.folder.write("leaky.yaml", R"(
base: {extends: rnn.yaml, train: {steps: 2}}
systems: {sound: {}, leaks: {set: {model.attention.score: leaky}}}
)");
  std::vector<std::string> study{"study", "leaky.yaml", "--out=out", "--threads=1",
                                 "--plugin=" + (user / "leaky_score.so").string()};
  check_refusal(shop.with_plugins(study, 2), {"\"leaks\" fails", "neighbours", "--ignore-check"});
  CHECK_FALSE(fs::exists(shop.folder / "out"));

  study.emplace_back("--ignore-check");
  shop.with_plugins(study);
  CHECK_THAT(shop.folder.read("out/results.md"),
             ContainsSubstring("\"leaks\" fails") && !ContainsSubstring("\"sound\" fails"));
}

TEST_CASE("a run keeps a copy of its plugin, which only a flag loads", "[.package]") {
  const Workshop shop;
  const std::vector<std::string> train{"train", "rnn.yaml", "--out=out", "--threads=1"};
  shop.with_plugins(train);
  const std::string copy =
      "out/plugins/" + sha256_file(shop.folder / "score.so").substr(0, 16) + ".so";
  CHECK((shop.folder.read(copy) == shop.folder.read("score.so")));
  // The other plugin was loaded, but is not used.
  CHECK(std::distance(fs::directory_iterator(shop.folder / "out/plugins"), {}) == 1);

  const std::vector<std::string> translate{"translate", "--kept-plugins", "out", "--threads=1"};
  shop.write_changed_score(copy);
  check_refusal(shop.run(translate), {copy, "score: distance", "missing or changed"});
  CHECK_THAT(shop.with_plugins(train).err, ContainsSubstring("already finished"));

  fs::remove(shop.folder / "score.so");
  check_refusal(shop.run({"translate", "out"}), {"not \"distance\"", "--kept-plugins"});
  CHECK(require_exit(shop.run(translate, "a b c d e\n")).out == "e d c b a\n");
  std::vector<std::string> again = train;
  again.insert(again.end(), {"--kept-plugins", "--set=decode.beam=3"});
  CHECK_THAT(require_exit(shop.run(again)).err, ContainsSubstring("translating dev"));
}

TEST_CASE("a changed plugin makes stale the runs that use it, and no others", "[.package]") {
  const Workshop shop;
  std::vector<std::string> study{
      "study",       "study.yaml",          "--out=out",
      "--threads=1", "--set=train.steps=2", "--set=decode.max_length_extra=1"};
  shop.with_plugins(study);
  shop.write_changed_score("score.so");

  const Outcome stale = shop.with_plugins(study, 2);
  CHECK_THAT(stale.out, ContainsSubstring("rnn-distance/seed-1: the plugin that defines "
                                          "\"score: distance\" has changed"));
  CHECK_THAT(stale.err, !ContainsSubstring("linear/seed-1 is stale"));
  CHECK_THAT(shop.with_plugins({"translate", "out/rnn-distance/seed-1", "--threads=1"}).err,
             ContainsSubstring("has changed since it was trained"));

  study.insert(study.end(), {"--redo=rnn-distance", "--redo=transformer-distance"});
  shop.with_plugins(study);
  CHECK(fs::exists(shop.folder / "out/earlier/old-redo-1/rnn-distance/seed-1/model.safetensors"));
}

TEST_CASE("a rebuilt plugin is accepted only if it gives the run's dev loss", "[.package]") {
  const Workshop shop;
  std::vector<std::string> train{"train", "rnn.yaml", "--out=out", "--threads=1"};
  shop.with_plugins(train);
  shop.write_changed_score("score.so");
  CHECK_THAT(shop.with_plugins(train, 2).err, ContainsSubstring("add --accept-plugins"));

  // To attnlab, a loss that was other than it is now is a plugin that computes something else.
  const std::string record = shop.folder.read("out/record.json");
  const std::string result = shop.folder.read("out/result.json");
  nlohmann::json other = nlohmann::json::parse(result);
  other["dev_loss"] = other["dev_loss"].get<double>() + 0.01;
  shop.folder.write("out/result.json", other.dump());
  fs::remove(shop.folder / "out/record.json");
  train.emplace_back("--accept-plugins");
  CHECK_THAT(shop.with_plugins(train, 2).err, ContainsSubstring("is not accepted: it gives"));

  shop.folder.write("out/record.json", record);
  shop.folder.write("out/result.json", result);
  CHECK_THAT(shop.with_plugins(train).err,
             ContainsSubstring("accepted the plugin") && !ContainsSubstring(" pairs"));
  train.pop_back();
  CHECK_THAT(shop.with_plugins(train).err, ContainsSubstring("already finished"));
}

TEST_CASE("a study's workers accept a rebuilt plugin, also for an unfinished run", "[.package]") {
  const Workshop shop;
  std::vector<std::string> study{"study",     "study.yaml",
                                 "--out=out", "--threads=2",
                                 "--jobs=2",  "--set=train={steps: 4, checkpoint_every: 2}"};
  shop.with_plugins(study);
  // It becomes an unfinished run as the first release left them.
  const auto record =
      nlohmann::json::parse(shop.folder.read("out/rnn-distance/seed-1/record.json"));
  shop.folder.write("out/rnn-distance/seed-1/inputs.json", record.at("inputs").dump());
  for (const char* file :
       {"record.json", "result.json", "checkpoints/update-0000002.safetensors"}) {
    fs::remove(shop.folder / "out/rnn-distance/seed-1" / file);
  }
  shop.write_changed_score("score.so");
  study.emplace_back("--accept-plugins");
  CHECK(count_in(shop.with_plugins(study).err, "accepted the plugin") == 2);
  study.pop_back();
  CHECK_THAT(shop.with_plugins(study).err, ContainsSubstring("nothing is left to train"));
}

TEST_CASE("a file that is no usable plugin is refused with the reason", "[.package]") {
  const Workshop shop;
  const auto load = [&](const std::string& file) {
    return shop.run({"describe", "rnn.yaml", "--plugin", "score.so", "--plugin", file});
  };
  CHECK(load("./score.so").code == 0);
  check_refusal(load("missing.so"), {"missing.so", "No such file"});
  check_refusal(load("rnn.yaml"), {"rnn.yaml", "cannot load the plugin"});
  check_refusal(load((prefix / "lib" / "libattnlab.so").string()), {"registers no part"});
  shop.folder.write("half.so", shop.folder.read("score.so").substr(0, 10'000));
  check_refusal(load("half.so"), {"half.so", "cut short"});
  // Were it opened, it would be refused for registering "distance" twice.
  std::string other = shop.folder.read("score.so");
  const std::string stamp = "attnlab plugin interface ";
  shop.folder.write("other.so", other.replace(other.find(stamp) + stamp.size(), 1, "-"));
  check_refusal(load("other.so"), {"other.so", "build it again"});
  shop.write_changed_score("twin.so");
  check_refusal(load("twin.so"), {"twin.so", "\"distance\" is registered twice"});
}

}  // namespace
}  // namespace attnlab::testing::package
