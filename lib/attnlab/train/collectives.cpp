#include <ATen/DeviceGuard.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <attnlab/base/log.h>
#include <attnlab/train/collectives.h>

#include <ranges>
#include <vector>

namespace attnlab {
namespace {

/// A rank's parent is its number without the lowest bit that is set.
int parent_rank(int rank) { return rank & (rank - 1); }

/// Those with the fewest ranks below them come first.
std::vector<int> child_ranks(Ranks::Place place) {
  std::vector<int> children;
  for (int bit = 1; (place.index & bit) == 0 && place.index + bit < place.count; bit *= 2) {
    children.push_back(place.index + bit);
  }
  return children;
}

/// `numbers` itself if the ranks can reach it, or else room for it on the host.
at::Tensor within_reach(const Ranks& ranks, const at::Tensor& numbers) {
  if (numbers.is_cpu() || ranks.reaches_gpus()) return numbers;
  log::once(log::Level::info,
            "gradients pass through the host; mpirun --mca opal_cuda_support true keeps them on "
            "the GPUs");
  return at::empty(numbers.sizes(), at::dtype(at::kFloat).pinned_memory(numbers.is_cuda()));
}

/// MPI knows nothing of the work that is queued on a device. Reading a number waits for it.
std::span<float> settled_memory(const at::Tensor& numbers) {
  static_cast<void>(numbers.view(-1)[0].item<float>());
  return {numbers.data_ptr<float>(), static_cast<size_t>(numbers.numel())};
}

void send_tensor(Ranks& ranks, const at::Tensor& numbers, int to) {
  const at::Tensor reached = within_reach(ranks, numbers);
  if (!reached.is_same(numbers)) reached.copy_(numbers);
  ranks.send(settled_memory(reached), to);
}

void receive_tensor(Ranks& ranks, const at::Tensor& numbers, int from) {
  const at::Tensor reached = within_reach(ranks, numbers);
  ranks.receive(settled_memory(reached), from);
  if (!reached.is_same(numbers)) numbers.copy_(reached);
}

}  // namespace

void broadcast_from_rank_zero(Ranks& ranks, const at::Tensor& numbers) {
  const at::DeviceGuard current(numbers.device());  // MPI works in the thread's CUDA context.
  const Ranks::Place place = ranks.in_job();
  if (place.index > 0) receive_tensor(ranks, numbers, parent_rank(place.index));
  const std::vector<int> children = child_ranks(place);
  for (const int child : std::views::reverse(children)) send_tensor(ranks, numbers, child);
}

void sum_on_rank_zero(Ranks& ranks, const at::Tensor& numbers) {
  const at::DeviceGuard current(numbers.device());
  const Ranks::Place place = ranks.in_job();
  for (const int child : child_ranks(place)) {
    const at::Tensor theirs = at::empty_like(numbers);
    receive_tensor(ranks, theirs, child);
    numbers.add_(theirs);
  }
  if (place.index > 0) send_tensor(ranks, numbers, parent_rank(place.index));
}

}  // namespace attnlab
