#include <ATen/ATen.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/layout.h>
#include <attnlab/ops/rows.h>

#include <algorithm>
#include <numeric>

namespace attnlab {

Layout::Layout(std::vector<int64_t> lengths) {
  Spans spans;
  spans.starts.reserve(lengths.size());
  for (const int64_t length : lengths) {
    spans.starts.push_back(spans.tokens);
    spans.tokens += length;
    spans.longest = std::max(spans.longest, length);
  }
  spans.lengths = std::move(lengths);
  spans_ = std::make_shared<const Spans>(std::move(spans));
}

Layout Layout::uniform(int64_t count, int64_t length) {
  return Layout(std::vector<int64_t>(count, length));
}

Layout Layout::in_slots(std::span<const int64_t> slots, int64_t capacity, int64_t length) {
  Spans spans{{slots.begin(), slots.end()},
              std::vector<int64_t>(slots.size(), length),
              std::ssize(slots) * length,
              length};
  for (int64_t& start : spans.starts) start *= capacity;
  return Layout(std::move(spans));
}

Layout Layout::select(std::span<const int64_t> sentences, int64_t padded_length) const {
  Spans spans;
  spans.longest = padded_length;
  for (const int64_t sentence : sentences) {
    spans.starts.push_back(starts()[sentence]);
    spans.lengths.push_back(lengths()[sentence]);
    spans.tokens += lengths()[sentence];
  }
  return Layout(std::move(spans));
}

std::vector<int64_t> Layout::longest_first() const {
  std::vector<int64_t> order = counting(size());
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return lengths()[i]; });
  return order;
}

std::vector<int64_t> Layout::positions(int64_t rows) const {
  std::vector<int64_t> result(rows);
  for (int64_t i = 0; i < size(); ++i) {
    TORCH_CHECK(starts()[i] + lengths()[i] <= rows, "a sentence lies outside its ", rows, " rows");
    std::iota(result.begin() + starts()[i], result.begin() + starts()[i] + lengths()[i], 0);
  }
  return result;
}

std::vector<int64_t> counting(int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Tensor index_tensor(std::span<const int64_t> indices, at::Device device) {
  const Tensor result = at::empty({std::ssize(indices)}, at::kLong);
  std::ranges::copy(indices, result.data_ptr<int64_t>());
  return ops::upload(result, device);
}

Packed pack_tokens(std::span<const Sentence> sentences, at::Device device) {
  std::vector<int64_t> tokens;
  std::vector<int64_t> lengths;
  for (const Sentence sentence : sentences) {
    tokens.insert(tokens.end(), sentence.begin(), sentence.end());
    lengths.push_back(std::ssize(sentence));
  }
  return {index_tensor(tokens, device), Layout(std::move(lengths))};
}

Tensor pad(const Tensor& rows, const Layout& layout) {
  std::vector<int64_t> indices;
  indices.reserve(layout.size() * layout.longest());
  for (int64_t i = 0; i < layout.size(); ++i) {
    for (int64_t position = 0; position < layout.longest(); ++position) {
      indices.push_back(layout.starts()[i] + std::min(position, layout.lengths()[i] - 1));
    }
  }
  return ops::gather_rows(rows, index_tensor(indices, rows.device()))
      .unflatten(0, {layout.size(), layout.longest()});
}

Tensor unpad(const Tensor& padded, const Layout& layout) {
  Tensor rows = padded.flatten(0, 1);
  if (rows.size(0) == layout.tokens()) return rows;
  std::vector<int64_t> indices;
  indices.reserve(layout.tokens());
  for (int64_t i = 0; i < layout.size(); ++i) {
    for (int64_t position = 0; position < layout.lengths()[i]; ++position) {
      indices.push_back(i * padded.size(1) + position);
    }
  }
  return ops::gather_rows(rows, index_tensor(indices, rows.device()));
}

}  // namespace attnlab
