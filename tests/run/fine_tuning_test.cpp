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
  child.files.write("train.src", "a q c\nb c\nc a q b\nb\n");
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
  CHECK_THAT(messages, !ContainsSubstring("has no effect"));
  CHECK_THAT(FileRun().messages_of({from(parent), "vocab.size=99"}),
             ContainsSubstring("vocab.size has no effect"));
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
