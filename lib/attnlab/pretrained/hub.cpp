#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/base/replaced.h>
#include <attnlab/pretrained/hub.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

namespace attnlab {
namespace {

namespace fs = std::filesystem;

constexpr size_t sha1_digits = 40;
constexpr size_t sha256_digits = 64;
constexpr long not_found = 404;

bool is_digest(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Whether each part between slashes is safe in an address and in a path.
bool has_plain_parts(std::string_view name) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto is_plain = [&](char letter) {
    return is_word(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && std::ranges::all_of(std::views::split(name, '/'), [&](const auto& part) {
    return !part.empty() && is_word(part.front()) && std::ranges::all_of(part, is_plain);
  });
}

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

/// The hub redirects to a file's store, whose own headers tell nothing of use.
std::string etag_of(const corpus::Reply& reply) {
  std::string etag = reply.header("x-linked-etag");
  if (etag.empty()) etag = reply.header("etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

bool answers_only_get(const corpus::Reply& reply) {
  return reply.status == 405 || reply.status == 501;
}

/// The hub's word counts, whatever the store that it redirects to makes of the question.
bool offers_file(const corpus::Reply& reply) {
  return reply.failure.empty() || !reply.header("x-linked-etag").empty() || answers_only_get(reply);
}

/// On the hub, the ETag is a large file's SHA-256, and Git's hash of a small one.
corpus::Expected expected_of(const corpus::Reply& reply) {
  corpus::Expected expected{.size = reply.header("x-linked-size")};
  if (expected.size.empty()) expected.size = reply.length;
  if (reply.header("x-repo-commit").empty()) return expected;
  const std::string etag = etag_of(reply);
  if (is_digest(etag, sha256_digits)) expected.sha256 = etag;
  if (is_digest(etag, sha1_digits)) expected.git_hash = etag;
  return expected;
}

/// Where the file system has no links, the file itself moves.
void link_blob(const fs::path& blob, const fs::path& place) {
  fs::create_directories(place.parent_path());
  std::error_code failure;
  fs::remove(place, failure);
  fs::create_symlink(blob.lexically_relative(place.parent_path()), place, failure);
  if (failure && !is_there(place)) fs::rename(blob, place);
}

}  // namespace

bool is_hub_name(const std::string& model) {
  return has_plain_parts(model) && std::ranges::count(model, '/') <= 1;
}

HubModel::HubModel(std::string name, const std::string& revision)
    : name_(std::move(name)),
      revision_(revision.empty() ? "main" : revision),
      folder_(hub_.cache / ("models--" + replaced(name_, "/", "--"))) {
  if (!has_plain_parts(revision_)) {
    throw InputError({"--revision"}, fmt::format("{:?} is no branch, tag or commit", revision_));
  }
  find_commit();
}

void HubModel::find_commit() {
  const bool is_pinned = is_digest(revision_, sha1_digits);
  const fs::path reference = folder_ / "refs" / revision_;
  const std::string known = is_there(reference) ? read_file(reference) : "";
  if (hub_.offline) {
    obstacle_ = "HF_HUB_OFFLINE forbids a download";
  } else if (const corpus::Reply reply = corpus::ask_about(address_of("config.json"), hub_.token);
             offers_file(reply)) {
    const std::string named = is_pinned ? revision_ : reply.header("x-repo-commit");
    if (is_digest(named, sha1_digits)) commit_ = named;
    if (!commit_.empty() && !is_pinned && commit_ != known) write_file(reference, commit_);
    return;
  } else {
    obstacle_ = explain(reply, "config.json");
    if (reply.status == not_found) throw InputError({name_}, "not a folder, and " + obstacle_);
  }
  commit_ = is_pinned ? revision_ : known.substr(0, sha1_digits);
  if (!is_digest(commit_, sha1_digits)) commit_.clear();
  if (!is_there(snapshot() / "config.json")) {
    throw InputError({name_}, fmt::format("not a folder, and revision {} is not in {}; {}",
                                          revision_, hub_.cache.string(), obstacle_));
  }
  log::info("{}; taking what {} holds", obstacle_, snapshot().string());
}

std::string HubModel::address_of(const std::string& file) const {
  return fmt::format("{}/{}/resolve/{}/{}", hub_.address, name_, replaced(revision_, "/", "%2F"),
                     file);
}

std::string HubModel::explain(const corpus::Reply& reply, const std::string& file) const {
  const std::string code = reply.header("x-error-code");
  const std::string advice =
      hub_.token.empty() ? "set HF_TOKEN to a token that may read it"
                         : "the token that was sent (HF_TOKEN, or the token file) may not read it";
  if (code == "GatedRepo") {
    return fmt::format("the model is gated: ask for access at {}/{}; {}", hub_.address, name_,
                       advice);
  }
  if (code == "RevisionNotFound") return fmt::format("the hub has no revision {} of it", revision_);
  if (code == "RepoNotFound" || reply.status == 401) {
    return "the hub has no model of that name, or it is private; if so, " + advice;
  }
  return fmt::format("{} cannot be downloaded: {}", address_of(file), reply.failure);
}

fs::path HubModel::snapshot() const {
  if (!commit_.empty()) return folder_ / "snapshots" / commit_;
  return cache_folder() / "models" / (revision_ == "main" ? name_ : name_ + "@" + revision_);
}

bool HubModel::read(const std::string& file, const FileReader& reader) const {
  if (const fs::path kept = snapshot() / file; is_there(kept)) {
    try {
      reader(kept);
      return true;
    } catch (const InputError& damage) {
      if (!obstacle_.empty()) throw;
      log::info("{}; downloading it again", damage.what());
    }
  }
  if (!obstacle_.empty()) return false;
  const corpus::Reply reply = corpus::ask_about(address_of(file), hub_.token);
  if (!offers_file(reply)) {
    if (reply.status == not_found) return false;
    throw InputError({name_}, explain(reply, file));
  }
  if (const std::string now = reply.header("x-repo-commit");
      !commit_.empty() && !now.empty() && now != commit_) {
    throw InputError({name_}, fmt::format("revision {} has just changed; try again", revision_));
  }
  try {
    fetch(file, reply, reader);
  } catch (const corpus::DownloadError& error) {
    if (error.status() == not_found && answers_only_get(reply)) return false;
    throw InputError({name_},
                     fmt::format("{} cannot be downloaded: {}", address_of(file), error.what()));
  }
  return true;
}

void HubModel::fetch(const std::string& file, const corpus::Reply& reply,
                     const FileReader& reader) const {
  const fs::path place = snapshot() / file;
  const std::string etag = etag_of(reply);
  const bool has_blob =
      !commit_.empty() && has_plain_parts(etag) && etag.find('/') == std::string::npos;
  const fs::path kept = has_blob ? folder_ / "blobs" / etag : place;
  // Another revision may have the same file.
  if (is_there(kept) && !is_there(place)) {
    link_blob(kept, place);
    read(file, reader);
    return;
  }

  const fs::path arrived = fs::path(kept).concat(fmt::format(".{}.incomplete", getpid()));
  const auto discard = c10::make_scope_exit([&] {
    std::error_code gone;
    fs::remove(arrived, gone);
  });
  corpus::download(address_of(file), expected_of(reply), arrived, hub_.token);
  try {
    reader(arrived);
  } catch (const InputError& fault) {
    std::string cause = fault.what();
    if (cause.starts_with(arrived.string())) cause.replace(0, arrived.string().size(), file);
    throw corpus::DownloadError("what arrived is not usable: " + cause);
  }
  fs::rename(arrived, kept);
  if (has_blob) link_blob(kept, place);
}

}  // namespace attnlab
