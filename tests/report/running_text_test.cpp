#include <attnlab/findings/findings.h>
#include <attnlab/report/figures.h>
#include <attnlab/report/map_choice.h>
#include <findings/invented_text.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::report::running_text_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using findings::InventedText;
using Rows = std::vector<std::vector<std::string>>;

TEST_CASE("loss by position is the mean over seeds, with the training context marked", "[report]") {
  InventedText study;
  study.add_run("a", 2);
  study.add_run("a", 4);
  const std::vector<Figure> figures = position_figures(study.report());
  REQUIRE(figures.size() == 1);
  CHECK(figures[0].numbers.rows ==
        Rows{{"a", "4", "4", "3", "5", "2"}, {"a", "8", "2", "1", "3", "2"}});
  CHECK_THAT(study.folder.read("figures/loss-by-position-dev.svg"),
             ContainsSubstring("training context: 4 tokens"));
}

TEST_CASE("losses under different vocabularies never share a figure by position", "[report]") {
  InventedText study;
  study.add_run("a", 2);
  study.add_run("pieces", 5, "other");
  study.add_run("b", 3);
  const std::vector<Figure> figures = position_figures(study.tested());
  REQUIRE(figures.size() == 2);
  CHECK(figures[0].numbers.rows.size() == 4);
  CHECK_THAT(figures[0].svg, !ContainsSubstring("pieces"));
  CHECK(figures[1].name == "loss-by-position-dev.2");
}

TEST_CASE("continuations keep their line ends, and their markup stays text", "[report]") {
  InventedText study;
  study.add_run("a", 2).result.scores["dev"].continuations = {{"<b>\nTo", " be\n\n{{title}}&"}};
  study.add_run("a", 2).result.scores["dev"].continuations = {{"To", " the second seed"}};
  study.report();
  const std::string page = study.folder.read("report.html");
  CHECK_THAT(page, ContainsSubstring("<mark>&lt;b&gt;\nTo</mark> be\n\n{{title}}&amp;"));
  CHECK_THAT(page, !ContainsSubstring("</mark> the second seed"));
}

TEST_CASE("a report on running text speaks of neither pairs nor sentences", "[report]") {
  InventedText study;
  for (const char* name : {"a", "b"}) {
    for (const double loss : {2, 3}) study.add_run(name, loss).result.scores["dev"].seen = 1;
  }
  study.folder.write("sentences.html", "of an earlier report");
  const Results results = study.report();
  for (const char* file :
       {"results.md", "results.csv", "results.tex", "paper/table.tex", "paper/method.tex",
        "figures/loss-differences-dev.svg", "figures/bits_per_byte-by-cache-dev.svg"}) {
    CAPTURE(file);
    CHECK_THAT(study.folder.read(file),
               !ContainsSubstring("entence") && !ContainsSubstring("airs"));
  }
  CHECK_THAT(study.folder.read("results.md"),
             ContainsSubstring("b (+0.0000) is unresolved") && !ContainsSubstring("the loss is"));
  CHECK_THAT(method_of(results),
             ContainsSubstring("decoder-only Transformer of 2 layers") &&
                 ContainsSubstring("plays (running text, in windows of 4 tokens)") &&
                 ContainsSubstring("dev (60 passages, in windows of 8 tokens)") &&
                 ContainsSubstring("batches of 16 windows"));
  CHECK(length_figures(results).empty());
  CHECK_THAT(study.folder.read("report.html"),
             ContainsSubstring(R"(<section id="lengths" hidden>)"));
  CHECK_FALSE(std::filesystem::exists(study.folder.path() / "sentences.html"));
}

TEST_CASE("states of very different sizes get a log axis in a unit that suits them", "[report]") {
  InventedText study;
  study.add_run("small", 2).costs["dev"].cache_bytes = 2e5;
  study.add_run("large", 2).costs["dev"].cache_bytes = 6e7;
  const Figure figure = cost_figures(study.tested()).back();
  CHECK_THAT(figure.svg, ContainsSubstring("for one window (MB), log scale"));
  CHECK(figure.numbers.rows.at(0).at(1) == "200");
}

TEST_CASE("maps of running text are of whole words that fit the training context", "[report]") {
  InventedText study;
  study.add_run("a", 2).settings["data.context"] = "13";
  const Results results = study.tested();
  const std::vector<Gallery> galleries = galleries_for(results, cohorts_of(results).at(0));
  REQUIRE(galleries.size() == 3);
  CHECK(galleries[0].sentence.source == "To be, or");

  AttentionMap map{"decoder", 1, {"a", "</s>"}, {"</s>", "a"}, {1, 0, 2, 3, -4, 0, 5, 6}};
  drop_line_end(map);
  CHECK(map.weights == std::vector<float>{1, -4});
  CHECK(gallery_figure({.sentence = {}, .systems = {{"a", {map}}}}).numbers.rows.at(0).back() ==
        "-1.5");
}

}  // namespace
}  // namespace attnlab::report::running_text_tests
