#include <attnlab/text/records.h>
#include <corpus/helpers.h>

namespace attnlab::corpus::layouts_tests {
namespace {

using Sides = std::vector<Lines>;
using text::auto_source;
using text::auto_target;

/// As a file is read when only its path is given.
Sides read(const std::string& name, const std::string& bytes,
           const Lines& columns = {auto_source, auto_target}) {
  const TempFolder folder;
  text::RecordFile file{.path = folder.write(name, bytes),
                        .format = text::format_by_name(name).value_or(text::Format::tsv),
                        .fields = {},
                        .format_is_guess = true};
  for (const std::string& column : columns) file.fields.push_back({{column}});
  return text::read_records(file);
}

const Lines english{"a small dog", "the old house", "we go home", "it is late", "they eat bread"};
const Lines german{"ein Hund", "das alte Haus", "wir gehen heim", "es ist spät", "sie essen Brot"};

/// `row` has {0} for the row's number, {1} for English and {2} for German.
std::string rows(const std::string& row, const std::string& between = "") {
  std::string all;
  for (size_t index = 0; index < english.size(); ++index) {
    all += (index > 0 ? between : "") +
           fmt::format(fmt::runtime(row), index, english[index], german[index]);
  }
  return all;
}

const std::string json_list = "[" + rows(R"({{"en": "{1}", "de": "{2}"}})", ",") + "]";

TEST_CASE("headers, row numbers and wrappings are not sentences, whichever side is read") {
  const auto [name, bytes] = GENERATE(table<std::string, std::string>({
      {"a.csv", rows("{1},{2}\n")},
      {"a.csv", ",en,de\n" + rows("{0},{1},{2}\n")},
      {"a.tsv", "\tQuelle\tZiel\n" + rows("{0}\t{1}\t{2}\n")},
      {"a.csv", ",0,1\n" + rows("{0},{1},{2}\n")},
      {"a.csv", "0,1\n" + rows("{1},{2}\n")},
      {"a.csv", "Unnamed: 0,English sentences,Deutsch\n" + rows("{0},{1},{2}\n")},
      {"a.csv", "My pairs;;\n;;\nkey;en-GB;de_DE\n" + rows("menu.x;{1};{2}\n")},
      {"a.csv", "Exported pairs,\n" + rows("{1},{2}\n")},
      {"a.csv", "en|de\n" + rows("{1}|{2}\n")},
      {"a.csv", "targetString,sourceLang,sourceString\n" + rows("{2},en,{1}\n")},
      {"a.csv", "en,de,note\n" + rows("{1},{2},seen by Ann\n")},
      {"a.tsv", "src\ttgt\n" + rows("{1}\t{2}\n", "src\ttgt\n")},
      {"a.tsv", "\"en\"\t\"de\"\n" + rows("\"{0}\"\t{1}\t{2}\n")},
      {"a.csv", "summary,document\n" + rows("{2},{1}\n")},
      {"a.jsonl", rows(R"({{"completion": "{2}", "prompt": "{1}"}})", "\n")},
      {"a.tsv", rows("100{0}\t{1}\t{2}\n")},
      {"a.tsv", rows("1{0}\t{1}\t77\t{2}\n")},
      {"a.txt", rows("{1}\t{2}\tCC-BY 2.0\n")},
      {"a.en-de", rows("{1} ||| {2}\r\n")},
      {"a.json", rows(R"({{"id": "{0}", "translation": {{"en": "{1}", "de": "{2}"}}}})", "\n")},
      {"a.jsonl", rows(R"({{"en": "{1}", "de": "{2}", "q": NaN, "r": -Infinity}})", "\n")},
      {"a.txt", json_list},
      {"a.json",
       R"({"version": 1.0, "tags": {"0": ["x"]}, "set": {"data": )" + json_list + "}, \"n\": 5}"},
      {"a.json",
       R"({"schema": {"fields": [{"name": "en", "type": "string"}]}, "data": )" + json_list + "}"},
      {"a.json", R"({"columns": ["target", "source"], "index": [0, 1, 2, 3, 4], "data": [)" +
                     rows(R"(["{2}", "{1}"])", ",") + "]}"},
      {"a.sdlxliff", "<xliff>" +
                         rows("<trans-unit><source>{1}</source><target>{2}</target></trans-unit>") +
                         "</xliff>"},
      {"export", "<?xml version='1.0'?>\n<tmx><header srclang='en-US'/>" +
                     rows("<tu><tuv lang='de'><seg>{2}</seg></tuv><tuv lang='en'><seg>{1}</seg>"
                          "</tuv></tu>") +
                     "</tmx>"},
  }));
  CAPTURE(name, bytes);
  CHECK(read(name, bytes) == Sides{english, german});
  CHECK(read(name, bytes, {auto_source}) == Sides{english});
  CHECK(read(name, bytes, {auto_target}) == Sides{german});
}

TEST_CASE("a table that does not show its header or its columns is refused with the key") {
  const auto [name, bytes, key] = GENERATE(table<std::string, std::string, std::string>({
      {"a.tsv", "Quelle\tZiel\n" + rows("{1}\t{2}\n"), "header: true or false"},
      {"a.tsv", "it\tes\ndog\tHund\n", "header: true or false"},
      {"a.csv", "en,de,fr\n" + rows("{1},{2},un chien\n"), "source_column"},
      {"a.csv", ",en\n" + rows("{0},{1}\n"), "source_column"},
      {"a.tsv", rows("{0}\t{1}\n"), "source_column"},
      {"a.tsv", rows("0.9{0}\t{1}\t{2}\n"), "source_column"},
      {"a.tsv", rows("doc-{0}\t{1}\t{2}\n"), "source_column"},
      {"a.tsv", rows("{1}\t{0}\t{2}\n"), "source_column"},
      {"a.tsv", rows("utt{0}\t{1}\n"), "source_column"},
      {"a.tsv", rows("news\t{1}\t{2}\n"), "source_column"},
      {"a.tsv", rows("en\tde\t{1}\t{2}\n"), "source_column"},
      {"a.csv", "text,translation,source\n" + rows("{1},{2},wiki\n"), "source_column"},
      {"a.csv", "id,source,domain\n" + rows("a{0},{1},news\n") + rows("b{0},{1},web\n"),
       "source_column"},
      {"a.csv", "question,context,answer\n" + rows("{1},{2},1\n"), "source_column"},
      {"a.csv", "instruction,input,output\n" + rows("Translate this.,{1},{2}\n"), "source_column"},
      {"a.tsv", "Text in English\tText in German\n" + rows("{1}\t{2}\n"), "header: true or false"},
      {"a.tsv", "1/0\tundefined\n5/1\t5\n4/2\t2\n9/3\t3\n", "header: true or false"},
      {"a.jsonl", rows(R"({{"id": {0}, "text": "{1}"}})", "\n"), "source_column"},
      {"a.json", R"({"en": {"0": "a", "1": "b"}, "de": {"0": "x", "1": "y"}})", "orient="},
      {"a.json", R"({"0": {"en": "a", "de": "x"}, "1": {"en": "b", "de": "y"}})", "orient="},
      {"a.json", R"({"en": ["a", "b"], "de": ["x", "y"]})", "orient="},
      {"a.json", "{\"train\": " + json_list + ", \"test\": " + json_list + "}", "\"train.en\""},
      {"a.json", "{\"data\": " + json_list, "truncated"},
      {"a.json", "{\"data\": [\n{\"en\": 1,\n}]}", "a.json:3: the record is not JSON"},
  }));
  CAPTURE(name, bytes);
  CHECK_THAT(refusal([file = name, text = bytes] { read(file, text); }), ContainsSubstring(key));
}

TEST_CASE("columns that are stated win, and the other side makes way for them") {
  CHECK(read("a.tsv", "1\tone\n2\ttwo\n", {"1", "2"}) == Sides{{"1", "2"}, {"one", "two"}});
  CHECK(read("a.tsv", "1\tone\n2\ttwo\n", {"1", auto_target}) == Sides{{"1", "2"}, {"one", "two"}});
  CHECK(read("a.csv", ",en,de\n" + rows("{0},{1},{2}\n"), {"de", auto_target}) ==
        Sides{german, english});
  const std::string two = R"({"train": [{"en": "a", "de": "b"}], "test": )" + json_list + "}";
  CHECK(read("a.json", two, {"test.de", "test.en"}) == Sides{german, english});
  CHECK(read("a.json", "{\"data\": " + json_list + "}", {"de", "en"}) == Sides{german, english});
}

TEST_CASE("words, numbers and short first rows are pairs like any other") {
  for (const std::string bytes :
       {"Go.\tGeh.\nHi.\tHallo!\n", "no\tnein\ndog\tHund\n", "ab\tba\ncd\tdc\n",
        "aa\tɑ ɑ\nabbey\tæ b i\n", "word\twords\ndog\tdogs\n",
        "a\tə\nant\tæ n t\nape\te ɪ p\narm\tɑ ɹ m\nart\tɑ ɹ t\nask\tæ s k\n",
        "21\t12\n13\t31\n10\t01\n", "3+4\t7\n1+1\t2\n2+3\t5\n9+0\t9\n"}) {
    CAPTURE(bytes);
    CHECK(read("a.tsv", bytes).front().front() == bytes.substr(0, bytes.find('\t')));
  }
  CHECK(read("a.jsonl", R"({"a": "NaN \"NaN", "b": NaN})", {"a", "b"}) ==
        Sides{{"NaN \"NaN"}, {""}});
}

TEST_CASE("a header is known above words, numbers and a single column") {
  CHECK(read("a.tsv", "word\tpronunciation\ndog\tdɒg\n") == Sides{{"dog"}, {"dɒg"}});
  CHECK(read("a.csv", "answer,question\n7,3 + 4\n2,1 + 1\n") ==
        Sides{{"3 + 4", "1 + 1"}, {"7", "2"}});
  CHECK(read("a.csv", "0\n" + rows("{2}\n"), {auto_target}) == Sides{german});
}

TEST_CASE("a null in the first JSON record does not hide its column") {
  std::string bytes = R"({"a": "one", "b": null, "set": "news"})";
  for (int copy = 0; copy < 2; ++copy) bytes += rows(R"({{"a": "{1}", "b": "{2}", "set": "web"}})");
  CHECK(read("a.jsonl", bytes).back().back() == german.back());
  CHECK_THAT(refusal([] { read("a.jsonl", "[\"a\", \"b\"]\n[\"c\"]\n[\"d\", \"e\"]\n"); }),
             ContainsSubstring("a.jsonl:2: the record has no text"));
}

TEST_CASE("a list under a key is streamed, however far it goes past a record's limit") {
  const std::string record =
      R"({"en": "a", "de": "b", "x": ")" + std::string(100'000, 'x') + "\"},";
  std::string bytes = R"({"data": [)";
  for (int count = 0; count < 200; ++count) bytes += record;
  CHECK(read("a.json", bytes + "]}", {"en", "de"}).front().size() == 200);
}

