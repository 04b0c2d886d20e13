#include <attnlab/weights/safetensors.h>
#include <run/file_run.h>
#include <train/fixture.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

namespace attnlab::testing::fine_tuning {
namespace {

using Catch::Matchers::ContainsSubstring;

NamedTensors weights_of(const ToyRun& run) { return load_safetensors(run.folder.model()).tensors; }

std::string from(const ToyRun& run) { return "train.init_from=" + run.folder.path.string(); }

TEST_CASE("a run starts from another's vocabulary and weights, and lists the rest", "[run]") {
  const FileRun parent;
  parent.execute({"train.seed=5"});
  const FileRun child;
  child.files.write("train.src", "a a c\nb c\nc a c b\nb\n");
  const std::string messages = child.messages_of(
      {from(parent), "train.optimizer.lr=1e-12", "model.attention.source.score=general"});
  CHECK((child.files.read("run/vocab.model") == parent.files.read("run/vocab.model")));
  CHECK(weight_distance(weights_of(parent), weights_of(child)) < 1e-9);
  int added = 0;
  const NamedTensors theirs = weights_of(parent);
  for (const auto& [name, weight] : weights_of(child)) {
    if (theirs.contains(name)) continue;
    CHECK_THAT(messages, ContainsSubstring(name));
    ++added;
  }
  CHECK(added > 0);
}

TEST_CASE("a vocab key must agree with the vocabulary that a run starts from", "[run]") {
  const FileRun parent;
  parent.execute({"vocab.size=50"});
  const FileRun child;
  CHECK_THROWS_WITH(child.execute({from(parent), "vocab.size=99"}),
                    ContainsSubstring("vocab.size has no effect") && ContainsSubstring("was 50"));
  child.execute({from(parent)});
  CHECK_NOTHROW(FileRun().execute({from(child), "vocab.size=50"}));
}

TEST_CASE("pieces that fine-tuning adds get new rows, and the old rows stay", "[run]") {
  const auto [vocab, model] = GENERATE(table<std::string, std::string>(
      {{"vocab.joint=true", "model={tie_embeddings: all}"},
       {"vocab.joint=false", "model={tie_embeddings: none, output_bias: true}"}}));
  const FileRun parent;
  parent.execute({vocab, model});
  const FileRun child;
  child.files.write("train.src", "a q c\n");
  child.files.write("train.tgt", "C Ж Ю A\n");
  const std::vector<std::string> keys{from(parent), vocab, model, "train.optimizer.lr=1e-12"};
  CHECK_THAT(child.messages_of(keys),
             ContainsSubstring("▁Ж ▁Ю") && !ContainsSubstring("new weights"));
  const NamedTensors before = weights_of(parent);
  for (const auto& [name, weight] : weights_of(child)) {
    CAPTURE(name);
    const at::Tensor& old = before.at(name);
    const bool is_by_piece = name.ends_with("embedding.weight") || name.starts_with("output.");
    const int64_t added = vocab.ends_with("true") ? 3 : (name.starts_with("source") ? 1 : 2);
    REQUIRE(weight.size(0) == old.size(0) + (is_by_piece ? added : 0));
    CHECK(weight.slice(0, 0, old.size(0)).allclose(old, 0, 1e-9));
    if (!is_by_piece) continue;
    const at::Tensor gaps = (weight.slice(0, old.size(0)) - old.mean(0)).abs();
    CHECK((gaps <= old.std(0)).all().item<bool>());
    CHECK(gaps.max().item<float>() > 0);
  }

  const std::string file = vocab.ends_with("true") ? "run/vocab.model" : "run/vocab.target.model";
  const std::string made = child.files.read(file);
  std::filesystem::remove(child.files / file);
  child.execute(keys);
  CHECK((child.files.read(file) == made));
}

TEST_CASE("a given vocabulary that cannot spell the targets is refused, or gets pieces", "[run]") {
  const FileRun first;
  first.execute({"vocab.type=char"});
  const std::string given = "vocab.model=" + (first.files / "run/vocab.model").string();
  const bool adds = GENERATE(false, true);
  const FileRun run;
  run.files.write("train.tgt", "Ж B A\nC B\nB A A C\nB\n");
  CHECK_THROWS_WITH(run.execute({given}), ContainsSubstring("vocab.missing_pieces"));
  run.execute({given, adds ? "vocab.missing_pieces=add" : "vocab.missing_pieces=ignore"});
  CHECK(corpus::load_vocabularies(run.folder.path).target->has_piece("Ж") == adds);
}

TEST_CASE("a start that leaves most parameters random is refused, unless that is meant", "[run]") {
  const FileRun parent;
  parent.execute({"model.layers=1"});
  const FileRun child;
  CHECK_THROWS_WITH(child.execute({from(parent), "model.layers=3"}),
                    ContainsSubstring("would start at random") &&
                        ContainsSubstring("layers was 1 and is now 3") &&
                        ContainsSubstring("train.max_random_share"));
  CHECK_THROWS_WITH(child.execute({from(parent), "model.d_model=48"}),
                    ContainsSubstring("model.d_model was") && ContainsSubstring("had the shape"));
  CHECK(child.execute({from(parent), "model.layers=3", "train.max_random_share=1"}).updates == 4);
}

TEST_CASE("fine-tuning gets further than the same updates from scratch", "[run]") {
  const ToyRun parent(reverse_task + "model: " + small_rnn);
  parent.execute();
  const std::vector<std::string> brief{"train.steps=40", "model.attention.normalizer=sparsemax"};
  const ToyRun scratch(reverse_task + "model: " + small_rnn);
  const ToyRun child(reverse_task + "model: " + small_rnn);
  CHECK(child.execute({brief[0], brief[1], from(parent)}).dev_loss <
        scratch.execute(brief).dev_loss / 2);
}

TEST_CASE("a frozen weight stays, and the others take the step that they would anyway", "[run]") {
  const std::string model = GENERATE(small_transformer, small_rnn);
  const std::string yaml = reverse_task + "model: " + model;
  const ToyRun parent(yaml);
  parent.execute({"train.steps=2"});
  const std::vector<std::string> step{
      from(parent), "train={steps: 1, clip_norm: 0, schedule: {type: constant, warmup: 0}}",
      "train.optimizer={type: sgd, lr: 0.5, weight_decay: 0.1}"};
  const ToyRun free(yaml);
  free.execute(step);
  const NamedTensors start = weights_of(parent);
  const NamedTensors moved = weights_of(free);

  const auto [pattern, part] = GENERATE(table<std::string, std::string>({{"*encoder*", "encoder"},
                                                                         {"*bias*", "bias"},
                                                                         {"*weight*", "weight"},
                                                                         {"*embed*", "embed"}}));
  CAPTURE(model, pattern);
  const ToyRun child(yaml);
  child.execute({step[0], step[1], step[2], "train.freeze=['" + pattern + "']"});
  for (const auto& [name, weight] : weights_of(child)) {
    CAPTURE(name);
    if (name.find(part) != std::string::npos) {
      CHECK(weight.equal(start.at(name)));
    } else {
      CHECK(weight.allclose(moved.at(name), 1e-4, 1e-6));
    }
  }
}

TEST_CASE("a fine-tuned run resumes and outlives its start, but not a change to it", "[run]") {
  const FileRun parent;
  parent.execute();
  const std::vector<std::string> keys{from(parent), "train.freeze='*encoder*'"};
  const std::vector<std::string> longer{keys[0], keys[1], "train.steps=7"};
  const FileRun child;
  const FileRun straight;
  child.execute(keys);
  straight.execute(longer);
  CHECK(child.standing({keys[0], "train.freeze=['*encoder*']"}) == Standing::finished);
  CHECK(child.standing({keys[0]}) == Standing::stale);
  parent.execute({"train.steps=5"});
  CHECK_THROWS_WITH(child.execute(keys), ContainsSubstring("started from other weights"));
  std::filesystem::remove_all(parent.folder.path);
  child.execute(longer);
  CHECK(child.outcome() == straight.outcome());
}

TEST_CASE("a start or a pattern that cannot work is refused, and the folder stays free", "[run]") {
  const FileRun parent;
  const FileRun run;
  CHECK_THROWS_WITH(run.execute({from(parent)}), ContainsSubstring("no such run folder"));
  parent.execute({"model.d_model=16", "model.d_ff=16", "vocab.joint=false"});
  CHECK_THROWS_WITH(run.execute({from(parent)}), ContainsSubstring("none of its weights"));
  CHECK_THROWS_WITH(run.execute({from(parent), "model.tie_embeddings=all"}),
                    ContainsSubstring("two vocabularies"));
  CHECK_THROWS_WITH(run.execute({"train.freeze=[encodr]"}), ContainsSubstring("matches none"));
  CHECK_THROWS_WITH(run.execute({"train.freeze=['*']"}), ContainsSubstring("no weight to train"));
  CHECK(run.execute().updates == 4);
}

}  // namespace
}  // namespace attnlab::testing::fine_tuning
