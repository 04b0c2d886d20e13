#include <attnlab/base/hash.h>
#include <cli/program.h>
#include <cli/tiny_t5.h>
#include <support/loopback.h>

#include <atomic>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>
#include <sstream>

namespace attnlab::testing::hub {
namespace {

namespace fs = std::filesystem;

const std::string commit(40, 'c');
/// What `git hash-object` gives for tokenizer_config.json.
const std::string git_hash = "750d6d9e5c1f7a1ed7928a8cd06434f93d0baa11";
const std::string made_up_token = "hf_made_up";

std::string reply(const std::string& request, const std::string& status, const std::string& headers,
                  const std::string& body = "") {
  return fmt::format("HTTP/1.1 {} \r\nConnection: close\r\n{}Content-Length: {}\r\n\r\n{}", status,
                     headers, body.size(), request.starts_with("HEAD") ? "" : body);
}

/// A hub with the model "me/t5", whose weights lie with a second server.
struct MockHub {
  MockHub() {
    TinyT5(false).save(folder, "site");
    folder.write("site/tokenizer_config.json", R"({"extra_ids": 100})");
  }

  static std::string file_in(const std::string& request) {
    std::string path;
    std::istringstream(request) >> path >> path;
    return fs::path(path).filename();
  }

  std::string serve(const std::string& request, const std::string& headers) const {
    const std::string file = file_in(request);
    std::string body = folder.read("site/" + file);
    if (request.starts_with("GET") && file == spoiled.load()) {
      body[body.size() - 3] ^= 2;  // The weights and the tokenizer's settings still load.
      if (is_plain) body.replace(0, 6, "<html>");
    }
    return reply(request, "200", headers, body);
  }

  std::string answer(const std::string& request) const {
    const auto has = [&](const std::string& phrase) { return count_in(request, phrase) > 0; };
    if (!has(" /me/t5/")) return reply(request, "401", "X-Error-Code: RepoNotFound\r\n");
    if (is_gated && !has("Bearer " + made_up_token + "\r\n")) {
      return reply(request, "401", "X-Error-Code: GatedRepo\r\n");
    }
    if (!has("/resolve/main/") && !has("/resolve/refs%2Fpr%2F1/")) {
      return reply(request, "404", "X-Error-Code: RevisionNotFound\r\n");
    }
    const std::string file = file_in(request);
    if (!fs::exists(folder / "site" / file)) return reply(request, "404", "");
    if (is_plain) return serve(request, "");
    const std::string bytes = folder.read("site/" + file);
    const std::string etag = file == "tokenizer_config.json" ? git_hash : sha256(bytes);
    const std::string headers =
        fmt::format("X-Repo-Commit: {}\r\nX-Linked-Etag: \"{}\"\r\n", commit, etag);
    if (file != "model.safetensors") return serve(request, headers);
    return reply(request, "302",
                 fmt::format("{}Location: {}{}\r\n", headers, store.address(), file));
  }

  Outcome import(std::vector<std::string> words,
                 std::map<std::string, std::string> variables = {}) {
    words.insert(words.begin(), {"import", "--out=" + std::to_string(++runs)});
    variables.insert({{"HF_ENDPOINT", hub.address()},
                      {"HF_HOME", folder / "home"},
                      {"XDG_CACHE_HOME", folder / "cache"},
                      {"no_proxy", "*"}});
    for (const char* name : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_CACHE",
                             "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE",
                             "HF_HUB_DISABLE_IMPLICIT_TOKEN"}) {
      variables.try_emplace(name);
    }
    return run_attnlab(words, {.folder = folder.path(), .environment = variables});
  }

