#include <attnlab/base/utf8.h>
#include <attnlab/metrics/tokenizer.h>
#include <attnlab/metrics/unicode.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::metrics {
namespace {

TEST_CASE("the tokenizers split as sacreBLEU's do, oddities included") {
  using enum Tokenizer;
  CHECK(tokenize(U"It's 3.5, well-known 1-2 a.b x.. 1999.", mteval_13a) ==
        U"It's 3.5 , well-known 1 - 2 a . b x . . 1999 .");
  CHECK(tokenize(U"&amp;lt;b&gt; &amp;quot; <skipped>é’", mteval_13a) == U"< b > & quot ; é’");
  CHECK(tokenize(U"a..5", mteval_13a) == U"a . .5");
  CHECK(tokenize(U"«So», 3.5€ it's ²,² 1999. ", intl) == U"« So » , 3.5 € it ' s ²,² 1999.");
  CHECK(tokenize(U"猫a—b 𠀀𠀁 カナ 1999. ", zh) == U"猫 a — b 𠀀𠀁 カナ 1999.");
  CHECK(tokenize(U"ab ç", character) == U"a b ç");
  CHECK(tokenize(U"a\u00A0b\u001Cc\u200Bd\u2028e,", none) == U"a b c\u200Bd e,");
}

TEST_CASE("lowercasing treats the final sigma and the dotted capital I as Python does") {
  CHECK(lowercased(U"ΟΔΟΣ ΣΑΣ. Σ ΑΣ'Α İẞ") == U"οδος σας. σ ασ'α i\u0307ß");
}

TEST_CASE("a stray byte in a model's output is scored as the replacement character") {
  CHECK(decode_utf8("caf\xE9!") == U"caf\uFFFD!");
}

}  // namespace
}  // namespace attnlab::metrics
