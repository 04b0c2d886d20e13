#include <attnlab/base/log.h>
#include <attnlab/ops/mode.h>
#include <attnlab/run/acceptance.h>
#include <attnlab/run/building.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/checkpoints.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/weights/weights.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace attnlab {

bool is_same_loss(double first, double second, bool bf16) {
  return std::abs(first - second) <= (bf16 ? 5e-3 : 1e-4) * std::max(first, 1.0);
}

void accept_plugins(Inspection& run, Runtime runtime) {
  RunRecord& record = run.record;
  const RunFolder& folder = run.folder;
  const RunInputs& inputs = run.inputs;
  const std::vector<std::string> rebuilt = rebuilt_plugins(record.inputs, inputs.plugins);
  if (rebuilt.empty()) return;
  const Settings& settings = *run.saved.settings;
  const std::string parts = fmt::format("\"{}\"", fmt::join(rebuilt, "\", \""));
  const auto refusal = [&](const std::string& cause) {
    return InputError({folder.path.string()},
                      fmt::format("the plugin of {} is not accepted: {}", parts, cause));
  };
  if (record.inputs["dev"] != inputs.hashes.at("dev")) throw refusal("the dev set has changed");

  // An unfinished run is tested on its best validation so far.
  std::optional<Checkpoint> checkpoint;
  if (!record.result) {
    checkpoint = Checkpoints(folder.checkpoints(), settings.train, record.id).newest();
  } else {
    runtime.bf16 = record.result->provenance.precision == "bf16";
    runtime.fused = runtime.fused && (!runtime.bf16 || ops::has_fast_bf16());
  }
  const bool has_best = checkpoint && checkpoint->state.best_update > 0;
  if (record.result ? record.weights != hash_if_there(folder.model()) : !has_best) {
    throw refusal("the run has no validated weights to test it on");
  }
  const RunModel tested = new_run_model(settings, load_run_vocabularies(folder), runtime);
  if (checkpoint && !checkpoint->best.empty()) {
    assign(named_weights(*tested.model), checkpoint->best, folder.checkpoints().string());
  } else {
    load_weights(*tested.model, folder.model());
  }
  const double expected =
      checkpoint ? checkpoint->state.best_loss : record.result.value_or(RunResult()).dev_loss;
  const double loss = measure_loss(tested, inputs.texts->sets.at("dev")).loss;
  if (!is_same_loss(expected, loss, runtime.bf16)) {
    throw refusal(
        fmt::format("it gives a dev loss of {:.6f}, not the run's {:.6f}", loss, expected));
  }
  log::info("accepted the plugin of {}: the dev loss is {:.6f}, and was {:.6f}", parts, loss,
            expected);
  for (const auto& [part, hash] : inputs.plugins) record.inputs[part] = hash;
}

}  // namespace attnlab
