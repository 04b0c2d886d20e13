#include <attnlab/base/log.h>
#include <attnlab/base/stopwatch.h>
#include <attnlab/models/model_predictor.h>
#include <attnlab/ops/jobs.h>
#include <attnlab/ops/mode.h>
#include <attnlab/search/beam_search.h>
#include <attnlab/setup/idle_settings.h>
#include <attnlab/text/appearance.h>
#include <attnlab/text/line_chunks.h>
#include <attnlab/text/lines.h>
#include <attnlab/translate/translator.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace attnlab {
namespace {

/// Keeps a batch's memory bounded under a very wide beam.
constexpr int64_t most_batch_hypotheses = 8192;

struct NumberedSource {
  size_t line = 0;  ///< In its chunk.
  std::vector<int32_t> ids;
};

/// Cuts sources into batches of at least one each.
std::vector<std::span<const NumberedSource>> cut_batches(std::span<const NumberedSource> waiting,
                                                         int64_t most_tokens,
                                                         int64_t most_sentences) {
  std::vector<std::span<const NumberedSource>> batches;
  while (!waiting.empty()) {
    int64_t count = 1;
    int64_t tokens = std::ssize(waiting[0].ids);
    for (; count < std::min(std::ssize(waiting), most_sentences); ++count) {
      tokens += std::ssize(waiting[count].ids);
      if (tokens > most_tokens) break;
    }
    batches.push_back(waiting.first(count));
    waiting = waiting.subspan(count);
  }
  return batches;
}

std::string nbest_rows(int64_t line, const std::vector<Translation>& translations) {
  std::string rows;
  for (const Translation& translation : translations) {
    rows += fmt::format("{}\t{:.6f}\t{:.6f}\t{}\n", line, translation.score,
                        translation.log_probability, translation.text);
  }
  return rows;
}

/// One model's fused output layer never holds all the logits, which an ensemble has to.
std::unique_ptr<Predictor> make_predictor(const RunModel& first, std::span<const RunModel> others) {
  if (others.empty()) return std::make_unique<ModelPredictor>(*first.model);
  std::vector<Model*> models{first.model.get()};
  for (const RunModel& other : others) models.push_back(other.model.get());
  return std::make_unique<EnsemblePredictor>(models);
}

}  // namespace

void warn_of_capped(const std::string& name, int64_t capped, int64_t outputs) {
  if (capped == 0) return;
  log::warn(
      "{}: {} of {} outputs reached the length cap and were cut; unless the model repeats itself, "
      "raise decode.max_length_ratio or decode.max_length_extra",
      name, capped, outputs);
}

std::vector<int32_t> cut_to(std::vector<int32_t> ids, int64_t longest) {
  if (std::ssize(ids) > longest) ids.erase(ids.begin() + longest - 1, ids.end() - 1);
  return ids;
}

Translator::Translator(std::vector<RunModel> runs, const TranslatorOptions& options)
    : run_(runs.at(0)),
      others_(runs.begin() + 1, runs.end()),
      beam_(options.beam.value_or(run_.decode->beam)),
      batch_tokens_(options.batch_tokens) {
  TextLimits& tightest = run_.limits;
  for (const RunModel& other : others_) {
    tightest.sentence = std::min(tightest.sentence, other.limits.sentence);
    const int64_t own = other.limits.output;
    if (tightest.output == 0 || (own > 0 && own < tightest.output)) tightest.output = own;
  }
}

std::vector<int32_t> Translator::encode(const std::string& line, const Location& where) const {
  const int64_t longest = run_.limits.sentence;
  std::vector<int32_t> ids = run_.vocabularies.encode_source(line, longest);
  if (std::ssize(ids) > longest) {
    log::warn("{}: line {} has too many pieces; only its first {} are translated", where.file,
              where.line, longest - 1);
  }
  return cut_to(std::move(ids), longest);
}

