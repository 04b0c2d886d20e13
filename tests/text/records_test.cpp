#include <attnlab/text/links.h>
#include <attnlab/text/records.h>
#include <corpus/helpers.h>

namespace attnlab::corpus::records_tests {
namespace {

using Sides = std::vector<Lines>;

Sides read(const std::string& name, const std::string& bytes, const Lines& columns = {"1", "2"}) {
  const TempFolder folder;
  text::RecordFile file{
      folder.write(name, bytes), text::format_by_name(name).value_or(text::Format::scan), {}};
  for (const std::string& column : columns) file.fields.push_back({{column}});
  return text::read_records(file);
}

const Sides clean{{"Yes, \"now\"", "two lines"}, {"Ja; jetzt", "zwei Zeilen ü"}};

TEST_CASE("every format gives the same pairs, however it was saved") {
  const auto [name, bytes] = GENERATE(table<std::string, std::string>({
      {"a.csv", "en,de\n\"Yes, \"\"now\"\"\",Ja; jetzt\n\"two\nlines\",zwei Zeilen ü\n"},
      {"a.CSV",
       "\uFEFFMy pairs;;\r\n;;\r\nid;EN;de\r\n1;\"Yes, \"\"now\"\"\";\"Ja; jetzt\"\r\n;;\r\n\r\n"
       "2;\"two\r\nlines\";zwei Zeilen ü\r\n;;"},
      {"a.csv", "de, en\nJa; jetzt, \"Yes, \"\"now\"\"\"\nzwei Zeilen ü, two lines\n"},
      {"a.csv", "sep=|\nen|de\nYes, \"now\"|Ja; jetzt\ntwo lines|zwei Zeilen ü\n"},
      {"a.tsv",
       "en\tde\tnote\n\"Yes, \"\"now\"\"\"\tJa; jetzt\tx\ntwo lines\t\"zwei\nZeilen\nü\"\ty\n"},
      {"a.jsonl",
       "\uFEFF{\"en\": \"Yes, \\\"now\\\"\", \"de\": \"Ja; jetzt\"}\r\n\r\n"
       "{\"de\": \"zwei Zeilen \\u00fc\", \"x\": [\"}\"], \"en\": \"two\\nlines\"}"},
      {"a.json",
       "[\n {\"en\": \"Yes, \\\"now\\\"\",\n \"de\": \"Ja; jetzt\"},\n"
       " {\"en\": \"two lines\", \"de\": \"zwei Zeilen ü\"}\n]\n"},
      {"a.tmx",
       "<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE tmx SYSTEM 'tmx14.dtd'><tmx>"
       "<header srclang='en-GB' x='>'/><body><!-- <tu> --><tu><tuv xml:lang='DE'><seg>Ja; jetzt"
       "</seg></tuv><tuv lang='en-GB'><seg>Yes, "
       "<bpt>&lt;b></bpt>&quot;<hi>now</hi>\"</seg></tuv></tu>"
       "<tu><tuv lang='de'><seg>allein</seg></tuv></tu><tu><tuv lang='en-GB'><seg>two\n  lines"
       "</seg></tuv><tuv lang='de'><seg><![CDATA[zwei]]> Zeilen "
       "\xFC</seg></tuv></tu></body></tmx>"},
      {"a.xlf",
       "<xliff><file source-language='en' target-language='de'><trans-unit><source>Yes, <g>\"now\""
       "</g></source><target>Ja; <ph>x</ph>jetzt</target><alt-trans><target>no</target></alt-trans>"
       "</trans-unit><trans-unit><source>new</source><target/></trans-unit><trans-unit><source>two "
       "lines</source><target>zwei Zeilen &#252;</target></trans-unit></file></xliff>"},
      {"a.xliff",
       "<x:xliff srcLang='en' trgLang='de'><x:file><x:unit><x:segment><x:source>Yes, \"now\""
       "</x:source><x:target>Ja; jetzt</x:target></x:segment><x:segment><x:source>two lines"
       "</x:source><x:target>zwei <x:pc>Zeilen</x:pc> "
       "ü</x:target></x:segment></x:unit></x:file></x:xliff>"},
      {"a.xml",
       "<dataset><doc><src lang='en'><p><seg id='1'>Yes, \"now\"</seg><seg id='2'>two "
       "lines</seg></p></src>"
       "<hyp lang='de' system='s'><seg id='1'>no</seg></hyp><ref lang='de' translator='A'><p><seg "
       "id='2'>"
       "zwei Zeilen ü</seg><seg id='1'>Ja; jetzt</seg></p></ref></doc></dataset>"},
  }));
  CAPTURE(name, bytes);
  CHECK(read(name, bytes, {"en", "de"}) == clean);
  if (name != "a.tsv" && bytes.front() == '<') CHECK(read(name, bytes) == clean);
}

TEST_CASE("segments are read from SGML, where < and & may be text") {
  const std::string sgml =
      "<refset a=b>\n<doc><title>No</title>\n<seg id=1> R&D &amp; a < b </seg>\n<SEG "
      "id=\"2\"></SEG></doc>";
  CHECK(read("a.sgm", sgml, {"2"}) == Sides{{"R&D & a < b", ""}});
}

TEST_CASE("JSON's columns are dotted keys or places in a list") {
  CHECK(read("a.json", R"({"t": {"en": "a", "x.y": ["b", 7]}})", {"t.en", "t.x.y.2"}) ==
        Sides{{"a"}, {"7"}});
  CHECK(read("a.jsonl", "[\"a\", \"b\"]\n[\"c\", null]\n") == Sides{{"a", "c"}, {"b", ""}});
  CHECK(read("a.jsonl",
             "{\"t\": {\"x\": \"a\", \"y\": \"b\"}}\n{\"t\": {\"y\": \"d\", \"x\": \"c\"}}") ==
        Sides{{"a", "c"}, {"b", "d"}});
}

TEST_CASE("records survive the borders between blocks") {
  Sides sides(2);
  std::string json;
  std::string tmx = "<tmx>";
  for (int number = 0; number < 5000; ++number) {
    const std::string& source = sides[0].emplace_back("größer " + std::to_string(number * 7919));
    const std::string& target = sides[1].emplace_back(1 + (number % 37), 'x');
    json += fmt::format("{{\"en\": \"{}\", \"de\": \"{}\", \"z\": \"\\\\\"}}\n", source, target);
    tmx += fmt::format(
        "<tu><!-- </tu> --><tuv lang='en'><seg>{}</seg></tuv><tuv "
        "lang='de'><seg>{}</seg></tuv></tu>",
        source, target);
  }
  CHECK((read("a.jsonl", json, {"en", "de"}) == sides));
  CHECK((read("a.tmx", tmx + "</tmx>") == sides));
}

TEST_CASE("a faulty file is refused with its line and cause") {
  static const std::string unit =
      "<tu><tuv lang='en'><seg>a</seg></tuv><tuv lang='de'><seg>b</seg></tuv></tu>\n";
  const auto [name, bytes, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"a.csv", "a,b\n\"c,d\ne,f\n", "a.csv:2: a quoted field does not end"},
      {"a.csv", "a,b\n\"c\" said,d\n", "a.csv:2: text follows a closing"},
      {"a.csv", "a,b\nc,d\ne,f,g\n", "a.csv:3: the row has 3 fields"},
      {"a.jsonl", "[\"a\", \"b\"]\n[\"c\", ", "a.jsonl:2: the JSON record does not end"},
      {"a.jsonl", "[\"a\", \"b\"]\n['c', 'd']", "a.jsonl:2: the record is not JSON"},
      {"a.jsonl", "[\"a\", \"b\"]\n[\"caf\xE9\", \"d\"]", "a.jsonl:2: byte 0xE9"},
      {"a.json", "[[\"a\", \"b\"],", "the JSON list does not end"},
      {"a.json", R"({"id": 1, "x": "a", "y": "b"})", R"(its columns are "id", "x", "y")"},
      {"a.json", "{\"a\":" + std::string(1000, '['), "limit of 100"},
      {"a.tmx", "<tmx>\n" + unit, "<tmx> does not end"},
      {"a.tmx", "<tmx>\n" + unit + "<tu>\n<tuv></tu></tmx>", "a.tmx:4: the XML is damaged"},
      {"a.tmx", "<tmx>" + unit + "<tu><tuv lang='fr'/></tu></tmx>", "languages: en, de, fr"},
      {"a.tmx", "<!DOCTYPE tmx [<!ENTITY x SYSTEM 'other.txt'>]><tmx>" + unit + "</tmx>",
       "never expands"},
      {"a.xml", "plain text\n", "no TMX or XLIFF unit"},
      {"a.sgm", "<seg>a</seg>", "segments of one side"},
      {"a.txt", "IN: a OUT: A\nb B\n", "a.txt:2: expected \"IN:"},
  }));
  CHECK_THAT(refusal([file = name, text = bytes] { read(file, text); }), ContainsSubstring(cause));
  CHECK_THAT(refusal([] { read("a.tmx", "<tmx>" + unit + "</tmx>", {"en", "fr"}); }),
             ContainsSubstring("the file has de, en"));
}