TEST_CASE("lines that are a table or markup are refused, unless their format is stated") {
  const auto [name, bytes] = GENERATE(table<std::string, std::string>({
      {"a", rows("{1}\t{2}\n")},
      {"a", rows("{1} ||| {2}\n")},
      {"a", rows("<seg id=\"{0}\">{1}</seg>\n")},
      {"a", rows("{{\"en\": \"{1}\"}}\n")},
      {"a", ",en\n" + rows("{0},{1}\n")},
      {"a", "en;de\n" + rows("{1};{2}\n")},
      {"a", "source\n" + rows("{1}\n")},
      {"a", "de\n" + rows("{2}\n")},
      {"a", "0\n" + rows("{2}\n")},
      {"a", ",de\n" + rows("{0}0,{2}\n")},
      {"a", "<refset>\n<doc>\n<title>x</title>\n<seg>a</seg>\n"},
      {"a.csv", rows("\"{1}, too\"\n")},
  }));
  CAPTURE(name, bytes);
  const TempFolder folder;
  folder.write(name, bytes);
  const std::string part = fmt::format("{{source: {0}, target: {0}", name);
  CHECK_THAT(refusal([&] { load_dev(files_in(folder, part + "}")); }),
             ContainsSubstring("format: lines"));
  CHECK(load_dev(files_in(folder, part + ", format: lines}")).sources.front() ==
        bytes.substr(0, bytes.find('\n')));
}

