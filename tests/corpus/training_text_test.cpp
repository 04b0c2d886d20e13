#include <attnlab/base/files.h>
#include <attnlab/base/replaced.h>
#include <attnlab/corpus/training_pairs.h>
#include <corpus/helpers.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

namespace attnlab::corpus {
namespace {

std::vector<std::filesystem::path> cached_files(const std::string& name) {
  std::vector<std::filesystem::path> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache_folder(), absent)) {
    if (entry.path().filename() == name) found.push_back(entry.path());
  }
  return found;
}

TEST_CASE("empty and over-long training pairs are dropped and named, also from the cache") {
  const TempFolder folder;
  folder.write("t", "en\tde\na\tA\n\tB\nc\t\u200B\nd d\tD\ne e e\tE\n");
  const auto data = files_in(folder, "{tsv: t, header: true}");
  TrainingText text = open_train(data);
  const Vocabularies words = learn_from("{type: word}", load_train(data));
  for (const bool cached : {false, true}) {
    if (cached) text.for_each = [](const TakePair&) { FAIL("the text was read again"); };
    TrainingPairs pairs;
    CHECK_THAT(logged([&] { pairs = encode_training(text, words, 2, 1); }),
               ContainsSubstring("2 training pairs with an empty side: lines 3, 4") &&
                   ContainsSubstring("line 6"));
    CHECK(pairs.empty_lines == std::vector<int64_t>{3, 4});
    CHECK(pairs.long_lines == std::vector<int64_t>{6});
    REQUIRE(pairs.corpus.size() == 2);
    CHECK(words.source->decode(pairs.corpus.source(1)) == "d d");
    CHECK(words.target->decode(pairs.corpus.target(1)) == "D");
    CHECK(pairs.corpus.target_tokens(std::vector<int64_t>{0, 1}) == 4);
  }
  CHECK(encode_training(open_train(data), words, 3, 1).corpus.size() == 3);
  CHECK(load_dev(data).size() == 5);
  CHECK_THAT(refusal([&] { encode_training(as_training_text(text_of({"a"}, {""})), words, 2, 1); }),
             ContainsSubstring("no training pair is left"));
}

TEST_CASE("several threads keep the pairs in order, and a damaged cache is made again") {
  const DataSettings data = data_from("{task: reverse, train_size: 7000}");
  const ParallelText lines = load_train(data);
  const Vocabularies words = learn_from("{type: word}", lines);
  const auto check_pairs = [&] {
    const EncodedCorpus pairs = encode_training(open_train(data), words, 99, 3).corpus;
    ParallelText decoded;
    const TakePair add = decoded.appender();
    for (int64_t pair = 0; pair < pairs.size(); ++pair) {
      add(words.source->decode(pairs.source(pair)), words.target->decode(pairs.target(pair)));
    }
    CHECK((decoded.sources == lines.sources && decoded.references == lines.references));
  };
  check_pairs();
  const std::filesystem::path file = cached_files("pairs.bin").at(0);
  std::string changed = read_file(file);
  changed[400] ^= 1;
  for (const std::string& damage : {changed, changed.substr(0, 999), std::string()}) {
    write_file(file, damage);
    CHECK_THAT(logged(check_pairs), ContainsSubstring("pairs.bin is damaged"));
  }
}

TEST_CASE("a large file's hash is remembered until the file changes, even to the same size") {
  const TempFolder folder;
  std::string lines;
  for (int line = 0; line < 100'000; ++line) lines += "a\n";
  const std::filesystem::path file = folder.write("s", lines);
  const DataSettings data = files_in(folder, "{source: s, target: s}");
  const std::string hash = open_train(data).hash;
  CHECK(cached_files("summary.cbor").empty());  // So fresh a file could change within the second.
  const auto settle = [] { std::this_thread::sleep_for(std::chrono::milliseconds(3100)); };
  settle();
  CHECK(open_train(data).hash == hash);

  const TrainingText opened = open_train(data);
  const std::string planted(64, 'f');
  const std::filesystem::path summary = cached_files("summary.cbor").at(0);
  write_file(summary, "damaged");
  CHECK(open_train(data).counts.source.words == 100'000);
  write_file(summary, replaced(read_file(summary), hash, planted));
  CHECK(open_train(data).hash == planted);

  const auto modified = std::filesystem::last_write_time(file);
  folder.write("s", lines.replace(0, 1, "b"));
  std::filesystem::last_write_time(file, modified);
  settle();
  CHECK(open_train(data).hash != planted);
  CHECK(open_train(data).hash != hash);
  CHECK_THAT(refusal([&] { opened.for_each([](auto, auto) {}); }),
             ContainsSubstring("changed while it was being read"));
}

TEST_CASE("training text from a pipe can be used again, and is the same data as the file") {
  const TempFolder folder;
  const std::string rows = "a\tx\nb\ty\n";
  folder.write("file", rows);
  REQUIRE(mkfifo((folder / "pipe").c_str(), S_IRWXU) == 0);
  const std::jthread writer([&] { std::ofstream(folder / "pipe") << rows; });
  for (int use = 0; use < 2; ++use) {
    const ParallelText text = load_train(files_in(folder, "{tsv: pipe}"));
    CHECK(text.targets() == Lines{"x", "y"});
    CHECK(text.hash == open_train(files_in(folder, "{tsv: file}")).hash);
  }
}

}  // namespace
}  // namespace attnlab::corpus
