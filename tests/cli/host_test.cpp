#include <attnlab/base/file_lock.h>
#include <cli/tiny_run.h>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <chrono>

namespace attnlab::testing::host {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("OMP_NUM_THREADS sets the threads, unless --threads does", "[host]") {
  const auto messages = [](const std::string& wish, std::vector<std::string> words) {
    const TinyRun run(tiny_rnn, 1);
    words.insert(words.begin(), {"train", "tiny.yaml"});
    const Surroundings around{.folder = run.folder.path(),
                              .environment = {{"OMP_NUM_THREADS", wish}}};
    return require_exit(run_attnlab(words, around)).err;
  };
  CHECK_THAT(messages("1", {}), ContainsSubstring("path, 1 thread"));
  CHECK_THAT(messages("3,1", {}), ContainsSubstring("path, 3 threads"));
  CHECK_THAT(messages("3", {"--threads=1"}), ContainsSubstring("path, 1 thread"));
}

TEST_CASE("cache shows and prunes the corpora, and nothing else", "[host]") {
  const TinyRun run(tiny_rnn, 1);
  const Surroundings around{.folder = run.folder.path(),
                            .environment = {{"XDG_CACHE_HOME", run.folder / "cache"}}};
  const auto shown = [&](const std::vector<std::string>& words) {
    return require_exit(run_attnlab(words, around)).out;
  };
  shown(TinyRun::command());
  const fs::path download =
      run.folder.write("cache/attnlab/data/some/a", std::string(2'000'000, 'a'));
  const fs::path compiler = run.folder.write("cache/attnlab/env/gcc", std::string(5'000'000, 'a'));
  const fs::path unused = run.folder.write("cache/attnlab/corpora/text-0/summary.txt", "a");
  for (const fs::path& old : {unused, unused.parent_path()}) {
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(9));
  }
  CHECK_THAT(shown({"cache"}), ContainsSubstring("pairs") && ContainsSubstring("text") &&
                                   ContainsSubstring("MB of corpora") &&
                                   ContainsSubstring("2.0 MB"));
  CHECK_THAT(shown({"cache", "prune", "--older-than=8"}), ContainsSubstring("pairs"));
  CHECK_FALSE(fs::exists(unused));
  {
    const FileLock in_use(run.folder / "cache/attnlab/corpora/text-1/.lock");
    CHECK_THAT(shown({"cache", "prune"}), !ContainsSubstring("pairs") && ContainsSubstring("text"));
  }
  CHECK(fs::exists(download));
  CHECK_THAT(shown({"cache", "prune", "--downloads"}), ContainsSubstring("0.0 MB of corpora"));
  CHECK(fs::exists(compiler));
}

}  // namespace
}  // namespace attnlab::testing::host
