#include <ATen/ops/arange.h>
#include <attnlab/train/collectives.h>
#include <attnlab/train/rank_team.h>
#include <attnlab/train/updater.h>
#include <train/fixture.h>
#include <train/thread_ranks.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("any number of ranks sum and share a tensor, on any device", "[team]") {
  const int count = GENERATE(range(2, 10));
  const at::Device device(GENERATE(as<std::string>{}, "cpu", "pretend:0"));
  const bool reaches_gpus = GENERATE(false, true);
  CAPTURE(count, device, reaches_gpus);
  const at::Tensor counted = at::arange(1, 7, at::kFloat).view({2, 3});
  std::vector<at::Tensor> tensors;
  tensors.reserve(count);
  // A power of two for each rank, so that a sum shows which it holds, and how often.
  for (int rank = 0; rank < count; ++rank) tensors.push_back((counted * (1 << rank)).to(device));
  std::vector<int> in_place(count);
  on_ranks(count, reaches_gpus, [&](ThreadRank& rank) {
    const at::Tensor& numbers = tensors[rank.in_job().index];
    sum_on_rank_zero(rank, numbers);
    broadcast_from_rank_zero(rank, numbers);
    in_place[rank.in_job().index] = static_cast<int>(rank.touched.contains(numbers.data_ptr()));
  });
  for (const at::Tensor& tensor : tensors) CHECK(tensor.cpu().equal(counted * ((1 << count) - 1)));
  CHECK(in_place == std::vector<int>(count, static_cast<int>(device.is_cpu() || reaches_gpus)));
}

TEST_CASE("ranks on another device make the updates of one process on the CPU", "[team]") {
  const bool reaches_gpus = GENERATE(false, true);
  const std::string shape = "{layers: 1, d_model: 16, d_ff: 16, dropout: 0}";
  const TrainSettings settings = train_settings("{optimizer: {type: sgd}}", shape);
  const ModelSettings model_settings = toy_model_settings(shape);
  const corpus::EncodedCorpus pairs = toy_corpus({3, 9, 4, 7, 5});
  const auto fresh = [&](uint64_t seed, const std::string& device) {
    std::shared_ptr<Model> model = make_model(model_settings, toy_vocabulary, seed);
    named_weights(*model).begin()->second.requires_grad_(false);
    model->to(at::Device(device));
    return model;
  };
  const auto last_loss = [&](Model& model, RankTeam* team) {
    Updater updater(model, pairs, settings, team);
    updater.run(corpus::Batch{0, 1, 2, 3, 4}, 1, 0.5);
    updater.run(corpus::Batch{3, 4}, 2, 0.5);  // One rank has no share.
    return updater.run(corpus::Batch{0, 1, 2}, 3, 0.5).loss;
  };
  const std::shared_ptr<Model> alone = fresh(1, "cpu");
  const double expected = last_loss(*alone, nullptr);

  // The other ranks start from other weights, the frozen one too.
  const std::vector models{fresh(1, "pretend:0"), fresh(2, "pretend:0"), fresh(3, "pretend:0")};
  double loss = 0;
  on_ranks(3, reaches_gpus, [&](ThreadRank& rank) {
    Model& model = *models[rank.in_job().index];
    if (rank.in_job().index > 0) return serve_updates(rank, model, settings);
    RankTeam team(rank);
    loss = last_loss(model, &team);
  });
  CHECK(std::abs(loss - expected) < 1e-3);
  NamedTensors shared = named_weights(*models.front());
  for (auto& entry : shared) entry.second = entry.second.cpu();
  CHECK(weight_distance(named_weights(*alone), shared) < 1e-5);
}

}  // namespace
}  // namespace attnlab::testing
