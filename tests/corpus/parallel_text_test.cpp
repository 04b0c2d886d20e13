#include <corpus/helpers.h>

namespace attnlab::corpus {
namespace {

ParallelText table_of(const std::string& bytes, const std::string& keys = "") {
  const TempFolder folder;
  folder.write("t.tsv", bytes);
  const DataSettings data = files_in(folder, "{tsv: t.tsv" + keys + "}");
  ParallelText streamed = load_train(data);
  CHECK(streamed.sources == load_dev(data).sources);
  CHECK(streamed.references == load_dev(data).references);
  return streamed;
}

TEST_CASE("each part is read alone, and a test set may have several references") {
  const TempFolder folder;
  folder.write("s", "a\rb\nc\n");
  folder.write("t", "x\r\ny");
  folder.write("u", "X\nY\n");
  const auto data = files_in(folder, "{source: s, target: t}",
                             "test:\n  two: {source: s, target: [t, u]}\n"
                             "  absent: {source: nowhere, target: t}\n");
  CHECK(data.test_sets == Lines{"two", "absent"});
  CHECK(load_train(data).sources == Lines{"a\rb", "c"});
  CHECK(load_dev(data).targets() == Lines{"x", "y"});
  CHECK(load_test(data, "two").references == std::vector<Lines>{{"x", "y"}, {"X", "Y"}});
  CHECK(load_test(data, "two").hash != load_dev(data).hash);
  CHECK_THAT(refusal([&] { load_test(data, "absent"); }), ContainsSubstring("nowhere"));
}

TEST_CASE("files of unequal length are refused with both names and counts") {
  const TempFolder folder;
  const std::string source = folder.write("s", "a\nb\nc\n");
  const std::string target = folder.write("t", "a\nb\nc\nd\n");
  CHECK(refusal([&] { load_train(files_in(folder, "{source: s, target: t}")); }) ==
        source + " has 3 lines but " + target + " has 4");
  CHECK(refusal([&] { load_train(files_in(folder, "{source: t, target: s}")); }) ==
        target + " has 4 lines but " + source + " has 3");
  CHECK(refusal([&] { load_dev(files_in(folder, "{source: s, target: t}")); }) ==
        source + " has 3 lines but " + target + " has 4");
}

TEST_CASE("a table gives the same pairs and hash however it is laid out") {
  const TempFolder folder;
  folder.write("s", "a \"b\"\nc\n");
  folder.write("t", "x\ny\n");
  const ParallelText clean = load_train(files_in(folder, "{source: s, target: t}"));
  const auto [bytes, keys] = GENERATE(table<std::string, std::string>({
      {"a \"b\"\tx\nc\ty\n", ""},
      {"a \"b\" \tx\t0.9\r\nc\ty\t0.1\r\n\t\t\r\n\r\n", ""},
      {"\"a \"\"b\"\"\"\tx\nc\ty\n", ""},
      {"en\tde\na \"b\"\tx\nc\ty\n", ", header: true"},
      {"1\tx\ta \"b\"\n2\ty\tc\n", ", source_column: 3, target_column: 2"},
      {"id\tDE \ten\n1\tx\ta \"b\"\n2\ty\tc\n", ", source_column: en, target_column: de"},
  }));
  const ParallelText text = table_of(bytes, keys);
  CHECK(text.sources == clean.sources);
  CHECK(text.references == clean.references);
  CHECK(text.hash == clean.hash);
  CHECK(table_of("a \"b\"\tx\nc\tz\n").hash != clean.hash);
}

TEST_CASE("quotes that no spreadsheet wrote stay text") {
  CHECK(table_of("\"Go!\"\tx\nHe said \"no\"\ty\n").sources == Lines{"\"Go!\"", "He said \"no\""});
}

TEST_CASE("a faulty table is refused with its line") {
  const auto cause = [](const std::string& bytes, const std::string& keys = "") {
    return refusal([&] { table_of(bytes, keys); });
  };
  CHECK_THAT(cause("a\tx\nb\n"), ContainsSubstring("t.tsv:2: the row has 1 of the 2"));
  CHECK_THAT(cause("en\tde\na\tb\tx\n", ", header: true"),
             ContainsSubstring("t.tsv:2: the row has 3"));
  CHECK_THAT(cause("a\tx\nb\tc\ty\n"), ContainsSubstring("t.tsv:2: the row has 3"));
  CHECK_THAT(cause("en\tde\n", ", source_column: fr"),
             ContainsSubstring("no column is named \"fr\""));
  CHECK_THAT(cause("en\ten\n", ", source_column: en"), ContainsSubstring("more than one"));
  CHECK_THAT(cause("a\tx\n", ", source_column: 0"), ContainsSubstring("from 1"));
  CHECK_THAT(cause("en\tde\n", ", header: true"), ContainsSubstring("no sentences"));
}

TEST_CASE("faulty data settings are refused") {
  static const std::string both = "train: {tsv: a}\ndev: {tsv: a}\n";
  const auto [yaml, cause] = GENERATE(table<std::string, std::string>({
      {"train: {source: a, target: b}", "dev.source"},
      {"dev: {tsv: a}\ntrain: {source: a, target: [b, c]}", "one target file"},
      {both + "test: {dev: {tsv: a}}", "cannot name a test set"},
      {both + "test: {/up: {tsv: a}}", "cannot name a test set"},
      {"{task: copy, corpus: multi30k}", "corpus"},
      {"{source: en, target: de}", "\"corpus\" is missing"},
      {"{train_size: 5}", "\"task\" is missing"},
      {"{task: grammar, symbols: 5}", "symbols"},
      {"{task: copy, min_words: 9, max_words: 8}", "above max_words"},
      {"{corpus: multi30k, target: cs, test_sets: {mscoco: true}}", "no mscoco in cs"},
  }));
  CHECK_THAT(refusal([text = yaml] { data_from(text); }), ContainsSubstring(cause));
}

TEST_CASE("a config without data is refused only when data is needed") {
  const DataSettings data = data_from("{}");
  CHECK_THAT(refusal([&] { load_train(data); }), ContainsSubstring("names no data"));
}

}  // namespace
}  // namespace attnlab::corpus
