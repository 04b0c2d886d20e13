// The expected scores in this file are sacreBLEU 2.6.0's.

#include <cli/program.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::testing::scoring_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Catch::Matchers::WithinAbs;
using Words = std::vector<std::string>;

class ScoringFolder {
 public:
  ScoringFolder() {
    folder.write("ref", "A dog runs in the park.\nTwo men sit on a bench.\nIt rains all day.\n");
    folder.write("good", "A dog runs in a park.\nTwo men sit on a bench.\nIt rains all day.\n");
    folder.write("fair", "A dog runs in the park.\nTwo men are on a bench.\nIt rains today.\n");
    folder.write("poor", "A cat runs in a park.\nMen sit on a chair.\nRain all day.\n");
  }

  Outcome run(const Words& words, const std::string& input = "") const {
    return run_attnlab(words, {.input = input, .folder = folder.path()});
  }

  nlohmann::json json(Words words, const std::string& input = "") const {
    words.emplace_back("--json");
    const Outcome outcome = require_exit(run(words, input));
    return nlohmann::json::parse(outcome.out);
  }

  TempFolder folder;
};

void check_number(const nlohmann::json& number, double expected) {
  CHECK_THAT(number.get<double>(), WithinAbs(expected, 1e-5));
}

TEST_CASE_METHOD(ScoringFolder, "score prints BLEU and chrF with their signatures") {
  const Outcome outcome = run({"score", "ref", "-i", "good"});
  CHECK_THAT(outcome.out, ContainsSubstring("BLEU    81.74  nrefs:1|case:mixed|eff:no|tok:13a|"));
  CHECK(outcome.err.empty());
  const nlohmann::json result = json({"score", "ref"}, folder.read("good"));
  CHECK(result.size() == 2);
  check_number(result["bleu"]["score"], 81.737323);
  check_number(result["chrf"]["score"], 87.195613);
  CHECK(result["bleu"]["reference_length"] == 19);
}

TEST_CASE_METHOD(ScoringFolder, "score takes several references and a choice of metrics") {
  const nlohmann::json result =
      json({"score", "ref", "good", "-i", "poor", "-m", "BLEU", "chrf++"});
  CHECK(result.size() == 2);
  check_number(result["bleu"]["score"], 41.966230);
  check_number(result["chrf++"]["score"], 54.736393);
  CHECK(json({"score", "-m", "BLEU", "chrf++", "ref", "good", "-i", "poor"}) == result);
}

TEST_CASE_METHOD(ScoringFolder, "a byte-order mark, CRLF and trailing spaces leave a score alone") {
  folder.write("saved ré f",
               "\xEF\xBB\xBF"
               "A dog runs in the park. \r\nTwo men sit on a bench.\r\nIt rains all day.");
  CHECK(json({"score", "saved ré f", "-i", "good"}) == json({"score", "ref", "-i", "good"}));
}

TEST_CASE_METHOD(ScoringFolder, "Chinese is scored with zh, unless 13a is asked for") {
  folder.write("zh", "我今天很喜欢狗。\n");
  const std::string line = "我今天很喜欢猫。\n";
  const Outcome outcome = run({"score", "zh"}, line);
  CHECK_THAT(outcome.out, StartsWith("BLEU    70.71") && ContainsSubstring("|tok:zh|"));
  CHECK(outcome.err == "tokenize: zh, since the references are Chinese\n");
  CHECK_THAT(run({"score", "zh", "--tokenize", "13a"}, line).out, StartsWith("BLEU     0.00"));
  CHECK(run({"score", "zh", "-m", "chrf"}, line).err.empty());
  check_refusal(run({"score", "zh", "-m", "wer"}, line), {"zh: ", "cer", "--tokenize"});
  check_number(json({"score", "zh", "-m", "wer", "--tokenize", "none"}, line)["wer"]["score"], 100);
}

TEST_CASE_METHOD(ScoringFolder, "chrF leads where the references are single words") {
  folder.write("words", "gelaufen\ngesungen\n");
  CHECK_THAT(run({"score", "words", "-i", "words"}).out, StartsWith("chrF   100.00"));
}

