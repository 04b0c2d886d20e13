#include <attnlab/base/counted.h>
#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/base/mapped_file.h>
#include <attnlab/corpus/cache.h>
#include <attnlab/corpus/map_pairs.h>
#include <attnlab/corpus/training_pairs.h>
#include <attnlab/corpus/unknowns.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

// A cached file holds, in the machine's byte order:
//   int32  the ids, and one of padding if their count is odd
//   int64  the offsets, the empty pairs' lines, the long pairs' lines
//   int64  the lengths of those three lists
//   64 digits, the SHA-256 of all that
namespace attnlab::corpus {
namespace {

/// Part of the cache's key: raise it when the layout or the encoding changes.
constexpr int encoded_version = 2;

template <typename Number>
std::string_view bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

/// Removes the last `count` numbers from `bytes`, and returns them.
template <typename Number>
std::span<const Number> take_last(std::string_view& bytes, size_t count) {
  bytes.remove_suffix(count * sizeof(Number));
  return {reinterpret_cast<const Number*>(bytes.data() + bytes.size()), count};
}

void write_encoded(const std::filesystem::path& path, const TrainingText& text,
                   const Vocabularies& vocabularies, int64_t max_length, int threads) {
  OutputFile file(path);
  Sha256 hash;
  const auto write = [&](const auto& numbers) {
    file.write(bytes_of(numbers));
    hash.update(bytes_of(numbers));
  };
  std::vector<int64_t> offsets{0};
  offsets.reserve((2 * text.size) + 1);
  std::vector<int64_t> empty_lines;
  std::vector<int64_t> long_lines;

  const auto encode = [&](const std::string& source, const std::string& target) {
    const EncodedSource encoded = encode_source(vocabularies, source, max_length);
    return std::array{encoded.ids, encode_target(vocabularies, encoded, target, max_length)};
  };
  const auto keep = [&](int64_t line, const auto& sides) {
    const PairFate fate = fate_of(sides[0], sides[1], max_length);
    if (fate != PairFate::kept) {
      (fate == PairFate::empty_side ? empty_lines : long_lines).push_back(line);
      return;
    }
    for (const std::vector<int32_t>& ids : sides) {
      write(ids);
      offsets.push_back(offsets.back() + std::ssize(ids));
    }
  };
  if (text.is_running) {
    write(std::vector{vocabularies.target->end_id()});
    offsets.push_back(1);
    map_pairs(
        text, "encoding", threads,
        [&](const std::string& /*source*/, const std::string& passage) {
          return vocabularies.target->encode_running(passage);
        },
        [&](int64_t /*line*/, const std::vector<int32_t>& ids) {
          write(ids);
          offsets.back() += std::ssize(ids);
        });
  } else {
    map_pairs(text, "encoding", threads, encode, keep);
  }
  write(std::vector<int32_t>(offsets.back() % 2));
  std::vector<int64_t> lengths;
  for (const auto* list : {&offsets, &empty_lines, &long_lines}) {
    write(*list);
    lengths.push_back(std::ssize(*list));
  }
  write(lengths);
  file.write(hash.hex());
  file.commit();
}

/// Nothing if the file is damaged.
std::optional<TrainingPairs> map_encoded(const std::filesystem::path& path) {
  constexpr size_t hash_digits = 64;
  const auto file = std::make_shared<const MappedFile>(path);
  std::string_view bytes = file->bytes();
  if (bytes.size() <= hash_digits) return std::nullopt;
  bytes.remove_suffix(hash_digits);
  if (!file->bytes().ends_with(sha256(bytes))) return std::nullopt;

  const auto lengths = take_last<int64_t>(bytes, 3);
  const auto long_lines = take_last<int64_t>(bytes, lengths[2]);
  const auto empty_lines = take_last<int64_t>(bytes, lengths[1]);
  const auto offsets = take_last<int64_t>(bytes, lengths[0]);
  const auto ids = take_last<int32_t>(bytes, bytes.size() / sizeof(int32_t));
  return TrainingPairs{EncodedCorpus({file, ids, offsets}),
                       {empty_lines.begin(), empty_lines.end()},
                       {long_lines.begin(), long_lines.end()}};
}

TrainingPairs cached_pairs(const TrainingText& text, const Vocabularies& vocabularies,
                           int64_t max_length, int threads) {
  const CacheEntry entry(
      "pairs", fmt::format("{} {} {} {} {} {} {}{:8}", encoded_version, vocabularies.extended,
                           text.hash, text.first_line, sha256(vocabularies.source->model()),
                           sha256(vocabularies.target->model()), text.is_running ? 0 : max_length,
                           fmt::join(vocabularies.prefix, "")));
  const std::filesystem::path file = entry.folder() / "pairs.bin";
  if (std::filesystem::exists(file)) {
    if (auto pairs = map_encoded(file)) return std::move(*pairs);
    log::warn("{} is damaged; encoding the text again", file.string());
  }
  write_encoded(file, text, vocabularies, max_length, threads);
  if (auto pairs = map_encoded(file)) return std::move(*pairs);
  throw std::runtime_error(file.string() + ": it does not read back as it was written");
}

void report_dropped(const TrainingText& text, std::span<const int64_t> lines,
                    const std::string& reason) {
  if (lines.empty()) return;
  const auto first = lines.first(std::min<size_t>(lines.size(), 10));
  log::once(log::Level::warning, fmt::format("{}: dropped {} with {}: {}", text.name,
                                             counted(lines.size(), "training pair"), reason,
                                             list_lines(first, std::ssize(lines))));
}

}  // namespace

PairFate fate_of(std::span<const int32_t> source, std::span<const int32_t> target,
                 int64_t max_length) {
  if (source.size() == 1 || target.size() == 1) return PairFate::empty_side;
  const int64_t longest = std::max(std::ssize(source), std::ssize(target)) - 1;
  return longest > max_length ? PairFate::too_long : PairFate::kept;
}

TrainingPairs encode_training(const TrainingText& text, const Vocabularies& vocabularies,
                              int64_t max_length, int threads) {
  TrainingPairs pairs = cached_pairs(text, vocabularies, max_length, threads);
  if (text.is_running) pairs.corpus.cut_into_windows(max_length, /*for_training=*/true);
  report_dropped(text, pairs.empty_lines, "an empty side");
  report_dropped(text, pairs.long_lines,
                 fmt::format("over {} pieces (data.max_length)", max_length));
  if (pairs.corpus.size() == 0) {
    throw InputError({text.name},
                     fmt::format("no training pair is left: {} with an empty side, {} longer than "
                                 "data.max_length",
                                 pairs.empty_lines.size(), pairs.long_lines.size()));
  }
  return pairs;
}

std::string list_lines(std::span<const int64_t> shown, int64_t count) {
  return fmt::format("line{} {}{}", count == 1 ? "" : "s", fmt::join(shown, ", "),
                     std::ssize(shown) < count ? ", ..." : "");
}

}  // namespace attnlab::corpus
