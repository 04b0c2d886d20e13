#pragma once

#include <attnlab/config/node.h>
#include <attnlab/corpus/settings.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace attnlab::corpus {

/// A corpus as a file in data/corpora/ describes it.
struct Manifest {
  std::string name;
  std::string about;
  std::string credit;
  std::string licence;
  /// For a folder, such as "/" or "/test/", the addresses that hold its files, in the order to try.
  std::map<std::string, std::vector<std::string>> addresses;
  std::vector<std::string> languages;           ///< The defaults come first.
  bool translates = false;                      ///< Whether a config chooses two of them, or one.
  std::map<std::string, std::string> suffixes;  ///< Where a path spells a language otherwise.
  /// `data` sections by name, whose paths may hold {source} and {target}, or {language}.
  config::Node forms;
  std::vector<std::string> optional_tests;    ///< Those that are off by default.
  config::Node defaults;                      ///< For the rest of a config.
  config::Node form_defaults;                 ///< More of those, by a form's name.
  std::map<std::string, std::string> sha256;  ///< Of every file, by its path.

  /// Whether the user brings its files, in `data.folder`. Each of `addresses` is then one file's.
  bool is_brought() const { return sha256.empty(); }

  /// The paths of the files that `pattern` matches, in name order.
  std::vector<std::string> matching(const std::string& pattern) const;
};

const std::vector<Manifest>& manifests();

/// Every form of every corpus: "multi30k/raw", "multi30k/tok", "cogs".
std::vector<std::string> corpus_names();

/// One form of a corpus.
class NamedCorpus {
 public:
  /// `name` is one of `corpus_names()`, or a corpus alone for its first form. Throws InputError.
  explicit NamedCorpus(const std::string& name);

  const Manifest& manifest() const { return *manifest_; }

  /// The manifest's, and this form's own.
  config::Node defaults() const;

  /// With every test set, though not every language has each. `source` is the one language of a
  /// corpus that does not translate.
  const DataSettings& parts(const std::string& source, const std::string& target) const;

  /// Every file that this form has, in any language.
  std::vector<std::string> files() const;

 private:
  const Manifest* manifest_ = nullptr;
  const config::Node* form_ = nullptr;
};

}  // namespace attnlab::corpus
