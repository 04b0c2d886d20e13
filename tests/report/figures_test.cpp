#include <attnlab/findings/lengths.h>
#include <attnlab/report/figures.h>
#include <attnlab/report/settings_tables.h>
#include <findings/invented_study.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <regex>

namespace attnlab::report::figures_tests {
namespace {

using findings::InventedStudy;
using Rows = std::vector<std::vector<std::string>>;

TEST_CASE("BLEU by length scores each group of sentences by itself", "[report]") {
  InventedStudy study;
  study.add("a", "", 30);
  study.add("a", "", 0);
  const Rows rows = length_figures(study.report()).at(0).numbers.rows;
  REQUIRE(rows.size() == 2);
  const std::vector<std::vector<double>> expected = {{4, 4, 30, 100, 100, 100, 2},
                                                     {8, 8, 30, 50, 0, 100, 2}};
  for (size_t row = 0; row < 2; ++row) {
    for (size_t column = 0; column < expected[row].size(); ++column) {
      CHECK(std::stod(rows[row].at(column + 1)) == Catch::Approx(expected[row][column]));
    }
  }
}

TEST_CASE("sentences too short for BLEU get no group of their own", "[report]") {
  InventedStudy study;
  std::fill_n(study.text.sources.begin(), 30, "only three words");
  study.text.references = {study.text.sources};
  archive_text(study.text, "hash", study.folder.path());
  study.add("a", "", 0);
  const Rows rows = length_figures(study.report()).at(0).numbers.rows;
  REQUIRE(rows.size() == 1);
  CHECK(std::stod(rows[0].at(4)) == Catch::Approx(100));
}

TEST_CASE("no group of lengths crosses the end of the training range", "[report]") {
  InventedStudy study;
  study.text.references[0][0] += " too";
  archive_text(study.text, "hash", study.folder.path());
  findings::LengthRanges& trained = study.add("a", "", 0).training_lengths;
  for (const char* target : {"a b", "a b c d"}) findings::cover_length(trained, "target", target);
  const std::vector<Figure> figures = length_figures(study.report());
  CHECK(figures.at(0).svg.find("in training") == std::string::npos);
  CHECK(figures.at(1).svg.find("lengths in training: 2–4 words") != std::string::npos);
  CHECK(figures.at(1).caption.ends_with("by target length. Sentences in each group: 29, 1, 30."));
}

TEST_CASE("the bar of the lengths in training is drawn as far as they reach", "[report]") {
  const auto bar_widths = [](size_t longest) {
    InventedStudy study;
    study.state.length_groups = {20};
    study.add("a", "", 0).training_lengths["source words"] = {1, longest};
    const std::string svg = length_figures(study.report()).at(0).svg;
    const std::regex bar(R"re(<rect [^>]*width="([0-9.]+)"[^>]*#c9a94e)re");
    std::vector<double> widths;
    for (std::sregex_iterator found(svg.begin(), svg.end(), bar), end; found != end; ++found)
      widths.push_back(std::stod((*found)[1]));
    return widths;
  };
  // The one group has 30 sentences of 4 words and 30 of 8. The second bar is the legend's.
  REQUIRE(bar_widths(8).size() == 2);
  CHECK(bar_widths(5).at(0) == Catch::Approx(0.5 * bar_widths(8)[0]).margin(0.1));
  CHECK(bar_widths(3) == std::vector<double>{0});
}

TEST_CASE("trials are drawn against each key, and scores against cost", "[report]") {
  InventedStudy study;
  study.state.metrics = {"exact"};
  study.add("a", "", 30).result.train_seconds = 7;
  study.add("b", "a", 15).result.parameters = 200;
  study.state.systems[0].tuning = {.trials = {{{{"lr", "0.2"}, {"cell", "gru"}}, "finished", 5},
                                              {{{"lr", "0.1"}, {"cell", "lstm"}}, "finished", 6},
                                              {{{"lr", "9"}, {"cell", "gru"}}, "diverged"}},
                                   .metric = "exact"};
  study.report();
  const auto rows = [&](const std::string& name) {
    CHECK(study.folder.read("figures/" + name + ".pdf").starts_with("%PDF-1.5"));
    const std::string csv = study.folder.read("figures/" + name + ".csv");
    return csv.substr(csv.find('\n') + 1);
  };
  CHECK(rows("tuning-lr") == "a,0.1,6,6,6,1\na,0.2,5,5,5,1\n");
  CHECK(rows("tuning-cell") == "a,gru,5,5,5,1\na,lstm,6,6,6,1\n");
  CHECK(rows("exact-by-time-test") == "a,7,50,50,50,1\nb,0,75,75,75,1\n");
  CHECK(rows("exact-by-size-test") == "a,100,50,50,50,1\nb,200,75,75,75,1\n");
}

TEST_CASE("a curve gives the seeds' mean and range at each update of the longest run", "[report]") {
  InventedStudy study;
  study.set_log(study.add("a", "", 0), "dev_loss", {{10, 4}, {20, 3}, {100, 1}});
  study.set_log(study.add("a", "", 0), "dev_loss", {{10, 6}, {30, 4}});
  study.report();
  // The second seed is at 5 halfway from update 10 to 30, and never gets to 100.
  CHECK(study.folder.read("figures/dev-loss-by-update.csv") ==
        "system,update,mean,min,max,runs\na,10,5,4,6,2\na,20,4,3,5,2\na,100,1,1,1,1\n");
  CHECK(study.folder.read("figures/dev-loss-by-time.csv") ==
        "system,train_seconds,mean,min,max,runs\na,15,5,4,6,2\na,30,4,3,5,2\na,100,1,1,1,1\n");
}

TEST_CASE("a new report removes the last one's figures, and no file of the user's", "[report]") {
  InventedStudy study;
  study.add("a", "", 0);
  study.report();
  REQUIRE(std::filesystem::exists(study.folder / "figures/bleu-by-length-test.svg"));
  study.folder.write("figures/bleu-by-length-mine.svg", "mine");
  study.state.systems[0].runs.clear();
  study.report();
  CHECK_FALSE(std::filesystem::exists(study.folder / "figures/bleu-by-length-test.svg"));
  CHECK(study.folder.read("figures/bleu-by-length-mine.svg") == "mine");
}

TEST_CASE("the settings that differ are listed against each system's baseline", "[report]") {
  findings::StudyState state;
  state.systems = {
      {.name = "a", .settings = {{"lr", "1"}, {"model.type", "rnn"}}},
      {.name = "b",
       .baseline = "a",
       .settings = {{"lr", "1"}, {"model.type", "rnn"}, {"model.window", "5"}}},
      {.name = "c", .baseline = "b", .settings = {{"lr", "1"}, {"model.type", "transformer"}}}};
  state.systems[1].defaults = {"model.type"};
  CHECK(changes_table(Results(state)).rows.at(1) ==
        Rows::value_type{"c", "b", "model.type", "transformer", "rnn"});
  CHECK(changes_table(Results(state)).rows.size() == 3);
  state.systems[1].defaults = {"model.window"};
  CHECK(changes_table(Results(state)).rows ==
        Rows{{"b", "a", "(none)", "", ""}, {"c", "b", "model.type", "transformer", "rnn"}});
  CHECK(settings_table(Results(state)).rows ==
        Rows{{"model.type", "rnn", "rnn", "transformer"}, {"model.window", "-", "5", "-"}});
}

TEST_CASE("a system's map is the mean of the heads of its last source attention", "[report]") {
  const auto map = [](const char* site, int64_t layer, const std::vector<float>& weights) {
    return AttentionMap{site, layer, {"y"}, {"=x", "</s>"}, weights};
  };
  const Gallery gallery{{},
                        "test-1",
                        {{"a",
                          {map("source", 1, {0, 1}), map("source", 2, {1, 0, 0.5, 0.5}),
                           map("decoder", 3, {0, 1})}}}};
  CHECK(to_csv(gallery_figure(gallery).numbers)
            .ends_with("\na,source,2,mean,1,y,1,'=x,0.75\na,source,2,mean,1,y,2,</s>,0.25\n"));
  CHECK(piece_labels({"▁Mäd", "chen", ".", "</s>"}) ==
        std::vector<std::string>{"Mäd-", "chen", ".", "</s>"});
}

TEST_CASE("a study's own groups of lengths replace the even ones", "[report]") {
  InventedStudy study;
  study.text.sources[59] += " and more yet";
  archive_text(study.text, "hash", study.folder.path());
  study.state.length_groups = {2, 10, 50};
  study.add("a", "", 0);
  CHECK(length_figures(study.report()).at(0).caption.ends_with("each group: 59, 1."));
}

}  // namespace
}  // namespace attnlab::report::figures_tests
