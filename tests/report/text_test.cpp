#include <attnlab/report/text.h>
#include <findings/invented_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::report::text_tests {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("each format escapes what it would take for markup", "[report]") {
  CHECK(escape_xml("<a b='c'>&\"\x01\xE9") == "&lt;a b=&#39;c&#39;&gt;&amp;&quot; \uFFFD");
  CHECK(escape_csv("=1+1") == "'=1+1");
  CHECK(escape_csv("\t@x") == "' @x");
  CHECK(escape_csv("a,\"b\"\n") == R"("a,""b"" ")");
  CHECK(escape_csv("gru-dot") == "gru-dot");
  CHECK(escape_latex(R"([50% & _x_] \é--$)") == R"({[}50\% \& \_x\_] \textbackslash{}é-{}-\$)");
  CHECK(escape_latex("猫") == R"({\ifdefined\Umathchar 猫\else[U+732B]\fi})");
  CHECK(shorten("transformer-heads-16", 9) == "tran…s-16");
}

TEST_CASE("a negative number stays a number in CSV", "[report]") {
  CHECK(to_csv({{{"name", false}, {"delta"}}, {{"-1.5", number_cell(-1.5)}}, {}}) ==
        "name,delta\n'-1.5,-1.5\n");
}

TEST_CASE("markup in a name or a sentence reaches no file of the report as markup", "[report]") {
  findings::InventedStudy study;
  study.text.sources[0] = "</script><blink> {{data}} <!--";
  archive_text(study.text, "hash", study.folder.path());
  study.add("<blink>{{title}}", "", 0);
  study.add("=1+1", "<blink>{{title}}", 5);
  study.add("=1+1", "<blink>{{title}}", 6);
  study.report();
  CHECK_THAT(study.folder.read("report.html"), !ContainsSubstring("<blink") &&
                                                   !ContainsSubstring("<!--") &&
                                                   ContainsSubstring("&lt;blink&gt;{{title}}"));
  CHECK_THAT(study.folder.read("sentences.html"), !ContainsSubstring("<blink") &&
                                                      !ContainsSubstring("<!--") &&
                                                      ContainsSubstring("> {{data}} "));
  CHECK_THAT(study.folder.read("figures/bleu-differences-test.svg"),
             ContainsSubstring("Against &lt;blink&gt;"));
  for (const char* file : {"results.csv", "figures/bleu-by-length-test.csv"}) {
    CHECK_THAT(study.folder.read(file), ContainsSubstring("\n'=1+1,"));
  }
}

}  // namespace
}  // namespace attnlab::report::text_tests
