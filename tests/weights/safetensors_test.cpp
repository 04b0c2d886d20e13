#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <attnlab/base/error.h>
#include <attnlab/weights/weights.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

namespace attnlab::testing {
namespace {

/// A file as the format's specification lays it out, for a header under 256 bytes.
std::string safetensors_bytes(const std::string& header, const std::string& data) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + data;
}

TensorFile parse_safetensors(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_safetensors(stream, bytes.size(), "weights");
}

const std::string one_and_minus_two("\x00\x00\x80\x3f\x00\x00\x00\xc0", 8);  // IEEE 754.

TEST_CASE("a safetensors file from another writer is read", "[weights]") {
  const TensorFile file = parse_safetensors(safetensors_bytes(
      R"({"w": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]}})", one_and_minus_two));
  const at::Tensor& weight = file.tensors.at("w");
  CHECK(weight.sizes().vec() == std::vector<int64_t>{1, 2});
  CHECK(weight[0][0].item<float>() == 1);
  CHECK(weight[0][1].item<float>() == -2);
}

TEST_CASE("a saved file has the layout that the safetensors format specifies", "[weights]") {
  const TempFolder folder;
  save_safetensors(folder / "w", {.tensors = {{"w", at::arange(1, -3, -3, at::kFloat)}}});
  const std::string bytes = folder.read("w");
  const size_t length = static_cast<unsigned char>(bytes[0]);
  CHECK(bytes.substr(1, 7) == std::string(7, '\0'));
  CHECK(nlohmann::json::parse(bytes.substr(8, length))["w"] ==
        nlohmann::json::parse(R"({"dtype": "F32", "shape": [2], "data_offsets": [0, 8]})"));
  CHECK(bytes.substr(8 + length) == one_and_minus_two);
}

TEST_CASE("no truncated or altered file passes for an intact one", "[weights]") {
  const TempFolder folder;
  const at::Tensor transposed = at::arange(6, at::kFloat).view({2, 3}).t();
  save_safetensors(folder / "w", {{{"a", transposed}, {"b", at::arange(2)}}, {{"note", "kept"}}});
  const std::string bytes = folder.read("w");
  const TensorFile intact = parse_safetensors(bytes);
  CHECK(intact.tensors.at("a").equal(transposed));
  CHECK(intact.metadata.at("note") == "kept");

  const auto verified = [](const std::string& damaged) {
    try {
      return parse_safetensors(damaged).metadata.contains(checksum_key);
    } catch (const InputError&) {
      return false;
    }
  };
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string altered = bytes;
    altered[place] ^= 1;
    CAPTURE(place);
    REQUIRE_FALSE(verified(altered));
    REQUIRE_FALSE(verified(bytes.substr(0, place)));
  }
}

TEST_CASE("a header that misdescribes the data is refused", "[weights]") {
  const std::string entry = GENERATE(
      R"({"dtype": "F32", "shape": [3], "data_offsets": [0, 8]})",
      R"({"dtype": "F32", "shape": [1], "data_offsets": [4, 8]})",
      R"({"dtype": "F32", "shape": [-1, -2], "data_offsets": [0, 8]})",
      R"({"dtype": "F32", "shape": [4611686018427387906], "data_offsets": [0, 8]})",
      R"({"dtype": "F32", "shape": [250000000000], "data_offsets": [0, 1000000000000]})",
      R"({"dtype": "F8", "shape": [8], "data_offsets": [0, 8]})", R"({"shape": [[[[2]]]]})", "7");
  CHECK_THROWS_AS(parse_safetensors(safetensors_bytes("{\"w\": " + entry + "}", one_and_minus_two)),
                  InputError);
}

TEST_CASE("weights that do not fit are named, and none of them is assigned", "[weights]") {
  const NamedTensors model{{"a", at::zeros({2})}, {"b", at::zeros({2})}};
  const at::Tensor ones = at::ones({2});
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(assign(model, {{"a", ones}}, "file"), ContainsSubstring("lacks \"b\""));
  CHECK_THROWS_WITH(assign(model, {{"a", ones}, {"b", at::ones({1})}}, "file"),
                    ContainsSubstring("shape [1], not [2]"));
  CHECK_THROWS_WITH(assign(model, {{"a", ones}, {"b", ones}, {"c", ones}}, "file"),
                    ContainsSubstring("no \"c\""));
  CHECK(model.at("a").sum().item<float>() == 0);
}

}  // namespace
}  // namespace attnlab::testing
