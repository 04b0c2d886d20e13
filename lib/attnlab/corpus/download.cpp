#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/base/progress.h>
#include <attnlab/config/values.h>
#include <attnlab/corpus/download.h>
#include <curl/curl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

namespace attnlab::corpus {
namespace {

constexpr long connect_seconds = 15;
constexpr long stalled_seconds = 60;

struct Transfer {
  CURL* handle;
  std::filesystem::path target;
  std::string label;
  bool keeps_bytes;
  // Both start with the first byte, so that a failed request leaves no folder behind.
  std::optional<OutputFile> file = std::nullopt;
  std::optional<Progress> progress = std::nullopt;
  Sha256 hash{};
  std::string kept = {};  ///< For Git's hash, which starts with the size.
  int64_t received = 0;
  std::exception_ptr failure = nullptr;

  void take(std::string_view bytes) {
    if (!file || !progress) {
      curl_off_t total = 0;
      curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
      file.emplace(target);
      progress.emplace(label, total > 0 ? total : 0);
    }
    file->write(bytes);
    hash.update(bytes);
    if (keeps_bytes) kept += bytes;
    received += std::ssize(bytes);
    progress->update(received, fmt::format("{:.1f} MB", static_cast<double>(received) / 1e6));
  }
};

// An exception must not pass through libcurl's frames.
size_t receive(char* bytes, size_t size, size_t count, void* context) noexcept {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    transfer.take({bytes, size * count});
    return size * count;
  } catch (...) {
    transfer.failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

/// libcurl reads the proxy variables itself, but leaves these to its caller.
void use_certificates(CURL* handle) {
  for (const char* variable :
       {"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"}) {
    const char* const value = std::getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    const bool folder = std::string_view(variable).ends_with("DIR");
    curl_easy_setopt(handle, folder ? CURLOPT_CAPATH : CURLOPT_CAINFO, value);
    curl_easy_setopt(handle, folder ? CURLOPT_PROXY_CAPATH : CURLOPT_PROXY_CAINFO, value);
  }
}

using CurlHandle = std::unique_ptr<CURL, void (*)(CURL*)>;

CurlHandle new_request(const std::string& address, const std::string& token) {
  CurlHandle owner(curl_easy_init(), curl_easy_cleanup);
  CURL* const handle = owner.get();
  if (handle == nullptr) throw DownloadError("libcurl did not start");
  curl_easy_setopt(handle, CURLOPT_URL, address.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, stalled_seconds);
  if (!token.empty()) {
    // libcurl keeps this from any other scheme, host or port.
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  use_certificates(handle);
  return owner;
}

struct Attempt {
  Reply reply;
  bool may_pass = false;  ///< Whether it failed, and another try might not.
};

Attempt perform(CURL* handle) {
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, reason.data());
  const CURLcode outcome = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);

  Reply reply;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
  long redirects = 0;
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_COUNT, &redirects);
  for (int request = 0; request <= redirects; ++request) {
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(handle, CURLH_HEADER, request, header)) != nullptr;) {
      reply.headers.try_emplace(config::lowercase(header->name), header->value);
    }
  }
  if (outcome == CURLE_OK) {
    curl_off_t length = -1;
    curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    if (length > 0) reply.length = std::to_string(length);
    return {reply};
  }
  reply.failure = reason.front() != '\0' ? reason.data() : curl_easy_strerror(outcome);
  const long status = reply.status;
  const bool refused = (status / 100 == 4 && status != 408 && status != 429) || status == 501;
  return {reply, !refused && outcome != CURLE_PEER_FAILED_VERIFICATION};
}

Reply with_retries(const std::function<Attempt()>& attempt) {
  constexpr int tries = 3;
  for (int tried = 1;; ++tried) {
    const Attempt made = attempt();
    if (!made.may_pass || tried == tries) return made.reply;
    log::info("{}; trying again", made.reply.failure);
    std::this_thread::sleep_for(std::chrono::milliseconds(300 * tried * tried));
  }
}

std::string git_hash_of(const std::string& bytes) {
  const std::string blob = fmt::format("blob {}{}{}", bytes.size(), '\0', bytes);
  std::array<unsigned char, 20> digest{};
  EVP_Digest(blob.data(), blob.size(), digest.data(), nullptr, EVP_sha1(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void require_match(const char* measure, const std::string& found, const std::string& expected) {
  if (expected.empty() || found == expected) return;
  throw DownloadError(fmt::format("what arrived has the {} {}, not {}", measure, found, expected));
}

}  // namespace

void download(const std::string& address, const Expected& expected,
              const std::filesystem::path& target, const std::string& token) {
  log::info("downloading {}", address);
  const Reply reply = with_retries([&] {
    const CurlHandle request = new_request(address, token);
    Transfer transfer{request.get(), target, address.substr(address.rfind('/') + 1),
                      !expected.git_hash.empty()};
    curl_easy_setopt(request.get(), CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(request.get(), CURLOPT_WRITEDATA, &transfer);
    Attempt attempt = perform(request.get());
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    if (!attempt.reply.failure.empty()) return attempt;
    if (!transfer.file) throw DownloadError("what arrived is empty");
    require_match("size", std::to_string(transfer.received), expected.size);
    require_match("SHA-256", transfer.hash.hex(), expected.sha256);
    require_match("Git hash", git_hash_of(transfer.kept), expected.git_hash);
    transfer.file->commit();
    return attempt;
  });
  if (!reply.failure.empty()) throw DownloadError(reply.failure, reply.status);
}

Reply ask_about(const std::string& address, const std::string& token) {
  return with_retries([&] {
    const CurlHandle request = new_request(address, token);
    curl_easy_setopt(request.get(), CURLOPT_NOBODY, 1L);
    return perform(request.get());
  });
}

}  // namespace attnlab::corpus
