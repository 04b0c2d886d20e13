#include <findings/invented_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::report::overview_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using findings::InventedStudy;

TEST_CASE("a paper's table has the best in bold, a mark for each finding, and a label",
          "[report]") {
  InventedStudy study;
  study.state.metrics = {"exact"};
  study.add_four_systems();
  study.report();
  const std::string tabular = R"(\begin{tabular}{lrr}
\toprule
System & Parameters & test Exact \\
\midrule
base & 100 & 75.00 $\pm$ 1.67 \\
good & 100 & \textbf{95.00 $\pm$ 1.67}\rlap{$^*$} \\
bad & 100 & 55.00 $\pm$ 1.67\rlap{\textsuperscript{\dag{}}} \\
alike & 100 & 73.33 $\pm$ 1.67 \\
\bottomrule
\end{tabular})";
  CHECK(study.folder.read("paper/tabular.tex").ends_with("\n" + tabular + "\n"));
  CHECK_THAT(study.folder.read("paper/table.tex"),
             ContainsSubstring(tabular) && ContainsSubstring("\\label{tab:results}"));
  CHECK_THAT(study.folder.read("report.html"), ContainsSubstring("96.67, 95.00, 93.33"));
}

}  // namespace
}  // namespace attnlab::report::overview_tests