TEST_CASE_METHOD(ScoringFolder, "pieces are joined and accents composed, on either side") {
  folder.write("clean", "Das Café hat eine Haustür.\n");
  folder.write("pieces", "Das Café hat eine Haus@@ tür.\n");
  folder.write("apart", "Das Cafe\u0301 hat eine Haustu\u0308r.\n");
  const auto [file, field, flag] = GENERATE(table<std::string, std::string, std::string>({
      {"pieces", "|subwords:bpe|", "--subwords=none"},
      {"apart", "|unicode:nfc|", "--no-nfc"},
  }));
  for (Words command : {Words{"score", file, "-i", "clean"}, Words{"score", "clean", "-i", file}}) {
    const nlohmann::json bleu = json(command)["bleu"];
    check_number(bleu["score"], 100);
    CHECK_THAT(bleu["signature"], ContainsSubstring(field));
    command.push_back(flag);
    CHECK(json(command)["bleu"]["score"] < 60);
  }
  check_refusal(run({"score", "pieces"}, "▁Das ▁Caf é\n"), {"two styles", "--subwords"});
}

TEST_CASE_METHOD(ScoringFolder, "tokenised text is scored as it is, but not against raw text") {
  folder.write("tok", "A dog runs in the park .\nTwo men sit on a bench .\nIt rains all day .\n");
  CHECK_THAT(run({"score", "tok", "-i", "tok"}).out, ContainsSubstring("|tok:none|"));
  check_refusal(run({"score", "ref", "-i", "tok"}), {"tok: the output is tokenised", "--tokenize"});
  check_refusal(run({"score", "tok", "-i", "ref"}), {"references are tokenised", "--tokenize"});
  check_number(json({"score", "ref", "-i", "tok", "--tokenize", "13a"})["bleu"]["score"], 100);
}

TEST_CASE_METHOD(ScoringFolder, "a sentence with no reference changes no score and no test") {
  for (const std::string file : {"ref", "good", "poor"}) {
    folder.write(file + "+", (file == "ref" ? "" : "A title") + ("\n" + folder.read(file)));
  }
  CHECK(json({"compare", "ref+", "--system", "a=good+", "--system", "b=poor+"})["systems"] ==
        json({"compare", "ref", "--system", "a=good", "--system", "b=poor"})["systems"]);
  const Outcome outcome = run({"score", "ref+", "-i", "good+"});
  CHECK_THAT(outcome.out, StartsWith("BLEU    81.74  nrefs:var|"));
  CHECK_THAT(outcome.err, ContainsSubstring("left out 1 sentence"));
  CHECK(json({"score", "ref+", "-i", "good+", "--literal"})["bleu"]["hypothesis_length"] == 21);
}

TEST_CASE_METHOD(ScoringFolder,
                 "flags say how XLIFF's line breaks and untranslated units are read") {
  folder.write("ref.xlf",
               "<xliff><trans-unit><source>a</source><target>a<x ctype='lb'/>b</target>"
               "</trans-unit><trans-unit><source>c</source><target state='new'>c</target>"
               "</trans-unit></xliff>");
  const auto exact = [&](Words flags, const std::string& output) {
    flags.insert(flags.begin(), {"score", "ref.xlf", "--metrics=exact"});
    return json(flags, output)["exact"]["score"];
  };
  check_number(exact({}, "a b\n"), 100);
  check_number(exact({"--line-break-codes=drop"}, "ab\n"), 100);
  check_number(exact({"--untranslated=keep"}, "a b\nd\n"), 50);
}

TEST_CASE_METHOD(ScoringFolder, "lowercase output is scored with a warning, or without case") {
  const std::string lower = "a dog runs in the park.\ntwo men sit on a bench.\nit rains all day.\n";
  const Outcome outcome = run({"score", "ref", "--quiet"}, lower);
  CHECK(outcome.code == 0);
  CHECK_THAT(outcome.err, ContainsSubstring("all lowercase"));
  const nlohmann::json result = json({"score", "ref", "--lowercase"}, lower);
  check_number(result["bleu"]["score"], 100);
  check_number(result["chrf"]["score"], 100);
}

