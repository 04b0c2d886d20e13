// The `decode` section.
#include <attnlab/config/node.h>
#include <attnlab/search/beam_search.h>

namespace attnlab {
namespace {

LengthPenalty read_length_penalty(config::Section section) {
  using Type = LengthPenalty::Type;
  const auto read_alpha = [&](double fallback) {
    return section.number("alpha", fallback, config::between(0, 10),
                          "The penalty's exponent: 0.6 for gnmt, 1 for power; 0 for no penalty");
  };
  if (read_alpha(0.6) == 0) return {.alpha = 0};
  const Type type =
      section.choice("type", Type::gnmt, {{"gnmt", Type::gnmt}, {"power", Type::power}},
                     "A log-probability is divided by ((5 + n) / 6)^alpha, or by n^alpha; n counts "
                     "the end token");
  return {type, read_alpha(type == Type::gnmt ? 0.6 : 1)};
}

/// Returns whether the user has set it.
bool read_cap(config::Section decode, SearchSettings& settings) {
  // One who sets half of the cap is not after a far one.
  const auto is_given = [&](const char* key) {
    const config::Node* value = decode.peek(key).first;
    return value != nullptr && !value->is_default;
  };
  const bool sets_cap = is_given("max_length_ratio") || is_given("max_length_extra");
  if (sets_cap) {
    settings.max_length_ratio = 1;
    settings.max_length_extra = 50;
  } else {
    decode.follows_data({"max_length_ratio", "max_length_extra"});
  }
  settings.max_length_ratio = decode.number(
      "max_length_ratio", settings.max_length_ratio, config::between(0, 100),
      "An output has at most this many tokens for each source token, plus the extra. Long "
      "references on dev raise both defaults. If only the extra is set, this is 1");
  settings.max_length_extra = decode.integer(
      "max_length_extra", settings.max_length_extra, config::between(0, 10'000),
      "Tokens that an output may have beyond max_length_ratio times the source's. If only the "
      "ratio is set, this is 50");
  return sets_cap;
}

SearchSettings read_sampling(config::Section decode, double temperature, int64_t context) {
  SearchSettings settings{
      .beam = 1, .length_penalty = {.alpha = 0}, .cuts_back = false, .temperature = temperature};
  const config::Node* beam = decode.peek("beam").first;
  if (beam != nullptr && beam->text == "1") decode.integer("beam", 1, config::between(1, 1), "");
  decode.excuse("beam", context > 0 ? "running text is continued a token at a time, with no search"
                                    : "decode.temperature draws each token, with no search");
  if (temperature > 0)
    settings.seed =
        decode.integer("seed", 1, config::at_least(0), "Chooses the tokens that are drawn");
  if (context == 0) {
    read_cap(decode, settings);
    return settings;
  }
  settings.max_length_extra =
      decode.integer("max_length_extra", settings.max_length_extra, config::between(1, 1e6),
                     "The tokens by which running text is continued");
  settings.context = decode
                         .optional_integer("context", config::between(1, 1e6),
                                           "The most tokens that the model sees while it continues "
                                           "a text, in place of `data.context`")
                         .value_or(context);
  return settings;
}

}  // namespace

SearchSettings read_search_settings(config::Section decode) {
  SearchSettings settings;
  settings.beam = decode.integer("beam", settings.beam, config::between(1, 1000),
                                 "Hypotheses for each sentence; 1 is greedy search");
  settings.length_penalty = read_length_penalty(decode.section("length_penalty"));
  if (settings.beam > 1) {
    settings.coverage_penalty =
        decode.number("coverage_penalty", 0, config::between(0, 10),
                      "A finished output loses this times -log(min(attention, 1)) for each source "
                      "token; 0.2 in Wu et al. (2016)");
  }
  if (settings.coverage_penalty > 0 && settings.length_penalty.type == LengthPenalty::Type::power) {
    settings.scales_coverage =
        decode.flag("scale_coverage", true,
                    "Gives coverage_penalty the weight against log P that it has under gnmt");
  }
  if (settings.beam > 1 && settings.length_penalty.alpha > 0) {
    settings.stops_by_longest =
        decode.choice("stop_by", false, {{"current", false}, {"longest", true}},
                      "Search stops when no unfinished output beats the best finished one. With "
                      "longest, each gets the length penalty of the longest output allowed");
  }
  settings.min_length_ratio =
      decode.number("min_length_ratio", 0, config::between(0, 100),
                    "An output has at least this many tokens for each source token");
  const bool sets_cap = read_cap(decode, settings);
  settings.cuts_back = decode.flag(
      "cut_back", !sets_cap,
      "An output that has not ended at the cap is cut back to the source's length plus 50. If the "
      "cap is set, this is false");
  return settings;
}

SearchSettings read_decode_settings(config::Section decode, int64_t context) {
  const double temperature = decode
                                 .optional_number("temperature", config::between(0, 100),
                                                  "Above 0, each token is drawn from the model's "
                                                  "probabilities, to the power of 1 over this")
                                 .value_or(0);
  if (temperature == 0)
    decode.excuse("seed", "nothing is drawn unless decode.temperature is above 0");
  SearchSettings settings = temperature > 0 || context > 0
                                ? read_sampling(decode, temperature, context)
                                : read_search_settings(decode);
  settings.allows_unknown = decode.flag(
      "allow_unknown", false, "Reads text even if the vocabulary lacks most of its words");
  decode.affects("allow_unknown", config::Affects::nothing);
  return settings;
}

}  // namespace attnlab