TEST_CASE("sentences that hold tags, or that follow a title, are lines") {
  const std::string bytes = GENERATE(rows("<p>{1}</p>\n"), rows("<g id='{0}'>{1}</g>\n"),
                                     rows("<H> {1} <R> n={0} <T>\n"), "Summary\n" + rows("{1}\n"));
  CHECK(read("a", bytes, {auto_source}).front().front() == bytes.substr(0, bytes.find('\n')));
}

TEST_CASE("a TSV file without tabs is one column, unless it looks like CSV") {
  CHECK(read("a.tsv", rows("{2}\n"), {auto_target}) == Sides{german});
  CHECK_THAT(refusal([] { read("a.tsv", rows("{1};{2}\n"), {auto_target}); }),
             ContainsSubstring("look like CSV"));
}

TEST_CASE("a no-break space in a tag loses no segment") {
  const std::string bytes = "<doc>\n<seg\u00A0id=\"1\">a</seg>\n<seg id=\"2\">b</seg></doc>";
  CHECK(read("a.sgm", bytes, {auto_source}) == Sides{{"a", "b"}});
  CHECK_THAT(refusal([&] { read("a.xml", bytes, {auto_source}); }),
             ContainsSubstring("a.xml:2: the XML is damaged"));
}

TEST_CASE("a TMX unit with an empty side is skipped and counted") {
  const TempFolder folder;
  const std::string start = "<tu><tuv lang='en'><seg>a</seg></tuv><tuv lang='de'>";
  folder.write("a.tmx",
               "<tmx>" + start + "<seg/></tuv></tu>" + start + "<seg>A</seg></tuv></tu></tmx>");
  CHECK_THAT(
      logged([&] { CHECK(load_dev(files_in(folder, "{file: a.tmx}")).targets() == Lines{"A"}); }),
      ContainsSubstring("skipped 1 unit"));
  CHECK(load_dev(files_in(folder, "{file: a.tmx, untranslated: keep}")).size() == 2);
}