TEST_CASE_METHOD(ScoringFolder, "score refuses what it cannot score, and says why") {
  folder.write("four", "a\nb\nc\nd\n");
  folder.write("latin", "a\ncaf\xE9\nc\n");
  folder.write("empty", "");
  check_refusal(run({"score", "four", "-i", "good"}), {"good has 3", "four has 4"});
  check_refusal(run({"score", "ref", "four", "-i", "good"}), {"four has 4", "ref has 3"});
  check_refusal(run({"score", "ref"}, folder.read("good") + "\n"), {"blank lines after line 3"});
  check_refusal(run({"score", "ref"}, std::string(2'000'000, '\n')), {"more than 1000003 lines"});
  check_refusal(run({"score", "ref", "-i", "latin"}), {"latin:2"});
  check_refusal(run({"score", "ref", "-i", "absent"}), {"absent"});
  check_refusal(run({"score", "empty", "-i", "empty"}), {"empty", "no lines"});
  check_refusal(run({"score", "-"}, "a\n"), {"standard input"});
  check_refusal(run({"score", "ref", "--tokenize", "moses"}), {"moses", "intl"});
  check_refusal(run({"score", "ref", "-m", "chrf", "--tokenize", "zh"}), {"only BLEU"});
}

TEST_CASE_METHOD(ScoringFolder,
                 "score reads columns and markup, and refuses to read them as text") {
  folder.write("refs.tsv", "x y z w\tA dog runs home.\n");
  folder.write("refs.sgm", "<refset><seg id=1>A dog runs home.</seg></refset>");
  folder.write("nbest", "1\t-0.4\t-1.2\tA dog runs home.\n");
  const std::string line = "A dog runs home.\n";
  check_number(json({"score", "refs.tsv"}, line)["bleu"]["score"], 100);
  CHECK_THAT(run({"score", "refs.sgm", "-i", "nbest"}).err, ContainsSubstring("tabs"));
  check_number(json({"score", "refs.tsv", "--target-column", "1", "--target-column", "2"},
                    line)["bleu"]["score"],
               100);
  check_number(json({"score", "refs.sgm", "-i", "nbest", "--input-column", "4"})["bleu"]["score"],
               100);
  check_refusal(run({"score", "ref", "--header"}, line), {"not read as a table"});
}

TEST_CASE_METHOD(ScoringFolder, "an output with columns is refused until its format is given") {
  folder.write("one", "A dog runs home.\n");
  const std::string row = "-0.4\tA dog runs home.\n";
  check_refusal(run({"score", "one"}, row), {"tabs", "--input-column", "--input-format lines"});
  CHECK(json({"score", "one", "--input-format", "lines"}, row)["bleu"]["hypothesis_length"] == 6);
  check_number(json({"score", "one", "--input-format", "jsonl", "--input-column", "mt"},
                    R"({"id": 1, "mt": "A dog runs home."})")["bleu"]["score"],
               100);
}

TEST_CASE_METHOD(ScoringFolder, "score takes links, counted from 1 or with the target first") {
  folder.write("gold", "1-2 2-3 3p1\n");
  const Words command{"score", "gold", "-m", "aer", "--gold-from", "1"};
  const nlohmann::json aer = json(command, "0-1 2-0 4-4\n")["aer"];
  check_number(aer["score"], 40);
  check_number(aer["recall"], 50);
  check_refusal(run(command, "1-0 2-1\n"), {"add --reversed"});
  check_number(json({"score", "gold", "-m", "aer", "--gold-from", "1", "--no-reversed"},
                    "1-0 2-1\n")["aer"]["score"],
               100);
  check_number(json({"score", "gold", "-m", "aer", "--gold-from", "1", "--reversed"},
                    "1-0 2-1\n")["aer"]["score"],
               0);
  check_refusal(run(command, "A dog\n"), {"standard input:1", "not a link"});
  check_refusal(run({"score", "gold", "-m", "aer", "bleu"}), {"no other metric"});
  check_refusal(run({"score", "ref", "--gold-from", "1"}), {"need --metrics aer"});
}

