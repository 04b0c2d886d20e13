#include <attnlab/base/utf8.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/metrics/writing.h>
#include <attnlab/text/unicode.h>
#include <unicode/uscript.h>

namespace attnlab::metrics {
namespace {

/// A word's letters in the scripts that put no space between words.
struct UnspacedLetters {
  size_t han = 0;
  size_t kana = 0;
  size_t other = 0;

  explicit UnspacedLetters(std::u32string_view word) {
    for (const char32_t letter : word) {
      UErrorCode status = U_ZERO_ERROR;
      const UScriptCode script = uscript_getScript(static_cast<UChar32>(letter), &status);
      if (script == USCRIPT_HAN) {
        ++han;
      } else if (script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA) {
        ++kana;
      } else if (uscript_breaksBetweenLetters(script) != 0 || script == USCRIPT_TIBETAN ||
                 script == USCRIPT_JAVANESE || script == USCRIPT_BALINESE) {
        ++other;
      }
    }
  }

  size_t total() const { return han + kana + other; }

  /// Few of a segmenter's words are this long. Thai and its like also spell out their vowels.
  bool exceed_a_word() const { return han + kana > 3 || other > 8; }
};

struct WritingTally {
  size_t lines = 0;
  size_t unspaced_lines = 0;
  size_t segmented_lines = 0;
  size_t detached_stops = 0;
  size_t attached_stops = 0;
  size_t han_letters = 0;
  size_t script_letters = 0;

  void add(std::u32string_view line) {
    const std::vector<std::u32string_view> words = split_words(line);
    size_t in_runs = 0;
    size_t in_words = 0;
    size_t foreign = 0;  // A word of another script weighs as much as one of Chinese.
    for (const std::u32string_view word : words) {
      const UnspacedLetters letters(word);
      (letters.exceed_a_word() || words.size() == 1 ? in_runs : in_words) += letters.total();
      if (letters.total() == 0) foreign += 2;
      han_letters += letters.han;
      script_letters += letters.total();
    }
    ++lines;
    // Terms in another script may split a sentence up, but a segmenter would detach its full stop.
    const bool has_own_stop =
        !words.empty() && words.back().ends_with(U'。') && words.back().size() > 1;
    if (in_runs > in_words + foreign || has_own_stop) {
      ++unspaced_lines;
    } else if (in_runs + in_words > foreign) {
      ++segmented_lines;
    }
    if (words.size() > 1 && words.back().ends_with(U'.')) {
      ++(words.back().size() == 1 ? detached_stops : attached_stops);
    }
  }

  /// A line or two may end in any way.
  bool prevail(size_t stops, size_t others) const {
    return stops >= 3 && 10 * stops >= lines && stops > 4 * others;
  }
};

}  // namespace

Writing find_writing(std::span<const std::string> lines) {
  WritingTally tally;
  for (const std::string& line : lines) {
    if (!text::is_blank(line)) tally.add(decode_utf8(line));
  }
  if (3 * tally.unspaced_lines > tally.lines && tally.unspaced_lines > tally.segmented_lines) {
    // Chinese may quote a little Japanese, but Japanese is about half kana.
    return 5 * tally.han_letters > 4 * tally.script_letters ? Writing::chinese : Writing::unspaced;
  }
  if (2 * (tally.unspaced_lines + tally.segmented_lines) > tally.lines) return Writing::segmented;
  if (tally.prevail(tally.detached_stops, tally.attached_stops)) return Writing::tokenised;
  if (tally.prevail(tally.attached_stops, tally.detached_stops)) return Writing::untokenised;
  return Writing::spaced;
}

}  // namespace attnlab::metrics
