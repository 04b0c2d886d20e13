#include <attnlab/findings/upgrade.h>

#include <nlohmann/json.hpp>

// Each step works on JSON alone, so that it stays right when the structs change.
namespace attnlab::findings {
namespace {

using Json = nlohmann::json;

/// Format 1 had two fixed metrics, and neither data sets nor tuning.
void upgrade_format_1(Json& state) {
  state.update({{"metrics", {"bleu", "chrf"}},
                {"datasets", Json::array()},
                {"length_groups", Json::array()}});
  for (Json& system : state.at("systems")) {
    system["tuning"] = {{"trials", Json::array()},
                        {"metric", ""},
                        {"seed", 0},
                        {"shortcuts", Json::object()},
                        {"winner", Json::object()},
                        {"edges", Json::array()}};
    for (Json& gap : system.at("gaps")) gap["dataset"] = "";
    for (Json& run : system.at("runs")) {
      run.update(
          {{"dataset", ""}, {"settings", Json::object()}, {"training_lengths", Json::object()}});
    }
  }
}

/// Format 2 had a run's result as text, beside copies of its fields, and called missing runs gaps.
/// It had no title, labels, ladders or costs.
void upgrade_format_2(Json& state) {
  state["title"] = "";
  for (Json& system : state.at("systems")) {
    system["missing"] = system.at("gaps");
    system["label"] = "";
    system.at("tuning")["ladder_limit"] = 0;
    for (Json& run : system.at("runs")) {
      run["costs"] = Json::object();
      run["result"] = Json::parse(run.at("record").get<std::string>());
    }
  }
}

}  // namespace

void upgrade_state(Json& state) {
  const int format = state.value("format", 1);
  if (format <= 1) upgrade_format_1(state);
  if (format <= 2) upgrade_format_2(state);
}

}  // namespace attnlab::findings
