#include <corpus/helpers.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

namespace attnlab::corpus {
namespace {

int64_t count_words(const std::string& sentence) { return std::ranges::count(sentence, ' ') + 1; }

const ParallelText& short_sentences() {
  static const ParallelText text =
      load_train(data_from("{task: grammar, train_size: 100000, min_words: 3, max_words: 9}"));
  return text;
}

/// Some sources match the shell pattern `english`, and the targets of all those match `german`.
void check_translations(const std::string& english, const std::string& german) {
  const ParallelText& text = short_sentences();
  int64_t matches = 0;
  for (size_t pair = 0; pair < text.size(); ++pair) {
    if (fnmatch(english.c_str(), text.sources[pair].c_str(), 0) != 0) continue;
    ++matches;
    CAPTURE(text.sources[pair], text.targets()[pair], german);
    REQUIRE(fnmatch(german.c_str(), text.targets()[pair].c_str(), 0) == 0);
  }
  CAPTURE(english);
  CHECK(matches > 0);
}

TEST_CASE("copy repeats its letters, and reverse turns them round") {
  const std::string keys = ", train_size: 50, symbols: 3}";
  const ParallelText copy = load_train(data_from("{task: copy" + keys));
  CHECK(copy.sources == copy.targets());
  const ParallelText reverse = load_train(data_from("{task: reverse" + keys));
  std::set<char> letters;
  for (size_t pair = 0; pair < reverse.size(); ++pair) {
    const std::string& source = reverse.sources[pair];
    CHECK(reverse.targets()[pair] == std::string(source.rbegin(), source.rend()));
    letters.insert(source.begin(), source.end());
  }
  CHECK(letters == std::set{' ', 'a', 'b', 'c'});
}

TEST_CASE("dev and test sentences are distinct and never occur in training, whatever its seed") {
  const std::string task = GENERATE("copy, symbols: 5", "grammar");
  const std::string keys = "{task: " + task + ", max_words: 5, dev_size: 60, test_size: 70";
  const ParallelText train = load_train(data_from(keys + ", train_size: 5000, seed: 2}"));
  const ParallelText dev = load_dev(data_from(keys + "}"));
  const ParallelText test = load_test(data_from(keys + "}"), "test");
  CHECK(train.size() == 5000);
  std::set<std::string> all(train.sources.begin(), train.sources.end());
  const size_t trained = all.size();
  all.insert(dev.sources.begin(), dev.sources.end());
  all.insert(test.sources.begin(), test.sources.end());
  CHECK(all.size() == trained + 60 + 70);
}

TEST_CASE("a generated set depends on its seed and not on the sizes of the others") {
  const std::string hash = load_dev(data_from("{task: grammar}")).hash;
  CHECK(load_dev(data_from("{task: grammar, train_size: 7, test_size: 7}")).hash == hash);
  CHECK(load_dev(data_from("{task: grammar, seed: 2}")).hash != hash);
}

TEST_CASE("generated sentences have every length in the range, and no other") {
  const std::string task = GENERATE("reverse", "grammar");
  const auto [low, high] = GENERATE(table<int64_t, int64_t>({{4, 30}, {3, 3}, {60, 61}}));
  const auto data = data_from(
      fmt::format("{{task: {}, train_size: 1000, min_words: {}, max_words: {}}}", task, low, high));
  std::set<int64_t> lengths;
  for (const std::string& source : load_train(data).sources) lengths.insert(count_words(source));
  CHECK(*lengths.begin() == low);
  CHECK(*lengths.rbegin() == high);
  CHECK(std::ssize(lengths) == high - low + 1);
}

TEST_CASE("a task with too few different sentences is refused") {
  CHECK_THAT(refusal([] { load_dev(data_from("{task: copy, symbols: 2, max_words: 3}")); }),
             ContainsSubstring("too few different sentences"));
}

TEST_CASE("German phrases agree in gender, case and number") {
  const auto [english, german] = GENERATE(table<std::string, std::string>({
      {"The old man ", "Der alte Mann"},
      {"An old man ", "Ein alter Mann"},
      {"A young child ", "Ein junges Kind"},
      {"The old women ", "Die alten Frauen"},
      {"Two old men ", "Zwei alte Männer"},
      {"sees the old man", "den alten Mann"},
      {"sees the boy.", "den Jungen"},
      {"finds a new book", "ein neues Buch"},
      {"helps the old woman", "der alten Frau"},
      {"with the children", "mit den Kindern"},
      {"with two men", "mit zwei Männern"},
      {"for a man", "für einen Mann"},
      {"in the garden.", "im Garten"},
      {"in the school.", "in der Schule"},
      {"of the man", "des Mannes"},
      {"of the woman", "der Frau"},
  }));
  check_translations("*" + english + "*", "*" + german + "*");
}

TEST_CASE("German verbs come second in a main clause and last in any other") {
  const auto [english, german] = GENERATE(table<std::string, std::string>({
      {"The man has come.", "Der Mann ist gekommen."},
      {"The man has seen *", "Der Mann hat * gesehen*"},
      {"He can see *", "Er kann * sehen*"},
      {"Today the man sleeps*", "Heute schläft der Mann*"},
      {"* gives the book to the *", "*gibt *de[mnr] * das Buch*"},
      {"* because the * has slept.", "*, weil d* geschlafen hat."},
      {"* because * sees *", "*, weil * sieht[,.]*"},
      {"Because * sleeps, the man sleeps.", "Weil * schläft, schläft der Mann."},
      {"* woman, who sees *", "* Frau, die * sieht[,.]*"},
      {"* man, whom * sees[,.]*", "* Mann, den * sieht[,.]*"},
      {"* men, whom * helps[,.]*", "* Männer*, denen * hilft[,.]*"},
  }));
  check_translations(english, german);
}

TEST_CASE("an English sentence has one translation") {
  const ParallelText& text = short_sentences();
  std::map<std::string, std::string> translations;
  size_t conflicts = 0;
  for (size_t pair = 0; pair < text.size(); ++pair) {
    const auto known = translations.emplace(text.sources[pair], text.targets()[pair]).first;
    if (known->second != text.targets()[pair]) ++conflicts;
  }
  CHECK(translations.size() < text.size());
  CHECK(conflicts == 0);
}

}  // namespace
}  // namespace attnlab::corpus
