#include <attnlab/base/log.h>
#include <attnlab/config/values.h>
#include <attnlab/search/beam_search.h>
#include <attnlab/setup/idle_settings.h>

#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

namespace attnlab {
namespace {

/// A range from minus a number to it must fit too.
bool fits_float(const config::Node& value) {
  const double size = std::abs(config::parse_number(value.text).value_or(0));
  return value.is_string || size == 0 ||
         (size >= std::numeric_limits<float>::min() &&
          size <= std::numeric_limits<float>::max() / 2);
}

}  // namespace

void warn_of_idle_decoding(const SearchSettings& decode) {
  const LengthPenalty& penalty = decode.length_penalty;
  const bool is_default =
      penalty.type == LengthPenalty().type && penalty.alpha == LengthPenalty().alpha;
  if (decode.beam > 1 || is_default || penalty.alpha == 0) return;
  log::warn("decode.length_penalty cannot change a translation while decode.beam is 1");
}

void blaming_extreme_numbers(const config::Node& resolved, const std::function<void()>& work) {
  std::optional<InputError> suspect;
  for (const auto& [key, leaf] : config::leaves(resolved)) {
    if ((!key.starts_with("model.") && !key.starts_with("train.")) || fits_float(*leaf)) continue;
    const InputError fault(leaf->where,
                           fmt::format("{} is {}, which float32 cannot hold", key, leaf->text));
    log::warn("{}", fault.what());
    if (!suspect) suspect = fault;
  }
  try {
    work();
  } catch (const InputError&) {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& failure) {
    if (!suspect) throw;
    const std::string_view cause = failure.what();
    throw InputError(fmt::format("{} (the run stopped: {})", suspect->what(),
                                 cause.substr(0, cause.find('\n'))));
  }
}

}  // namespace attnlab
