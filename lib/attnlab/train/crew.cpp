#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>
#include <attnlab/train/crew.h>
#include <attnlab/train/updater.h>
#include <attnlab/weights/weights.h>

#include <cstring>
#include <vector>

namespace attnlab {
namespace {

/// An update's number and batch, as they travel: the number, then each sentence's length and ids.
struct Order {
  int64_t update = 0;
  corpus::EncodedCorpus pairs;
};

std::string write_order(int64_t update, const corpus::EncodedCorpus& corpus,
                        std::span<const int64_t> pairs) {
  std::vector<int64_t> numbers{update};
  for (const int64_t pair : pairs) {
    for (const auto sentence : {corpus.source(pair), corpus.target(pair)}) {
      numbers.push_back(std::ssize(sentence));
      numbers.insert(numbers.end(), sentence.begin(), sentence.end());
    }
  }
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int64_t)};
}

Order read_order(const std::string& bytes) {
  std::vector<int64_t> numbers(bytes.size() / sizeof(int64_t));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  auto next = numbers.begin();
  const auto sentence = [&] {
    const auto start = next + 1;
    next = start + *next;
    return std::vector<int32_t>(start, next);
  };
  Order order{*next++, {}};
  while (next != numbers.end()) {
    const std::vector<int32_t> source = sentence();
    order.pairs.add(source, sentence());
  }
  return order;
}

/// Calls `copy` with each trainable weight and the part of `buffer` that stands for it. Returns the
/// whole buffer, whose last number is left for the loss.
template <typename Copy>
std::span<float> for_each_slot(Model& model, at::Tensor& buffer, const Copy& copy) {
  const at::NoGradGuard no_grad;
  std::vector<at::Tensor> weights;
  int64_t total = 1;
  for (const auto& [name, weight] : named_weights(model)) {
    if (!weight.requires_grad()) continue;
    weights.push_back(weight);
    total += weight.numel();
  }
  if (!buffer.defined()) buffer = at::empty({total}, at::kFloat);
  int64_t start = 0;
  for (const at::Tensor& weight : weights) {
    copy(weight, buffer.narrow(0, start, weight.numel()).view(weight.sizes()));
    start += weight.numel();
  }
  return {buffer.data_ptr<float>(), static_cast<size_t>(total)};
}

/// Frozen weights travel once, before the first update.
void share_frozen(Ranks& ranks, Model& model) {
  const at::NoGradGuard no_grad;
  for (const at::Tensor& weight : model.parameters()) {
    if (weight.requires_grad()) continue;
    const at::Tensor numbers = weight.to(at::kCPU, at::kFloat, false, /*copy=*/true).contiguous();
    ranks.broadcast(
        std::span<float>{numbers.data_ptr<float>(), static_cast<size_t>(numbers.numel())});
    weight.copy_(numbers);
  }
}

/// One update, on any rank. On rank 0 it leaves the whole batch's gradients, and returns its loss.
double exchange(Ranks& ranks, Model& model, const Order& order, const TrainSettings& settings,
                at::Tensor& buffer) {
  using Slot = const at::Tensor&;
  const auto [rank, count] = ranks.in_job();
  const bool leads = rank == 0;
  const std::span<float> numbers = for_each_slot(model, buffer, [&](Slot weight, Slot slot) {
    if (leads) slot.copy_(weight);
  });
  ranks.broadcast(numbers);
  if (!leads) for_each_slot(model, buffer, [](Slot weight, Slot slot) { weight.copy_(slot); });

  const corpus::Batch all = counting(order.pairs.size());
  numbers.back() = static_cast<float>(
      add_gradients(model, order.pairs, corpus::share_of(order.pairs, all, rank, count), settings,
                    {.update = order.update, .rank = rank}));

  for_each_slot(model, buffer, [&](Slot weight, Slot slot) {
    slot.copy_(weight.grad());
    if (!leads) weight.grad().zero_();
  });
  ranks.sum(numbers);
  if (leads)
    for_each_slot(model, buffer, [](Slot weight, Slot slot) { weight.grad().copy_(slot); });
  return numbers.back();
}

}  // namespace

Crew::~Crew() {
  if (in_update_) return;
  std::string nothing;
  ranks_.broadcast(nothing);
  ranks_.leave();
}

void Crew::brief(std::string briefing) { ranks_.broadcast(briefing); }

double Crew::add_gradients(Model& model, const corpus::EncodedCorpus& corpus,
                           std::span<const int64_t> pairs, const TrainSettings& settings,
                           int64_t update) {
  std::string order = write_order(update, corpus, pairs);
  in_update_ = true;
  ranks_.broadcast(order);
  if (!buffer_.defined()) share_frozen(ranks_, model);
  const double loss = exchange(ranks_, model, read_order(order), settings, buffer_);
  in_update_ = false;
  return loss;
}

std::string await_message(Ranks& ranks) {
  std::string message;
  ranks.broadcast(message);
  if (message.empty()) ranks.leave();
  return message;
}

void serve_updates(Ranks& ranks, Model& model, const TrainSettings& settings) {
  at::Tensor buffer;
  for_each_slot(model, buffer, [](const at::Tensor& weight, const at::Tensor&) {
    weight.mutable_grad() = at::zeros_like(weight);
  });
  bool is_first = true;
  for (std::string order; !(order = await_message(ranks)).empty(); is_first = false) {
    if (is_first) share_frozen(ranks, model);
    exchange(ranks, model, read_order(order), settings, buffer);
  }
}

}  // namespace attnlab
