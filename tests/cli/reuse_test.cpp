#include <attnlab/base/file_lock.h>
#include <cli/moved_run.h>
#include <cli/tiny_study.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>

namespace attnlab::testing::reuse {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

int trainings_in(const Outcome& outcome) { return count_in(outcome.err, " parameters, "); }

TEST_CASE("a grid over decode trains once, also when it is added later", "[study]") {
  const std::string jobs = GENERATE("1", "2");
  const std::string grid = "seeds: [1, 2]\nsystems: {a: {grid: {decode.max_length_extra: [0, 9]}}}";
  const TinyStudy at_once(grid);
  CHECK(trainings_in(require_exit(at_once.run({"--jobs", jobs}, jobs))) == 2);
  CHECK((at_once.weights("a-0/seed-2") == at_once.weights("a-9/seed-2")));
  CHECK((at_once.weights("a-0/seed-1") != at_once.weights("a-0/seed-2")));

  const TinyStudy later("seeds: [1, 2]\nsystems: {a: {set: {decode.max_length_extra: 9}}}");
  later.finish();
  later.folder.write("study.yaml", "base: tiny.yaml\n" + grid);
  const Outcome outcome = require_exit(later.run({"--jobs", jobs}, jobs));
  CHECK(trainings_in(outcome) == 0);
  CHECK(count_in(outcome.err, "translating test") == 2);
  for (const int system : {0, 1}) {
    CHECK(later.systems()[system].at("scores") == at_once.systems()[system].at("scores"));
  }
  CHECK(trainings_in(later.finish({"--redo=a"})) == 2);
}

TEST_CASE("a report that loses a score is kept beside the new one", "[study]") {
  const TinyStudy study("systems: {first: {}}");
  study.finish();
  study.finish({"--set=seeds=[1, 2]"});
  CHECK_FALSE(study.has("out/earlier/old-1"));
  const std::string table = study.folder.read("out/results.json");
  const std::string page = study.folder.read("out/report.html");
  const auto figures = [&](const std::string& folder) {
    return std::ranges::distance(fs::directory_iterator(study.folder / folder / "figures"));
  };
  const auto drawn = figures("out");

  std::string messages;
  SECTION("stale runs") { messages = study.finish({"--set=model.dropout=0.4"}, 2).err; }
  SECTION("another beam") { messages = study.finish({"--set=decode.beam=2"}).err; }
  SECTION("another study") {
    study.folder.write("study.yaml", "base: tiny.yaml\nsystems: {second: {set: {model.d_ff: 8}}}");
    messages = study.finish().err;
  }
  CHECK_THAT(messages, ContainsSubstring("earlier results of first"));
  CHECK(study.folder.read("out/earlier/old-1/results.json") == table);
  CHECK((study.folder.read("out/earlier/old-1/report.html") == page));
  CHECK(figures("out/earlier/old-1") == drawn);
  CHECK_FALSE(study.has("out/earlier/old-2"));
}

TEST_CASE("a system starts from another, seed for seed, and follows its fate", "[study]") {
  const std::string jobs = GENERATE("1", "2");
  const TinyStudy study(R"(seeds: [1, 2]
systems:
  tuned: {set: {train.init_from: base, train.steps: 3, model.attention.normalizer: sparsemax}}
  base: {set: {model.dropout: 0.2}}
)");
  study.finish({"--dry-run"});
  require_exit(study.run({"--jobs", jobs}, jobs));
  require_exit(run_attnlab({"train", "tiny.yaml", "--out=out/alone", "--threads=1",
                            "--set=train={seed: 2, steps: 3, init_from: out/base/seed-2}",
                            "--set=model.attention.normalizer=sparsemax"},
                           {.folder = study.folder.path()}));
  CHECK((study.weights("tuned/seed-2") == study.weights("alone")));
  CHECK(trainings_in(study.finish()) == 0);

  std::string yaml = study.folder.read("study.yaml");
  study.folder.write("study.yaml", yaml.replace(yaml.find("0.2"), 3, "0.3"));
  CHECK_THAT(study.finish({}, 2).err, ContainsSubstring("starts from base/seed-1, which is stale"));
  CHECK(trainings_in(study.finish({"--redo=base"})) == 4);
  CHECK((study.weights("earlier/old-redo-1/tuned/seed-2") == study.weights("alone")));
}

TEST_CASE("a study refuses a start that can never come, before any training", "[study]") {
  const TinyStudy circle(
      "systems: {a: {set: {train.init_from: b}}, b: {set: {train.init_from: a}}}");
  check_refusal(circle.run(), {"study.yaml:2", "start from itself"});
  const TinyStudy typo("systems: {base: {}, b: {set: {train.init_from: bsae}}}");
  check_refusal(typo.run(), {"bsae", "no such run folder"});
  CHECK_FALSE(typo.has("out"));
}

TEST_CASE("a study knows a system's vocabulary before the one that it starts from is trained",
          "[study]") {
  const TempFolder folder;
  folder.write("old", "a b c d e f\tA B C D E F\n");
  folder.write("new", "a\tЖ\n");
  const auto study = [&](const std::string& change, const std::string& flag) {
    folder.write("study.yaml", R"(
base:
  data: {train: {tsv: old}, dev: {tsv: old}}
  vocab: {type: word}
  model: {layers: 1, d_model: 8, d_ff: 8, attention: {heads: 1}}
  train: {steps: 1}
systems: {first: {}, second: {set: {train.init_from: first, )" +
                                   change + "}}}");
    return run_attnlab({"study", "study.yaml", "--out=out", "--threads=1", flag},
                       {.folder = folder.path()});
  };
  CHECK_THAT(require_exit(study("data.train.tsv: new", "--dry-run")).err,
             ContainsSubstring("gets 1 new piece for the training text: ▁Ж"));
  check_refusal(study("vocab.size: 9", "--quiet"), {"second", "vocab.size has no effect"});
  CHECK_FALSE(std::filesystem::exists(folder / "out/first/seed-1/model.safetensors"));
}

TEST_CASE("a system follows the new weights of the one that it starts from", "[study]") {
  const std::string systems =
      "systems: {child: {set: {train: {init_from: base, steps: 3}}}, base: {set: {train.steps: ";
  const TinyStudy study(systems + "8}}}");
  study.finish();
  const std::string before = study.weights("child/seed-1");
  const TinyStudy fresh(systems + "12}}}");
  fresh.finish();
  study.folder.write("study.yaml", fresh.folder.read("study.yaml"));
  study.finish();
  CHECK((study.weights("child/seed-1") == fresh.weights("child/seed-1")));
  CHECK((study.weights("earlier/old-2/child/seed-1") == before));
}

TEST_CASE("no renaming or reordering trains a run or a trial again", "[study]") {
  const TinyStudy study("");
  const auto finish = [&](const std::string& space, const std::string& systems) {
    study.folder.write("study.yaml",
                       "base: tiny.yaml\ndatasets: {all: {}, half: {set: {data.subset: 0.5}}}\n"
                       "tune: {space: {" +
                           space + "}}\nsystems: {" + systems + "}");
    return trainings_in(study.finish());
  };
  const std::string rate = "train.optimizer.lr: [1e-2, 1e9]";
  const std::string width = "model.d_ff: [8, 16]";
  const std::string deep = "{set: {model.layers: 2}}";
  CHECK(finish(rate + ", " + width, "a: {}, b: " + deep) == 2 * 2 * (4 + 1));
  const nlohmann::json systems = study.systems();
  CHECK(finish(width + ", " + rate, "a: {}, b: " + deep) == 0);
  CHECK(finish(width + ", " + rate, "b: {}, a: " + deep) == 0);
  CHECK(finish(width + ", " + rate, "c: {}, d: " + deep) == 0);
  for (const int system : {0, 1})
    CHECK(study.systems()[system].at("scores") == systems[system].at("scores"));
}

TEST_CASE("a --redo that is killed takes no earlier weights when it is resumed", "[study]") {
  const TinyStudy study(
      "seeds: [1, 2]\nsystems: {a: {}, twin: {set: {decode.max_length_extra: 9}}}");
  const std::string longer = "--set=train.steps=200";
  study.finish({longer});
  const auto twin_trained = study.trained_at("twin/seed-2");
  Running redo = study.start({longer, "--redo=a"});
  wait_until([&] { return count_in(redo.messages(), "moved a/seed-1") > 0; });
  redo.signal(SIGKILL);
  redo.wait();
  const std::string name = GENERATE("a", "renamed");
  study.folder.write("study.yaml", "base: tiny.yaml\nseeds: [1, 2]\nsystems: {" + name +
                                       ": {}, twin: {set: {decode.max_length_extra: 9}}}");
  CHECK(trainings_in(study.finish({longer})) == 2);
  CHECK(study.has("out/earlier/old-redo-1/a/seed-2/model.safetensors"));
  CHECK((study.trained_at("twin/seed-2") == twin_trained));
}

TEST_CASE("a --redo covers all seeds of its settings, and no other training", "[study]") {
  const TinyStudy study("");
  const auto finish = [&](const std::string& systems, const std::vector<std::string>& flags = {}) {
    study.folder.write("study.yaml", "base: tiny.yaml\nseeds: [1, 2]\nsystems: {" + systems + "}");
    return trainings_in(study.finish(flags));
  };
  const std::string twin = "{set: {decode.beam: 2}}";
  const std::string wide = "{set: {model.d_ff: 32}}";
  CHECK(finish("a: {}, b: " + twin) == 2);
  CHECK(finish("a: " + wide + ", b: " + twin, {"--redo=a"}) == 2);
  CHECK(finish("b: " + wide + ", a: " + twin) == 0);
  CHECK(finish("b: " + wide, {"--redo=b", "--set=seeds=[1]"}) == 1);
  CHECK(finish("b: " + wide) == 1);
  fs::remove(study.folder / "out/.study/redo.json");
  CHECK_THAT(study.finish({"--redo=b", "--dry-run"}).out, ContainsSubstring("2 of 2"));
  CHECK(finish("b: " + wide, {"--redo=b"}) == 2);
}

TEST_CASE("what --redo discards never comes back, and all else in earlier/ does", "[study]") {
  const TinyStudy study("");
  const auto finish = [&](const std::string& datasets, const std::string& systems,
                          const std::vector<std::string>& flags = {}) {
    study.folder.write("study.yaml",
                       "base: tiny.yaml\ndatasets: {" + datasets + "}\nsystems: {" + systems + "}");
    return trainings_in(study.finish(flags));
  };
  const std::string other = "y: {set: {data.seed: 3}}";
  const std::string tuned = "{tune: {space: {train.optimizer.lr: [2e-2, 1e-3]}}}";
  CHECK(finish("x: {}, " + other, "old-a: {}") == 2);
  CHECK(finish(other, "old-a: {}", {"--redo=old-a"}) == 1);
  CHECK(finish("x: {}, " + other, "old-a: {}") == 1);
  CHECK(finish("x: {}", "old-a: {}, old-b: {set: {model.d_ff: 8}}, t: " + tuned) == 4);
  CHECK(finish("x: {}", "old-b: {}, old-a: {set: {model.d_ff: 8}}") == 0);
  CHECK(finish("x: {}", "old-b: {}, renamed: " + tuned, {"--redo=old-b"}) == 1);
}

TEST_CASE("a --redo that is refused has no effect, and one that meets bad data holds", "[study]") {
  const TinyStudy study("systems: {a: {set: {data.test.own.tsv: own}}}");
  study.folder.write("own", "a\ta\n");
  study.finish();
  {
    const FileLock working(study.folder / "out/a/seed-1/.lock");
    CHECK_THAT(study.finish({"--redo=a"}, 2).err, ContainsSubstring("another process"));
  }
  CHECK(trainings_in(study.finish()) == 0);
  study.folder.write("own", "no tab\n");
  study.finish({"--redo=a"}, 2);
  study.folder.write("own", "a\ta\n");
  CHECK(trainings_in(study.finish()) == 1);
}

TEST_CASE("a read-only run that is copied into a study is taken, and can train on", "[study]") {
  const TinyStudy study("systems: {a: {}}");
  study.finish();
  fs::rename(study.folder / "out/a", study.folder / "out/brought");
  for (const auto& entry : fs::recursive_directory_iterator(study.folder / "out/brought")) {
    if (entry.is_regular_file()) fs::permissions(entry, fs::perms::owner_read);
  }
  CHECK(trainings_in(study.finish()) == 0);
  for (const auto& entry : fs::recursive_directory_iterator(study.folder / "out/a")) {
    CHECK((entry.status().permissions() & fs::perms::owner_write) != fs::perms::none);
  }
}

TEST_CASE("a run that is damaged beyond repair does not stop the others", "[study]") {
  const TinyStudy study("systems: {a: {}}");
  study.finish();
  for (const std::string file : {"record.json", "result.json"}) {
    study.folder.write("out/a/seed-1/" + file, "");
  }
  fs::remove_all(study.folder / "out/a/seed-1/checkpoints");
  CHECK_THAT(study.finish({"--set=seeds=[1, 2]"}, 2).err, ContainsSubstring("record.json"));
  CHECK(study.has("out/a/seed-2/result.json"));
}

TEST_CASE("translate and force take decode settings", "[translate]") {
  const MovedRun& run = moved_run();
  const std::string one_word = "--set=decode={max_length_ratio: 0, max_length_extra: 1}";
  const std::string words = require_exit(run.translate({one_word}, run.sources)).out;
  CHECK(count_in(words, "\n") == 3);
  CHECK(count_in(words, " ") == 0);

  run.folder.write("one", "the dog\n");
  const auto forced =
      nlohmann::json::parse(require_exit(run.run("force", {"one", "one", "--json",
                                                           "--set=decode.length_penalty.alpha=0"}))
                                .out);
  CHECK(forced.at("score") == forced.at("log_probability"));
}

TEST_CASE("a study of format 1 takes another beam, more updates and a fine-tuning", "[study]") {
  const TempFolder folder;
  for (const char* part : {"study.yaml", "out"}) {
    fs::copy(fs::path(ATTNLAB_SOURCE_DIR) / "tests/stored/format-1" / part, folder / part,
             fs::copy_options::recursive);
  }
  const auto run = [&](std::vector<std::string> words) {
    words.emplace_back("--threads=1");
    return require_exit(run_attnlab(words, {.folder = folder.path()}));
  };
  const std::string model = folder.read("out/rnn/seed-1/model.safetensors");
  const std::string result = folder.read("out/rnn/seed-1/result.json");
  const auto study = [&](const std::string& assignment) {
    return run({"study", "study.yaml", "--out=out", "--set=" + assignment});
  };
  const Outcome beam = study("decode.beam=2");
  CHECK(trainings_in(beam) == 0);
  CHECK(count_in(beam.err, "translating test") == 2);
  CHECK_THAT(beam.err, !ContainsSubstring("has been changed"));
  CHECK_THAT(study("decode.beam=4").err, !ContainsSubstring("translating"));
  CHECK(nlohmann::json::parse(
            folder.read("out/rnn/seed-1/result.json"))["/scores/test/bleu"_json_pointer] ==
        nlohmann::json::parse(result)["/scores/test/bleu"_json_pointer]);

  CHECK_THAT(run({"train", "out/rnn/seed-1/config.yaml", "--out=tuned",
                  "--set=train={steps: 1, init_from: out/rnn/seed-1}"})
                 .out,
             ContainsSubstring("test: BLEU 100"));
  CHECK(count_in(study("train.steps=1210").err, "resuming after update 1200") == 2);
  CHECK((folder.read("out/rnn/seed-1/earlier/update-1200/model.safetensors") == model));
}

}  // namespace
}  // namespace attnlab::testing::reuse
