#include <ATen/ATen.h>
#include <attnlab/kernels/tile_program.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/groups.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/pair_attention.h>
#include <attnlab/ops/rows.h>

#include <algorithm>
#include <bit>

namespace attnlab::ops {
namespace {

/// In pairs. A padded row of queries or keys costs as much as several.
int64_t padded_cost(int64_t queries, int64_t keys) { return queries * keys + 8 * (queries + keys); }

/// A group may cost this much more than its members would alone, and then as much again as the
/// calls of a further group would.
constexpr double most_padding = 1.15;
constexpr double cost_of_group = 6000, cost_of_gpu_group = 400'000;

}  // namespace

std::vector<Group> like_groups(const Pairing& pairing, at::Device device, KeyPadding padding) {
  const double group_cost = device.is_cpu() ? cost_of_group : cost_of_gpu_group;
  const Layout keys = keys_of_hypotheses(pairing);
  const std::span<const int64_t> query_counts = pairing.queries.lengths();
  std::vector<int64_t> key_counts(keys.lengths().begin(), keys.lengths().end());
  const bool steady = padding == KeyPadding::steady;
  for (int64_t& count : key_counts) {
    const auto rounded =
        static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(count, 16)));
    if (steady) count = std::min(rounded, keys.longest());
  }
  const auto own_cost = [&](int64_t i) { return padded_cost(query_counts[i], key_counts[i]); };
  std::vector<int64_t> order = counting(keys.size());
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) {
    return std::pair(steady ? key_counts[i] : 0, own_cost(i));
  });

  std::vector<Group> groups;
  for (auto next = order.begin(); next != order.end();) {
    std::vector<int64_t> members;
    int64_t most_queries = 0, most_keys = 0, alone = 0;
    for (; next != order.end(); ++next) {
      const int64_t queries = std::max(most_queries, query_counts[*next]);
      const int64_t width = std::max(most_keys, key_counts[*next]);
      alone += own_cost(*next);
      const int64_t together = (std::ssize(members) + 1) * padded_cost(queries, width);
      if (static_cast<double>(together) > most_padding * static_cast<double>(alone) + group_cost ||
          (steady && width != key_counts[*next])) {
        break;
      }
      members.push_back(*next);
      most_queries = queries;
      most_keys = width;
    }
    std::ranges::sort(members);
    groups.push_back({members,
                      {pairing.queries.select(members, most_queries),
                       keys.select(members, most_keys), pairing.heads, pairing.causal}});
  }
  return groups;
}

HeadRows::HeadRows(const Tensor& rows, int64_t stored_heads) : stored_heads_(stored_heads) {
  if (!rows.defined()) return;
  const int64_t count = rows.size(0) * stored_heads;
  flat_ = first_rows(rows.reshape({count, -1}), count);
}

Tensor HeadRows::padded(const Layout& layout, int64_t heads) const {
  if (!flat_.defined()) return {};
  const Tensor indices = at::empty({layout.size() * heads * layout.longest()}, at::kLong);
  auto* index = indices.data_ptr<int64_t>();
  for (int64_t i = 0; i < layout.size(); ++i) {
    const int64_t first = layout.starts()[i], last = layout.lengths()[i] - 1;
    for (int64_t head = 0; head < heads; ++head) {
      const int64_t stored = head / (heads / stored_heads_);
      for (int64_t position = 0; position < layout.longest(); ++position) {
        *index++ = (first + std::min(position, last)) * stored_heads_ + stored;
      }
    }
  }
  return widen(gather_rows(flat_, upload(indices, flat_.device())))
      .view({layout.size(), heads, layout.longest(), -1});
}

Tensor unpad_groups(std::span<const Tensor> padded, std::span<const Group> groups,
                    const Layout& queries) {
  const int64_t heads = padded[0].size(1);
  std::vector<int64_t> indices(queries.tokens() * heads);
  std::vector<Tensor> flat;
  int64_t offset = 0;
  for (size_t g = 0; g < groups.size(); ++g) {
    const Layout& own = groups[g].pairing.queries;
    for (int64_t i = 0; i < own.size() * heads; ++i, offset += own.longest()) {
      for (int64_t position = 0; position < own.lengths()[i / heads]; ++position) {
        indices[(own.starts()[i / heads] + position) * heads + i % heads] = offset + position;
      }
    }
    flat.push_back(padded[g].flatten(0, 2));
  }
  const Tensor all = flat.size() == 1 ? flat[0] : at::cat(flat);
  return gather_rows(all, index_tensor(indices, all.device())).view({queries.tokens(), -1});
}

Tensor join_groups(std::span<const Tensor> padded, std::span<const Group> groups,
                   const Pairing& batch) {
  Tensor all = padded[0].new_zeros(
      {batch.queries.size(), padded[0].size(1), batch.queries.longest(), batch.keys.longest()});
  for (size_t g = 0; g < groups.size(); ++g) {
    all.narrow(2, 0, padded[g].size(2))
        .narrow(3, 0, padded[g].size(3))
        .index_copy_(0, index_tensor(groups[g].members, all.device()), padded[g]);
  }
  return all;
}

Tensor padded_draws(formula::Op op, kernels::Dropout draw, const Group& group, const Pairing& batch,
                    at::Device device) {
  const Layout& queries = group.pairing.queries;
  const int64_t keys = group.pairing.keys.longest();
  Tensor draws = at::empty({queries.size(), batch.heads, queries.longest(), keys},
                           at::device(device).dtype(at::kFloat));
  if (!device.is_cpu()) {
    if (op == formula::Op::kept) return at::dropout(draws.fill_(1), draw.probability, true);
    return draw.probability > 0 ? draws.normal_() : draws.zero_();
  }
  std::vector<int64_t> firsts;
  for (int64_t i = 0; i < queries.size() * batch.heads; ++i) {
    for (int64_t position = 0; position < queries.longest(); ++position) {
      const int64_t row = queries.starts()[i / batch.heads] + position;
      firsts.push_back((row * batch.heads + i % batch.heads) * batch.keys.longest());
    }
  }
  kernels::fill_draws(op, draw, firsts, matrix_of(draws.view({-1, keys})));
  return draws;
}

}  // namespace attnlab::ops
