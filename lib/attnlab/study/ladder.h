#pragma once

#include <attnlab/config/space.h>
#include <attnlab/findings/state.h>
#include <attnlab/setup/run_config.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>

// `tune: auto`: trials at rates that double or halve, until the best has a worse one on each side.
namespace attnlab {

using findings::rate_key;

/// The rate to try after `rates`, or nothing once the best of them lies between two others. There
/// is no `best` if all have lost.
std::optional<double> next_rate(std::span<const double> rates, std::optional<size_t> best);

/// The layer that makes a trial about half as long as a run of `settled`, which has its choices.
config::Node halving_layer(const RunConfig& settled);

/// The training loss that a trial must stay under, to have any hope against the run that wrote
/// `rival`: it may be twice as slow, and somewhat worse besides.
std::map<int64_t, double> ceiling_under(const findings::TrainingLog& rival);

}  // namespace attnlab
