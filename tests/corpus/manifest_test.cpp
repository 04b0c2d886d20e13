#include <attnlab/corpus/obtain.h>
#include <corpus/helpers.h>
#include <support/loopback.h>

#include <cstdlib>
#include <optional>

namespace attnlab::corpus {
namespace {

/// Gives every request on a loopback port the same reply.
class LoopbackServer : public testing::Loopback {
 public:
  /// The first `failures` requests get a server's error instead.
  explicit LoopbackServer(const std::string& reply, int failures = 0)
      : Loopback([reply, failures](const std::string& /*request*/) mutable {
          return failures-- > 0 ? "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n" : reply;
        }) {}

  /// A corpus of one file, which holds "abc" (the checksum is the example in FIPS 180-2).
  Manifest manifest() const {
    Manifest toy;
    toy.name = "toy";
    toy.addresses["/"] = {address()};
    toy.sha256["raw/a"] = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    return toy;
  }
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct EmptyFolders {
  TempFolder own;
  TempFolder cache;
  ScopedVariable own_variable{"ATTNLAB_DATA", own.path()};
  ScopedVariable cache_variable{"XDG_CACHE_HOME", cache.path()};
  ScopedVariable no_mirror{"ATTNLAB_MIRROR", ""};
  ScopedVariable direct{"no_proxy", "*"};
  std::filesystem::path cached = cache / "attnlab/data/toy/raw/a";
};

constexpr const char* good_reply = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc";

TEST_CASE_METHOD(EmptyFolders,
                 "a file is downloaded once, and again if its cached copy is damaged") {
  const LoopbackServer server(good_reply);
  CHECK(obtain_file(server.manifest(), "raw/a") == cached);
  CHECK(obtain_file(server.manifest(), "raw/a") == cached);
  CHECK(server.requests() == 1);
  cache.write(cached, "abd");
  CHECK(cache.read(obtain_file(server.manifest(), "raw/a")) == "abc");
  CHECK(server.requests() == 2);
}

TEST_CASE_METHOD(EmptyFolders,
                 "a file in ATTNLAB_DATA comes first, is verified and is not replaced") {
  const LoopbackServer server(good_reply);
  cache.write(cached, "abc");
  const auto file = own.write("toy/raw/a", "abc");
  CHECK(obtain_file(server.manifest(), "raw/a") == file);
  own.write(file, "abd");
  CHECK_THAT(refusal([&] { obtain_file(server.manifest(), "raw/a"); }),
             ContainsSubstring("damaged or changed"));
  CHECK(own.read(file) == "abd");
  CHECK(server.requests() == 0);
}

TEST_CASE_METHOD(EmptyFolders, "a failed download saves nothing and says where to put the file") {
  const auto [reply, cause] = GENERATE(table<std::string, std::string>({
      {"", "Empty reply"},
      {"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nab", "bytes"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabd", "SHA-256"},
  }));
  const LoopbackServer server(reply);
  CHECK_THAT(refusal([&] { obtain_file(server.manifest(), "raw/a"); }),
             ContainsSubstring(cause) && ContainsSubstring(server.address() + "raw/a") &&
                 ContainsSubstring(cached) && ContainsSubstring(own / "toy/raw/a"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path())) {
    CHECK(entry.is_directory());
  }
}

TEST_CASE_METHOD(EmptyFolders, "a download is tried again, and then at the next address") {
  const LoopbackServer missing("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
  const LoopbackServer busy(good_reply, 2);
  const ScopedVariable mirror("ATTNLAB_MIRROR", missing.address());
  Manifest toy = missing.manifest();
  toy.addresses["/"].push_back(busy.address());
  CHECK(obtain_file(toy, "raw/a") == cached);
  CHECK(missing.requests() == 2);
  CHECK(busy.requests() == 3);
}

TEST_CASE_METHOD(EmptyFolders, "a download goes through the proxy that the environment names") {
  const LoopbackServer origin("");
  const LoopbackServer proxy(good_reply);
  const ScopedVariable for_all("no_proxy", "");
  const ScopedVariable for_all_too("NO_PROXY", "");
  const ScopedVariable through("http_proxy", proxy.address());
  CHECK(obtain_file(origin.manifest(), "raw/a") == cached);
  CHECK(origin.requests() == 0);
}

TEST_CASE_METHOD(EmptyFolders, "ATTNLAB_DATA may list folders, whose files may be gzipped") {
  using namespace std::string_literals;
  const LoopbackServer server(good_reply);
  const ScopedVariable both("ATTNLAB_DATA", cache.path().string() + "::" + own.path().string());
  const auto file = own.write(
      "toy/raw/a.gz", "\x1F\x8B\x08\0\0\0\0\0\0\x03\x4B\x4C\x4A\x06\0\xC2\x41\x24\x35\x03\0\0\0"s);
  CHECK(obtain_file(server.manifest(), "raw/a") == file);
  CHECK(server.requests() == 0);
}

TEST_CASE("Multi30k has six parts in four languages, less the two 2017 sets in Czech") {
  CHECK(NamedCorpus("multi30k/raw").files().size() == 22);
  CHECK(NamedCorpus("multi30k/tok").files().size() == 22);
  CHECK(NamedCorpus("multi30k").parts("fr", "en").dev[0].sides[0].path == "raw/val.fr.gz");
  CHECK_THAT(refusal([] { NamedCorpus("multi3k"); }), ContainsSubstring("multi30k/tok"));
}

TEST_CASE("a named corpus has one test set unless more are chosen") {
  CHECK(data_from("{corpus: multi30k/tok}").test_sets == Lines{"test2016"});
  CHECK(data_from("{corpus: multi30k, test_sets: {test2016: false, mscoco: true, test2018: true}}")
            .test_sets == Lines{"mscoco", "test2018"});
  const PairFiles files = data_from("{corpus: multi30k, source: fr, target: en}").train.at(0);
  CHECK(Lines{files.sides[0].path, files.sides[1].path} ==
        Lines{"raw/train.fr.gz", "raw/train.en.gz"});
}

}  // namespace
}  // namespace attnlab::corpus
