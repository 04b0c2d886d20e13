#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/corpus/download.h>
#include <attnlab/corpus/obtain.h>
#include <attnlab/text/byte_source.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace attnlab::corpus {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> listed_in(const char* variable, char separator) {
  const char* const value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<std::string> items;
  for (std::string item; std::getline(list, item, separator);) {
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

std::vector<std::string> addresses_of(const Manifest& manifest, const std::string& file) {
  std::vector<std::string> addresses;
  for (const std::string& mirror : listed_in("ATTNLAB_MIRROR", ' ')) {
    addresses.push_back(
        fmt::format("{}{}{}/{}", mirror, mirror.ends_with('/') ? "" : "/", manifest.name, file));
  }
  for (const auto& [start, places] : manifest.addresses) {
    if (!file.starts_with(start.substr(1))) continue;
    for (const std::string& place : places)
      addresses.push_back(place + file.substr(start.size() - 1));
  }
  return addresses;
}

std::string sha256_unpacked(const fs::path& file) {
  const auto source = text::open_text_bytes(file, "");
  Sha256 hash;
  for (std::string bytes; source->read(bytes); bytes.clear()) hash.update(bytes);
  return hash.hex();
}

/// Checks for all of the corpus's files, so that none is missed only after hours of training.
PairFiles in_own_folder(PairFiles files) {
  const Manifest& manifest = *std::exchange(files.corpus, nullptr);
  std::string missing;
  for (const auto& [file, addresses] : manifest.addresses) {
    std::error_code unreadable;
    if (!files.folder.empty() && fs::exists(files.folder / file.substr(1), unreadable)) continue;
    missing += "\n  " + addresses.front();
  }
  if (files.folder.empty()) {
    throw InputError(
        fmt::format("attnlab does not download {}; set data.folder to one that holds:{}",
                    manifest.name, missing));
  }
  if (!missing.empty()) {
    throw InputError(
        {files.folder.string()},
        fmt::format("data.folder lacks these of {}, which stay packed:{}", manifest.name, missing));
  }
  for (text::RecordFile& side : files.sides) side.path = files.folder / side.path;
  return files;
}

}  // namespace

fs::path obtain_file(const Manifest& manifest, const std::string& file) {
  const std::string& checksum = manifest.sha256.at(file);
  const std::vector<std::string> addresses = addresses_of(manifest, file);
  const fs::path relative = fs::path(manifest.name) / file;
  std::error_code unreadable;

  const std::vector<std::string> own_folders = listed_in("ATTNLAB_DATA", ':');
  for (const std::string& folder : own_folders) {
    const bool plain = fs::exists(folder / relative, unreadable);
    fs::path own = (folder / relative).concat(plain ? "" : ".gz");
    if (!fs::exists(own, unreadable)) continue;
    if ((plain ? sha256_file(own) : sha256_unpacked(own)) == checksum) return own;
    throw InputError({own.string()},
                     fmt::format("the file is damaged or changed: its SHA-256 should be {}; "
                                 "remove it, or replace it with {}",
                                 checksum, addresses.back()));
  }

  fs::path cached = cache_folder() / "data" / relative;
  if (fs::exists(cached, unreadable)) {
    if (sha256_file(cached) == checksum) return cached;
    log::warn("{} is damaged and will be downloaded again", cached.string());
  }
  std::string failures;
  for (const std::string& address : addresses) {
    try {
      download(address, {.sha256 = checksum}, cached);
      return cached;
    } catch (const DownloadError& error) {
      failures += fmt::format("cannot download {}: {}\n", address, error.what());
    }
  }
  const fs::path own = (own_folders.empty() ? "$ATTNLAB_DATA" : own_folders.front()) / relative;
  throw InputError(fmt::format("{}Fetch it elsewhere and save it as {} or {}", failures,
                               cached.string(), own.string()));
}

bool is_obtained(const PartFiles& part) {
  std::vector<std::string> folders = listed_in("ATTNLAB_DATA", ':');
  folders.push_back(cache_folder() / "data");
  return std::ranges::all_of(part, [&](const PairFiles& files) {
    if (files.corpus == nullptr) return true;
    const auto is_there = [&](const std::string& file) {
      return std::ranges::any_of(folders, [&](const fs::path& folder) {
        std::error_code unreadable;
        fs::path place = folder / files.corpus->name / file;
        return fs::exists(place, unreadable) || fs::exists(place.concat(".gz"), unreadable);
      });
    };
    const auto is_whole = [&](const auto& side) {
      return std::ranges::all_of(files.corpus->matching(side.path), is_there);
    };
    return !files.corpus->is_brought() && std::ranges::all_of(files.sides, is_whole) &&
           (!files.links || is_whole(*files.links));
  });
}

PartFiles obtain_part(const PartFiles& part) {
  PartFiles found;
  for (const PairFiles& files : part) {
    if (files.corpus == nullptr || files.corpus->is_brought()) {
      found.push_back(files.corpus == nullptr ? files : in_own_folder(files));
      continue;
    }
    const Manifest& manifest = *files.corpus;
    const size_t count = manifest.matching(files.sides.front().path).size();
    for (size_t index = 0; index < count; ++index) {
      PairFiles& one = found.emplace_back(files);
      one.corpus = nullptr;
      for (text::RecordFile& side : one.sides) {
        side.path = obtain_file(manifest, manifest.matching(side.path).at(index));
      }
      if (one.links) one.links->path = obtain_file(manifest, one.links->path);
    }
  }
  return found;
}

}  // namespace attnlab::corpus
