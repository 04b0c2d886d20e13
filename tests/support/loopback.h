#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace attnlab::testing {

/// An HTTP server on a loopback port, which answers one request on each connection.
class Loopback {
 public:
  /// `answer` turns a request's head into the whole reply, on the server's thread.
  explicit Loopback(const std::function<std::string(const std::string&)>& answer) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE(bind(socket_, generic, size) == 0);
    REQUIRE(getsockname(socket_, generic, &size) == 0);
    REQUIRE(listen(socket_, 1) == 0);
    address_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/";
    thread_ = std::thread([this, answer] {
      for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) {
        std::array<char, 4096> request{};
        if (recv(client, request.data(), request.size() - 1, 0) <= 0) continue;
        const std::scoped_lock lock(mutex_);
        const std::string reply = answer(heads_.emplace_back(request.data()));
        send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      }
    });
  }
  ~Loopback() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  /// With a slash at its end.
  const std::string& address() const { return address_; }

  /// How many requests have held `phrase`.
  int requests(const std::string& phrase = "") const {
    const std::scoped_lock lock(mutex_);
    int count = 0;
    for (const std::string& head : heads_) count += head.find(phrase) != std::string::npos ? 1 : 0;
    return count;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string address_;
  mutable std::mutex mutex_;
  std::vector<std::string> heads_;
  std::thread thread_;
};

}  // namespace attnlab::testing
