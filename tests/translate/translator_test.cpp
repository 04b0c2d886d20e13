#include <attnlab/search/beam_search.h>
#include <attnlab/text/line_chunks.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/translator.h>
#include <run/toy_run.h>
#include <sys/stat.h>

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <set>

namespace attnlab::testing {
namespace {

using Lines = std::vector<std::string>;

/// A model that has learned to reverse.
RunModel reverser() {
  static const RunModel model = [] {
    const ToyRun run(reverse_task + "model: " + small_rnn);
    run.execute();
    return load_run_model(run.folder, run.options.runtime);
  }();
  return model;
}

TEST_CASE("lines come back in order, and blank ones as empty", "[translator]") {
  const Lines lines{"a b c d e f", "", "   ", "\u200b", "h g b a", "c d e f g"};
  const Lines expected{"f e d c b a", "", "", "", "a b g h", "g f e d c"};
  CHECK(Translator(reverser()).best(lines, {}) == expected);
  CHECK(Translator(reverser(), {.batch_tokens = 1}).best(lines, {}) == expected);
}

std::string words_of_a(int count, const std::string& last) {
  std::string line;
  for (int word = 1; word < count; ++word) line += "a ";
  return line + last;
}

TEST_CASE("a line is read whole up to 16,384 pieces, and refused past that", "[translator]") {
  Translator translator(reverser(), {.beam = 1});
  const std::vector<int64_t> caps{1, 1};
  const auto found =
      translator.translate(Lines{words_of_a(16'384, "b"), words_of_a(16'384, "c")}, 1, {}, caps);
  CHECK(found[0][0].log_probability != found[1][0].log_probability);
  CHECK_THROWS_WITH(translator.best(Lines{"a b", words_of_a(16'385, "b"), "c"}, {"input", 1}),
                    Catch::Matchers::StartsWith("input:2: the line has over 16384 pieces"));
}

TEST_CASE("validation cuts outputs short only if many do not end", "[translator]") {
  RunModel run = reverser();
  corpus::ParallelText dev{"dev", 1, Lines(20, "a b c d"), {Lines(20, "d c b a")}, ""};
  const auto words = [](const std::string& line) { return std::ranges::count(line, ' ') + 1; };
  CHECK(translate_to_validate(run, dev) == dev.targets());

  // Now an output has 20 tokens for each of its source's, at least.
  run.decode = std::make_shared<SearchSettings>(SearchSettings{.beam = 1, .min_length_ratio = 20});
  for (const std::string& line : translate_to_validate(run, dev)) CHECK(words(line) == 4 + 50);
  RunModel chosen = run;
  chosen.decode = std::make_shared<SearchSettings>(
      SearchSettings{.beam = 1, .min_length_ratio = 20, .cuts_back = false});
  CHECK(words(translate_to_validate(chosen, dev).back()) >= 80);
  std::fill(dev.sources.begin() + 1, dev.sources.end(), "");
  CHECK(words(translate_to_validate(run, dev).front()) >= 80);
}

TEST_CASE("an n-best list is distinct, ordered and headed by the best line", "[translator]") {
  Translator translator(reverser(), {.beam = 5});
  const std::vector<Translation> list = translator.translate(Lines{"a b c d"}, 4, {}).front();
  REQUIRE(list.size() == 4);
  CHECK(list[0].text == "d c b a");
  CHECK(list[0].score == Catch::Approx(list[0].log_probability / std::pow((5 + 5) / 6.0, 0.6)));
  CHECK(std::ranges::is_sorted(list, std::greater{}, &Translation::score));
  CHECK(std::set{list[0].text, list[1].text, list[2].text, list[3].text}.size() == 4);
}

TEST_CASE("a file of several chunks keeps every line in its place", "[translator]") {
  std::string input;
  std::string expected;
  for (int repeat = 0; repeat < 1500; ++repeat) {
    input += "a b c d e\n\nh g f e\n";
    expected += "e d c b a\n\ne f g h\n";
  }
  const TempFolder folder;
  OutputFile output(folder / "output");
  Translator(reverser(), {.beam = 1}).translate_file({folder.write("input", input)}, output, {});
  output.commit();
  CHECK((folder.read("output") == expected));
  CHECK(text::LineChunks({folder / "input"}).next().size() < 4500);
}

TEST_CASE("a pipe's line is handed over while its writer waits", "[translator]") {
  const TempFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  text::LineChunks chunks({folder / "pipe"});
  std::ofstream writer(folder / "pipe");
  for (const std::string line : {"a", "second"}) {
    writer << line << '\n' << std::flush;
    CHECK(chunks.next() == Lines{line});
  }
  writer << "good\ncaf\xe9\n" << std::flush;
  CHECK(chunks.next() == Lines{"good"});
  CHECK_THROWS_WITH(chunks.next(), Catch::Matchers::ContainsSubstring("pipe:4"));
}

}  // namespace
}  // namespace attnlab::testing
