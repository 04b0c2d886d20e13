#include <attnlab/metrics/suitable.h>
#include <attnlab/metrics/writing.h>
#include <support/refusal.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::metrics::suitable_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Lines = std::vector<std::string>;
using Files = std::vector<Lines>;

/// Such as "nfc: true; tokenize: zh; ".
std::string chosen(const Lines& lines, const ScoringOptions& options = {},
                   const std::set<std::string>& given = {}) {
  std::string text;
  for (const SuitedValue& suited : suit_references(Files{lines}, options, given)) {
    text += suited.key + ": " + suited.value + "; ";
  }
  return text;
}

const Lines english(5, "A dog runs in the park.");
const Lines chinese(5, "我今天很喜欢狗。");

TEST_CASE("the settings follow the references") {
  const auto [line, values] = GENERATE(table<std::string, std::string>({
      {"我今天很喜欢狗。", "tokenize: zh; "},
      {"使用 Kubernetes 部署应用程序", "tokenize: zh; "},
      {"你好 我是小明 很高兴认识你", "tokenize: zh; "},
      {"私は犬が好きです。", "tokenize: char; "},
      {"วันนี้อากาศดีมาก ฉันจะไปเที่ยวทะเล", "tokenize: char; "},
      {"ខ្ញុំចូលចិត្តឆ្កែណាស់។", "tokenize: char; "},
      {"ຂ້ອຍມັກໝາຫຼາຍ", "tokenize: char; "},
      {"ကျွန်တော် ခွေးတွေကို ကြိုက်ပါတယ်။", "tokenize: char; "},
      {"ང་ཁྱི་ལ་དགའ་པོ་ཡོད།", "tokenize: char; "},
      {"a dog &apos;s ball rolls .", "tokenize: none; "},
      {"gelaufen", "metrics: [chrf, bleu]; "},
      {"你好", "tokenize: zh; metrics: [chrf, bleu]; "},
      {"ঘর জল ভাল হ\u09DF", "nfc: true; "},
      {"A big cafe\u0301 opens.", "nfc: true; "},
      {"A d@@ og runs home", "subwords: bpe; "},
      {"▁A ▁d og ▁runs ▁home .", "subwords: sentencepiece; "},
      {"A d ##og runs home .", "subwords: wordpiece; tokenize: none; "},
      {"A d￭ og runs home ￭.", "subwords: joiner; "},
      {"A</w> d og</w> runs</w> home</w>", "subwords: suffix; "},
      {"A Ġdog Ġruns Ġhome Ġnow", "subwords: bytes; "},
      {"▁ 我 今天 很 喜欢 狗 。", "subwords: sentencepiece; tokenize: zh; "},
      {"ge@@ la@@ uf@@ en", "subwords: bpe; metrics: [chrf, bleu]; "},
  }));
  INFO(line);
  CHECK(chosen(Lines(5, line)) == values);
}

TEST_CASE("ordinary text keeps sacreBLEU's defaults") {
  const std::string line = GENERATE(
      "A dog runs in the park.", "Quel est le prix de ce livre ?", "나는 오늘 개를 아주 좋아한다.",
      "मुझे कुत्ते बहुत पसंद हैं।", "我 今天 很 喜欢 狗 。", "私 は コンピュータ が 好き です 。",
      "วันนี้ อากาศ ดี มาก ฉัน จะ ไป เที่ยว", "The sign at the gate says 北京欢迎你 in red.",
      "t\u0361ʃ aː ɛ\u0303 n", "Il-Ġermanja u Ġappun huma pajjiżi", "a ##-year-old man wins ##.# m",
      "@@ -1,3 +1,3 @@ int main", "");
  INFO(line);
  CHECK(chosen(Lines(5, line)).empty());
}

TEST_CASE("Chinese is known among spaced terms, and in a good part of the lines") {
  CHECK(find_writing(Lines(5, "使用 kubectl get pods 命令查看 Pod 状态。")) == Writing::chinese);
  Lines lines = english;
  lines[0] = lines[3] = "我今天很喜欢狗。";
  CHECK(find_writing(lines) == Writing::chinese);
}

TEST_CASE("one odd line in five decides nothing") {
  Lines lines = english;
  lines[2] = GENERATE("我今天很喜欢狗。", "Follow ##news for more.", "A dog runs .", "Yes", "");
  CHECK(chosen(lines).empty());
  CHECK(chosen({"He paid 5 € for it ."}).empty());
}

TEST_CASE("a key that is given is kept, and the others follow it") {
  CHECK(chosen(chinese, {}, {"tokenize"}).empty());
  CHECK(chosen(Lines(5, "ge@@ la@@ uf@@ en"), {}, {"subwords"}).empty());
  CHECK(chosen(Lines(5, "gelaufen"), {.tokenizer = Tokenizer::character}, {"tokenize"}).empty());
  CHECK(chosen(Lines(5, "gelaufen"), {}, {"metrics"}).empty());
}

TEST_CASE("only a value that misjudges another set is taken back") {
  CHECK(
      chosen(english, {Tokenizer::zh, false, true, text::Subwords::bpe, {"chrf", "bleu"}}).empty());
  CHECK(chosen(chinese, {.tokenizer = Tokenizer::character}).empty());
  CHECK(chosen(english, {.tokenizer = Tokenizer::character}) == "tokenize: 13a; ");
  CHECK(chosen(english, {.tokenizer = Tokenizer::none}) == "tokenize: 13a; ");
}

TEST_CASE("references that no setting suits are refused") {
  const auto refusal = [](const Lines& lines, const std::set<std::string>& given) {
    return testing::refusal(
        [&] { require_scorable(Files{lines}, {.metrics = {"wer"}}, given, {"ref"}); });
  };
  CHECK_THAT(refusal(chinese, {}), ContainsSubstring("ref: ") && ContainsSubstring("cer"));
  CHECK_THAT(refusal({"", " "}, {}), ContainsSubstring("every reference is blank"));
  CHECK(refusal(chinese, {"tokenize"}) == "nothing was refused");
  CHECK(refusal(english, {}) == "nothing was refused");
}

}  // namespace
}  // namespace attnlab::metrics::suitable_tests
