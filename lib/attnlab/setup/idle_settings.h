#pragma once

#include <attnlab/config/node.h>

#include <functional>

// Settings that a config may hold, but that cannot do what they say.
namespace attnlab {

struct SearchSettings;

/// Warns of a length penalty under greedy search.
void warn_of_idle_decoding(const SearchSettings& decode);

/// Warns of numbers under `model` and `train` that float32 cannot hold. Many are harmless, so it
/// then runs `work`; a failure of that becomes an InputError which names the first of them.
void blaming_extreme_numbers(const config::Node& resolved, const std::function<void()>& work);

}  // namespace attnlab
