#include <ATen/ATen.h>
#include <attnlab/analysis/attention_maps.h>
#include <attnlab/translate/run_model.h>
#include <run/pretend_device.h>
#include <run/toy_run.h>
#include <support/varied_runs.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <cmath>

namespace attnlab::testing {
namespace {

const std::string other_device = pretend::device_text;

TEST_CASE("the pretended device refuses what a GPU would", "[device]") {
  const at::Tensor there = at::ones({2, 2}).to(at::Device(other_device));
  CHECK(there.matmul(there).sum().item<float>() == 8);
  CHECK_THROWS(there.matmul(at::ones({2, 2})));
  CHECK_THROWS(there.index_select(0, at::zeros({1}, at::kLong)));
  CHECK_THROWS(at::cat({there, at::ones({2, 2})}));
}

TEST_CASE("a run on another device trains, resumes and translates as on the CPU", "[device]") {
  const VariedRun varied = GENERATE(from_range(varied_runs()));
  const bool bf16 = GENERATE(false, true);
  CAPTURE(varied.model, bf16);
  std::vector<double> losses;
  for (const std::string& device : {std::string("cpu"), other_device}) {
    ToyRun run(varied.config());
    run.options.runtime = {.threads = 1, .device = device, .bf16 = bf16, .fused = false};
    run.execute({"train=" + varied.train, "train.steps=2"});
    losses.push_back(run.execute({"train=" + varied.train, "train.steps=4"}).dev_loss);
    const RunModel loaded = load_run_model(run.folder, run.options.runtime);
    CHECK(map_attention(loaded, "a b c", "c b a").maps.empty() != varied.attends());
  }
  CHECK(std::abs(losses[0] - losses[1]) < (bf16 ? 0.05 : 1e-4));
}

}  // namespace
}  // namespace attnlab::testing