TEST_CASE("what a table leaves out is mentioned") {
  CHECK_THAT(logged([] { read("a.tsv", "a\tb\tc\n"); }), ContainsSubstring("not used: 3"));
  CHECK_THAT(logged([] { read("a.csv", "English,German\na,b\n"); }),
             ContainsSubstring(R"(the header is "English", "German")"));
  CHECK_THAT(logged([] { CHECK(read("a.csv", "Title,\na,b\n") == Sides{{"a"}, {"b"}}); }),
             ContainsSubstring("a title"));
  CHECK(logged([] { read("a.csv", "no,nein\n"); }).empty());
}

TEST_CASE("speech that is quoted over two rows of a corpus stays two rows") {
  CHECK(read("a.tsv", "a\t\"b\nc\"\td\ne\tf\n") == Sides{{"a", "c\"", "e"}, {"\"b", "d", "f"}});
}

TEST_CASE("links are read in both formats, from either first number") {
  const TempFolder folder;
  const Lines links{"0-0 1p2", "", "2-0"};
  CHECK(text::read_links({folder.write("a", "1?2 0p0 0-0\n\n2-0\n")}) == links);
  CHECK(text::read_links({folder.write("b", "2p3 1-1\n\n3-1\n"), 1}) == links);
  CHECK(text::read_links({folder.write("c", "0001 1 1 S\n1 2 3 P\n3 3 1\n3 0 2 S\n")}) == links);
  CHECK(text::read_links({.path = folder / "a", .target_first = true}) ==
        Lines{"0-0 2p1", "", "0-2"});
  CHECK_THAT(refusal([&] { text::read_links({folder / "a", 1}); }),
             ContainsSubstring("a:1: there is a word 0"));
  CHECK_THAT(refusal([&] { text::read_links({folder.write("d", "0-0\nword\n")}); }),
             ContainsSubstring("d:2"));
}

}  // namespace
}  // namespace attnlab::corpus::records_tests
