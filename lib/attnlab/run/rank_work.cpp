#include <ATen/ops/full.h>
#include <attnlab/base/counted.h>
#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/ops/mode.h>
#include <attnlab/run/rank_work.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/collectives.h>
#include <attnlab/train/freezing.h>
#include <attnlab/train/rank_team.h>
#include <attnlab/translate/run_model.h>

#include <nlohmann/json.hpp>

namespace attnlab {
namespace {

void assist_rank_zero(Ranks& ranks, const Runtime& runtime) {
  // A scheduler signals every rank. Rank 0 saves, and then sends this one home.
  const InterruptGuard interrupts;
  const std::string message = await_message(ranks);
  if (message.empty()) return;
  const auto briefing = nlohmann::json::from_cbor(message);
  const auto yaml = briefing.at("config").get<std::string>();
  const RunConfig config = load_run_config({config::parse_yaml(yaml, "rank 0's config", "/")});
  const Settings& settings = *config.settings;
  const std::shared_ptr<Model> model = make_model(
      settings.model, {briefing.at("source"), briefing.at("target"), briefing.at("unknown")},
      settings.train.seed);
  freeze_weights(*model, settings.train);
  model->to(at::Device(runtime.device));
  const ops::ModeGuard mode(runtime.mode());
  serve_updates(ranks, *model, settings.train);
}

/// On rank 0, how many ranks were given another command.
int count_dissenters(Ranks& ranks, const std::string& command) {
  std::string first = command;
  ranks.broadcast(first);
  const at::Tensor differs = at::full({1}, first == command ? 0 : 1, at::kFloat);
  sum_on_rank_zero(ranks, differs);
  return differs.item<int>();
}

}  // namespace

std::optional<RunResult> with_ranks(const RuntimeOptions& options, const std::string& command,
                                    const std::function<RunResult(RunOptions)>& work) {
  const std::unique_ptr<Ranks> ranks = join_ranks();
  if (!ranks) return work({.runtime = start_runtime(options)});
  const Sharing sharing{ranks->on_machine().index, ranks->on_machine().count,
                        ranks->on_same_cores()};
  const int dissenters = count_dissenters(*ranks, command);
  if (ranks->in_job().index > 0) {
    assist_rank_zero(*ranks, start_runtime(options, sharing));
    return std::nullopt;
  }
  RankTeam team(*ranks);
  if (dissenters > 0) {
    throw InputError(fmt::format(
        "the command of {} differs from rank 0's. Ranks train one run together; for several runs, "
        "start `attnlab study` on each",
        counted(dissenters, "rank")));
  }
  return work({.runtime = start_runtime(options, sharing), .team = &team});
}

void brief_team(RankTeam& team, const RunConfig& config, const RunModel& run) {
  std::string briefing;
  nlohmann::json::to_cbor({{"config", config::to_yaml(config.resolved.tree)},
                           {"source", run.vocabularies.source->size()},
                           {"target", run.vocabularies.target->size()},
                           {"unknown", run.vocabularies.target->unknown_id()}},
                          briefing);
  team.brief(std::move(briefing));
}

}  // namespace attnlab
