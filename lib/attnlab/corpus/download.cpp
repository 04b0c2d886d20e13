#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/base/progress.h>
#include <attnlab/corpus/download.h>
#include <curl/curl.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <exception>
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
  // Both start with the first byte, so that a failed request leaves no folder behind.
  std::optional<OutputFile> file = std::nullopt;
  std::optional<Progress> progress = std::nullopt;
  Sha256 hash{};
  int64_t received = 0;
  std::exception_ptr failure = nullptr;

  void take(std::string_view bytes) {
    if (!file || !progress) {
      curl_off_t total = 0;
      curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
      file.emplace(target);
      progress.emplace(target.filename().string(), total > 0 ? total : 0);
    }
    file->write(bytes);
    hash.update(bytes);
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

/// Returns why it failed, if another try might not.
std::optional<std::string> try_download(const std::string& address, const std::string& checksum,
                                        const std::filesystem::path& target) {
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* const handle = owner.get();
  if (handle == nullptr) throw DownloadError("libcurl did not start");
  Transfer transfer{handle, target};
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(handle, CURLOPT_URL, address.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, stalled_seconds);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  use_certificates(handle);
  const CURLcode status = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);

  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (status != CURLE_OK) {
    std::string cause = reason.front() != '\0' ? reason.data() : curl_easy_strerror(status);
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    const bool refused = code / 100 == 4 && code != 408 && code != 429;
    if (refused || status == CURLE_PEER_FAILED_VERIFICATION) throw DownloadError(cause);
    return cause;
  }
  if (!transfer.file) throw DownloadError("what arrived is empty");
  if (!checksum.empty() && transfer.hash.hex() != checksum) {
    throw DownloadError(
        fmt::format("what arrived has the SHA-256 {}, not {}", transfer.hash.hex(), checksum));
  }
  transfer.file->commit();
  return std::nullopt;
}

}  // namespace

void download(const std::string& address, const std::string& checksum,
              const std::filesystem::path& target) {
  constexpr int tries = 3;
  log::info("downloading {}", address);
  for (int tried = 1; const auto failure = try_download(address, checksum, target); ++tried) {
    if (tried == tries) throw DownloadError(*failure);
    log::info("{}; trying again", *failure);
    std::this_thread::sleep_for(std::chrono::milliseconds(300 * tried * tried));
  }
}

}  // namespace attnlab::corpus