void Translator::translate_chunk(std::span<const std::string> lines, int64_t count, Location where,
                                 std::span<std::vector<Translation>> results) {
  std::vector<NumberedSource> sources;
  for (size_t line = 0; line < lines.size(); ++line, ++where.line) {
    std::vector<int32_t> ids = encode(lines[line], where);
    if (ids.size() > 1) {
      sources.push_back({line, std::move(ids)});
    } else {
      results[line].emplace_back();
    }
  }
  std::ranges::stable_sort(sources, std::greater(),
                           [](const NumberedSource& one) { return one.ids.size(); });

  const corpus::Vocabulary& vocabulary = *run_.vocabularies.target;
  SearchSettings search = *run_.decode;
  search.beam = beam_;
  const SearchLimits limits{.end_token = vocabulary.end_id(),
                            .banned = vocabulary.forbidden_ids(),
                            .longest_output = run_.limits.output};
  const auto batches = cut_batches(sources, batch_tokens_, most_batch_hypotheses / beam_);
  ops::run_jobs(std::ssize(batches), run_.model->output().weight.device(), [&](int64_t index) {
    std::vector<Sentence> batch;
    for (const NumberedSource& source : batches[index]) batch.emplace_back(source.ids);
    const auto hypotheses = beam_search(*make_predictor(run_, others_), batch, search, limits);
    for (size_t i = 0; i < batch.size(); ++i) {
      std::vector<Translation>& translations = results[batches[index][i].line];
      for (const Hypothesis& found : hypotheses[i]) {
        if (std::ssize(translations) == count) break;
        translations.push_back({vocabulary.decode(found.tokens), found.score, found.log_probability,
                                found.tokens,
                                std::ssize(found.tokens) >= output_cap(batch[i], search, limits)});
      }
    }
  });
}

std::vector<std::vector<Translation>> Translator::translate(std::span<const std::string> lines,
                                                            int64_t count, const Location& first) {
  const at::NoGradGuard no_grad;
  const ops::ModeGuard mode(run_.runtime.mode());
  run_.model->eval();
  for (const RunModel& other : others_) other.model->eval();
  std::vector<std::vector<Translation>> results(lines.size());
  // These are the chunks that a file is read in, so a text meets the same batches either way.
  for (size_t done = 0; done < lines.size();) {
    const size_t size = text::first_chunk_size(lines.subspan(done));
    translate_chunk(lines.subspan(done, size), count,
                    {first.file, first.line + static_cast<int64_t>(done)},
                    std::span(results).subspan(done, size));
    done += size;
  }
  capped_ += std::ranges::count_if(results, [](const auto& list) { return list.front().capped; });
  return results;
}

std::vector<std::string> Translator::best(std::span<const std::string> lines,
                                          const Location& first) {
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (auto& translations : translate(lines, 1, first)) {
    texts.push_back(std::move(translations.front().text));
  }
  return texts;
}

void Translator::translate_file(const text::RecordFile& input, OutputFile& output,
                                std::optional<int64_t> nbest) {
  if (nbest && *nbest > beam_) {
    throw InputError(fmt::format(
        "--nbest {0} is more than the beam of {1} can find; add --beam {0}", *nbest, beam_));
  }
  SearchSettings search = *run_.decode;
  search.beam = beam_;
  // A list shows the scores, which the penalty does change.
  if (!nbest) warn_of_idle_decoding(search);
  const std::string name = text::input_name(input.path);
  text::LineChunks chunks(input);
  // Plain lines, since a bar would be drawn among translations on a terminal.
  constexpr double seconds_between_notices = 30;
  double noticed_at = 0;
  int64_t sentences = 0;
  double seconds = 0;
  for (std::vector<std::string> lines = chunks.next(); !lines.empty(); lines = chunks.next()) {
    if (const auto doubt = text::not_sentences(lines); doubt && sentences == 0) {
      log::warn("{}: {}", name, *doubt);
    }
    const Stopwatch stopwatch;
    const auto results = translate(lines, nbest.value_or(1), {name, sentences + 1});
    seconds += stopwatch.seconds();
    for (const std::vector<Translation>& translations : results) {
      ++sentences;
      output.write(nbest ? nbest_rows(sentences, translations) : translations.front().text + '\n');
    }
    output.flush();
    if (seconds - noticed_at > seconds_between_notices) {
      log::info("{} lines so far", sentences);
      noticed_at = seconds;
    }
  }
  warn_of_capped(name, capped_, sentences);
  log::info("translated {} sentences in {:.3f} seconds", sentences, seconds);
}

}  // namespace attnlab