  TempFolder folder;
  fs::path cached = folder / "home/hub/models--me--t5";
  std::atomic<bool> is_gated = false;
  std::atomic<bool> is_plain = false;  ///< As a mirror that sends none of the hub's headers.
  std::atomic<const char*> spoiled = "";
  std::atomic<const char*> store_lacks = "none";  ///< The start of the requests that get 404.
  int runs = 0;
  Loopback store{[this](const std::string& request) {
    return request.starts_with(store_lacks.load()) ? reply(request, "404", "") : serve(request, "");
  }};
  Loopback hub{[this](const std::string& request) { return answer(request); }};
};

TEST_CASE_METHOD(MockHub, "a model is downloaded once, into the hub's own cache", "[import]") {
  const std::map<std::string, std::string> offline{{"HF_HUB_OFFLINE", "1"}};
  check_refusal(import({"me/t5"}, offline), {"HF_HUB_OFFLINE", "home/hub"});
  CHECK(hub.requests() == 0);

  require_exit(import({"me/t5"}));
  CHECK(nlohmann::json::parse(folder.read("2/origin.json")) ==
        nlohmann::json{{"model", "me/t5"}, {"revision", "main"}, {"commit", commit}});
  CHECK(folder.read(cached / "refs/main") == commit);
  CHECK(fs::read_symlink(cached / "snapshots" / commit / "model.safetensors") ==
        "../../blobs/" + sha256(folder.read("site/model.safetensors")));

  require_exit(import({"me/t5", "--revision=refs/pr/1"}));
  CHECK(hub.requests("GET ") == 4);
  const int asked = hub.requests();
  require_exit(import({"me/t5"}, offline));
  require_exit(import({"me/t5", "--revision", commit}, offline));
  require_exit(import({"me/t5"}, {{"HF_ENDPOINT", "none://hub"},
                                  {"HF_HOME", folder / "other"},
                                  {"HF_HUB_CACHE", folder / "home/hub"}}));
  CHECK(hub.requests() == asked);
  CHECK(folder.read("6/origin.json") == folder.read("2/origin.json"));

  check_refusal(import({"me/t5", "--revision=v2"}), {"no revision v2"});
  check_refusal(import({"me/t5", "--revision=../x"}), {"--revision"});
  check_refusal(import({"site", "--revision=v2"}), {"is a folder"});
  check_refusal(import({"me/t6"}), {"no model of that name", "HF_TOKEN"});
}

TEST_CASE_METHOD(MockHub, "a token goes to the hub, and to no server that it redirects to",
                 "[import]") {
  is_gated = true;
  check_refusal(import({"me/t5"}), {"gated", "set HF_TOKEN"});
  const bool in_file = GENERATE(false, true);
  folder.write("home/token", in_file ? made_up_token + "\n" : "hf_outdated\n");
  const Outcome outcome =
      require_exit(import({"me/t5"}, {{"HF_TOKEN", in_file ? "" : made_up_token}}));
  CHECK(store.requests("GET ") == 1);
  CHECK(store.requests(made_up_token) == 0);
  CHECK(count_in(outcome.err + folder.read("2/origin.json"), made_up_token) == 0);
}

TEST_CASE_METHOD(MockHub, "a file that the hub lists is never taken for absent", "[import]") {
  store_lacks = "";
  check_refusal(import({"me/t5"}), {"model.safetensors cannot be downloaded", "404"});
  store_lacks = "HEAD";
  require_exit(import({"me/t5"}));
}

TEST_CASE_METHOD(MockHub, "a bad download is not kept, so the next import succeeds", "[import]") {
  is_plain = GENERATE(false, true);
  const char* const file = GENERATE("tokenizer_config.json", "spiece.model", "model.safetensors");
  CAPTURE(is_plain.load(), file);
  spoiled = file;
  check_refusal(import({"me/t5"}), {file, "what arrived"});
  for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
    const std::string name = entry.path().filename();
    if (entry.path().parent_path() != folder / "site") CHECK_FALSE(name.starts_with(file));
    CHECK_FALSE(name.ends_with(".incomplete"));
  }
  spoiled = "";
  require_exit(import({"me/t5"}));
  CHECK(fs::exists(cached) == !is_plain);
}

}  // namespace
}  // namespace attnlab::testing::hub