TEST_CASE_METHOD(ScoringFolder, "links that seem to count from 1 are refused with the flag") {
  std::string zero;
  std::string one;
  for (int left = GENERATE(1, 10); left > 0; --left) {
    zero += "0-1 1-3 2-0\n";
    one += "1-2 2-4 3-1\n";
  }
  folder.write("zero", zero);
  folder.write("one", one);
  const auto error = [&](const std::string& gold, const std::string& links, const char* flag) {
    return json({"score", gold, "-i", links, "-m", "aer", flag})["aer"]["score"];
  };
  check_refusal(run({"score", "one", "-i", "zero", "-m", "aer"}), {"one", "--gold-from"});
  check_refusal(run({"score", "zero", "-i", "one", "-m", "aer"}), {"one", "--input-from"});
  CHECK(error("one", "zero", "--gold-from=1") == 0);
  CHECK(error("zero", "one", "--input-from=1") == 0);
  CHECK(error("one", "zero", "--gold-from=0") == 100);
}

TEST_CASE_METHOD(ScoringFolder, "compare tests an error rate, and says that lower is better") {
  const Words command{"compare", "ref", "--system", "a=poor", "--system", "b=good", "-m", "wer"};
  // 1 and 7 edits to 16 words.
  check_number(json(command)["systems"][1]["wer"]["delta"], 100.0 * (1 - 7) / 16);
  CHECK_THAT(run(command).out, ContainsSubstring("Lower is better"));
}

TEST_CASE_METHOD(ScoringFolder, "compare sets each system's seeds against the first system's") {
  const nlohmann::json systems = json({"compare", "ref", "--system", "base=good,fair", "--system",
                                       "<b>=poor", "--system", "copy=fair,good"})["systems"];
  REQUIRE(systems.size() == 3);
  const double mean = (81.737323 + 64.131416) / 2;
  check_number(systems[0]["bleu"]["mean"], mean);
  check_number(systems[0]["bleu"]["sd"], 12.449257);
  CHECK(systems[0]["bleu"].at("p").is_null());

  CHECK(systems[1]["name"] == "<b>");
  const nlohmann::json& worse = systems[1]["bleu"];
  check_number(worse["delta"], 21.526566 - mean);
  CHECK(worse.at("sd").is_null());
  CHECK(worse["interval"][0] < worse["delta"]);
  CHECK(worse["interval"][1] > worse["delta"]);
  check_number(worse["p_adjusted"], 2 * worse["p"].get<double>());

  CHECK(systems[2]["bleu"]["p"] == 1);
  CHECK(systems[2]["chrf"]["p"] == 1);
}

TEST_CASE_METHOD(ScoringFolder, "compare says what its evidence cannot show") {
  const Outcome single = run({"compare", "--system", "a=good", "--system", "b=good", "ref", "-q"});
  CHECK_THAT(single.out, ContainsSubstring("1.0000") && ContainsSubstring("another training seed"));
  CHECK_THAT(single.err, ContainsSubstring("fewer than 100 sentences"));
  folder.write("twin", folder.read("good"));
  CHECK_THAT(run({"compare", "ref", "--system", "a=good,poor,twin", "--system", "b=poor"}).err,
             ContainsSubstring("twin is the same as good"));
}

TEST_CASE_METHOD(ScoringFolder, "compare refuses systems that it cannot tell apart or read") {
  const auto against = [this](const std::string& system) {
    return run({"compare", "ref", "--system", "a=good", "--system", system});
  };
  folder.write("short", "A dog.\n");
  check_refusal(against("poor"), {"NAME=FILE"});
  check_refusal(against("b=poor,"), {"missing"});
  check_refusal(against("a=poor"), {"two systems are named"});
  check_refusal(against("b=poor,short"), {"short has 1", "ref has 3"});
  check_refusal(run({"compare", "ref", "--system", "a=good"}), {"at least twice"});
}

}  // namespace
}  // namespace attnlab::testing::scoring_tests
