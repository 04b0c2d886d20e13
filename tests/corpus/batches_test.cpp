#include <attnlab/base/random.h>
#include <attnlab/corpus/batches.h>
#include <corpus/helpers.h>
#include <support/config_text.h>

#include <algorithm>
#include <numeric>

namespace attnlab::corpus {
namespace {

EncodedCorpus with_target_lengths(const std::vector<size_t>& lengths) {
  EncodedCorpus corpus;
  for (const size_t length : lengths) corpus.add(std::vector{1}, std::vector<int32_t>(length, 1));
  return corpus;
}

/// Ten targets of each length from 1 to 10.
EncodedCorpus hundred_pairs() {
  std::vector<size_t> lengths(100);
  for (size_t pair = 0; pair < lengths.size(); ++pair) lengths[pair] = (pair % 10) + 1;
  return with_target_lengths(lengths);
}

std::vector<Batch> plan_of(const std::string& yaml, uint64_t seed = 1, int64_t epoch = 0) {
  return plan_epoch(hundred_pairs(), testing::from_text(yaml, read_batch_settings), seed, epoch);
}

Batch first_pairs(size_t count) {
  Batch pairs(count);
  std::iota(pairs.begin(), pairs.end(), 0);
  return pairs;
}

TEST_CASE("an epoch holds each pair once, in an order that only the seed and epoch decide") {
  const std::string yaml = GENERATE("batch_tokens: 5", "batch_tokens: 40", "batch_sentences: 7",
                                    "{batch_tokens: 40, group_by_length: true}");
  Batch all;
  for (const Batch& batch : plan_of(yaml)) all.insert(all.end(), batch.begin(), batch.end());
  std::ranges::sort(all);
  CHECK(all == first_pairs(100));
  CHECK(plan_of(yaml, 1, 2) == plan_of(yaml, 1, 2));
  CHECK(plan_of(yaml, 1, 2) != plan_of(yaml, 1, 3));
  CHECK(plan_of(yaml, 1, 2) != plan_of(yaml, 2, 1));
}

TEST_CASE("batches are as full as their limit allows") {
  const std::vector<Batch> batches = plan_of("batch_tokens: 40");
  for (const Batch& batch : batches) {
    int64_t tokens = 0;
    for (const int64_t pair : batch) tokens += (pair % 10) + 1;
    CHECK(tokens <= 40);
    CHECK((tokens > 30 || &batch == &batches.back()));
  }
  CHECK(plan_of("batch_sentences: 30").front().size() == 30);
  CHECK(plan_of("batch_sentences: 30").back().size() == 10);
  CHECK_THAT(refusal([] { plan_of("{batch_tokens: 9, batch_sentences: 9}"); }),
             ContainsSubstring("batch_sentences"));
}

TEST_CASE("grouping by length gives batches of one length, in a random order") {
  const auto uniform = [](const Batch& batch) {
    return std::ranges::all_of(batch, [&](int64_t pair) { return pair % 10 == batch[0] % 10; });
  };
  const std::vector<Batch> grouped = plan_of("{batch_sentences: 10, group_by_length: true}");
  CHECK(std::ranges::all_of(grouped, uniform));
  CHECK_FALSE(
      std::ranges::is_sorted(grouped, {}, [](const Batch& batch) { return batch[0] % 10; }));
  CHECK(std::ranges::none_of(plan_of("batch_sentences: 10"), uniform));
}

TEST_CASE("a batch splits into the fewest parts, of about equal size") {
  const EncodedCorpus even = with_target_lengths({2, 2, 2, 2, 2, 2});
  CHECK(split_batch(even, first_pairs(6), 12) == std::vector<Batch>{first_pairs(6)});
  CHECK(split_batch(even, first_pairs(6), 11) == std::vector<Batch>{{0, 1, 2}, {3, 4, 5}});
  CHECK(split_batch(with_target_lengths({2, 20, 2, 2}), first_pairs(4), 5) ==
        std::vector<Batch>{{0}, {1}, {2, 3}});
}

Batch joined(const std::vector<Batch>& parts) {
  Batch all;
  for (const Batch& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

TEST_CASE("for any lengths and limits, planning, counting, splitting and sharing lose no pair") {
  Random random(GENERATE(range(0, 300)));
  std::vector<size_t> lengths(1 + random.below(80));
  const size_t longest = 1 + random.below(40);
  for (size_t& length : lengths) length = 1 + random.below(longest);
  const EncodedCorpus corpus = with_target_lengths(lengths);
  const Batch all = first_pairs(lengths.size());
  const BatchSettings settings{random.below(4) == 0 ? BatchUnit::sentences : BatchUnit::tokens,
                               static_cast<int64_t>(1 + random.below(100)), random.below(2) == 0};

  const std::vector<int64_t> counts = count_batches(corpus, settings, 5, 3);
  for (const int64_t epoch : {0, 1, 2}) {
    const std::vector<Batch> plan = plan_epoch(corpus, settings, 5, epoch);
    CHECK(std::ssize(plan) == counts.at(epoch));
    CHECK(std::ranges::is_permutation(joined(plan), all));
    CHECK(std::ranges::all_of(plan, [&](const Batch& batch) {
      const bool by_tokens = settings.unit == BatchUnit::tokens;
      return batch.size() == 1 ||
             (by_tokens ? corpus.target_tokens(batch) : std::ssize(batch)) <= settings.size;
    }));
  }
  CHECK(joined(split_batch(corpus, all, settings.size)) == all);

  const int ranks = 1 + static_cast<int>(random.below(9));
  std::vector<Batch> shares;
  for (int rank = 0; rank < ranks; ++rank) {
    shares.push_back(share_of(corpus, all, rank, ranks));
    CHECK(corpus.target_tokens(shares.back()) <=
          (corpus.target_tokens(all) / ranks) + static_cast<int64_t>(longest) + 1);
  }
  CHECK(joined(shares) == all);
}

}  // namespace
}  // namespace attnlab::corpus