TEST_CASE("XLIFF units that are untranslated, wholly or in part, are skipped and counted") {
  const std::string marks = "<mrk mtype='seg' mid='1'>a</mrk> <mrk mtype='seg' mid='2'>b</mrk>";
  const std::string start = "<trans-unit><source>a b</source>";
  const std::string half =
      "<seg-source>" + marks + "</seg-source><target><mrk mtype='seg' mid='1'>A</mrk>";
  const std::string unit = GENERATE_COPY(
      start + "<target state='new'>a b</target></trans-unit>",
      start + "<target state='needs-translation'>a b</target></trans-unit>",
      start + half + "<mrk mtype='seg' mid='2'/></target></trans-unit>",
      start + "<target state='needs-l10n'>a b</target></trans-unit>",
      start + half + "</target></trans-unit>",
      start +
          "<target>a b</target><sdl:seg-defs><sdl:seg "
          "origin='source'/></sdl:seg-defs></trans-unit>",
      "<trans-unit translate='no'><source>a b</source><target>a b</target></trans-unit>",
      "<unit><segment state='initial'><source>a b</source><target>a b</target></segment></unit>");
  CAPTURE(unit);
  const TempFolder folder;
  folder.write("a.xlf", "<xliff>" + start + half +
                            " <mrk mtype='seg' mid='2'>B</mrk></target></trans-unit>" + unit +
                            "</xliff>");
  CHECK_THAT(
      logged([&] { CHECK(load_dev(files_in(folder, "{file: a.xlf}")).targets() == Lines{"A B"}); }),
      ContainsSubstring("skipped 1 unit"));
  CHECK(load_dev(files_in(folder, "{file: a.xlf, untranslated: keep}")).size() == 2);
}

TEST_CASE("the code for a line break is a space, and other codes are nothing") {
  const std::string code =
      GENERATE("<x ctype='lb'/>", " <ph type='lb'>x</ph> ", "<ph subType='xlf:lb'/>",
               "<ph>&lt;br/></ph>", "<x equiv-text='&#10;'/>", "<ph>&lt;BR></ph>",
               "<ph disp='&lt;br/>'/>", "<ph>\\line </ph>", "<ph>&lt;mq:ch val=\"\n\" /></ph>");
  CHECK(read("a.xlf", "<xliff><trans-unit><source>a<x/>b</source><target>a" + code +
                          "b</target></trans-unit></xliff>") == Sides{{"ab"}, {"a b"}});
}

TEST_CASE("the code for a line break is nothing too, if the config says so") {
  const TempFolder folder;
  folder.write("a.xlf",
               "<xliff><trans-unit><source>a</source><target>a<x ctype='lb'/>b</target>"
               "</trans-unit></xliff>");
  CHECK(load_dev(files_in(folder, "{file: a.xlf}")).targets() == Lines{"a b"});
  CHECK(load_dev(files_in(folder, "{file: a.xlf, line_break_codes: drop}")).targets() ==
        Lines{"ab"});
}

TEST_CASE("XLIFF 2 may keep what a code stands for beside the segments") {
  CHECK(read("a.xlf",
             "<xliff><unit><originalData><data id='1'>&lt;br/></data><data id='2'>&lt;b></data>"
             "</originalData><segment><source>a<ph dataRef='2'/>b</source><target>a<ph "
             "dataRef='1'/>b</target></segment></unit></xliff>") == Sides{{"ab"}, {"a b"}});
}

TEST_CASE("a TMX file's direction follows its header, and not its first unit") {
  const std::string units =
      "<tu><tuv lang='de'><seg>allein</seg></tuv></tu><tu><tuv lang='de'><seg>Hund</seg></tuv>"
      "<tuv lang='en'><seg>dog</seg></tuv></tu></tmx>";
  CHECK(read("a.tmx", "<tmx><header srclang='en'/>" + units) == Sides{{"dog"}, {"Hund"}});
  CHECK(read("a.tmx", "<tmx><header srclang='en'/>" + units, {auto_target}) ==
        Sides{{"allein", "Hund"}});
  CHECK(read("a.tmx",
             "<tmx><header srclang='*all*'/><tu srclang='en'><tuv lang='de'><seg>Hund</seg></tuv>"
             "<tuv lang='en'><seg>dog</seg></tuv></tu></tmx>") == Sides{{"dog"}, {"Hund"}});
  for (const std::string header :
       {"<tmx><header srclang='*all*'/>", "<tmx><header srclang='fr'/>"}) {
    CHECK_THAT(refusal([&] { read("a.tmx", header + units); }), ContainsSubstring("source_column"));
  }
}

}  // namespace
}  // namespace attnlab::corpus::layouts_tests
