#pragma once

#include <attnlab/train/ranks.h>

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace attnlab::testing {

/// Messages between threads, in order for each sender and receiver.
class Mailboxes {
 public:
  void put(int from, int to, std::string bytes) {
    const std::scoped_lock lock(mutex_);
    boxes_[{from, to}].push_back(std::move(bytes));
    arrived_.notify_all();
  }

  std::string take(int from, int to) {
    std::unique_lock lock(mutex_);
    std::deque<std::string>& box = boxes_[{from, to}];
    if (!arrived_.wait_for(lock, std::chrono::minutes(1), [&] { return !box.empty(); })) {
      throw std::runtime_error("a rank waits for a message that nobody sends");
    }
    std::string bytes = std::move(box.front());
    box.pop_front();
    return bytes;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<std::pair<int, int>, std::deque<std::string>> boxes_;
};

/// A thread in the place of a process, so that its tensors can lie on the pretended device.
class ThreadRank final : public Ranks {
 public:
  ThreadRank(Mailboxes& mail, Place place, bool reaches_gpus)
      : mail_(mail), place_(place), reaches_gpus_(reaches_gpus) {}

  Place in_job() const override { return place_; }
  Place on_machine() const override { return place_; }
  int on_same_cores() const override { return place_.count; }
  bool reaches_gpus() const override { return reaches_gpus_; }
  void leave() override {}

  void broadcast(std::string& bytes) override {
    if (place_.index > 0) bytes = mail_.take(0, place_.index);
    for (int to = 1; place_.index == 0 && to < place_.count; ++to) mail_.put(0, to, bytes);
  }

  void send(std::span<const float> numbers, int to) override {
    touched.insert(numbers.data());
    mail_.put(place_.index, to,
              {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
  }

  void receive(std::span<float> numbers, int from) override {
    touched.insert(numbers.data());
    const std::string bytes = mail_.take(from, place_.index);
    if (bytes.size() != numbers.size_bytes()) throw std::runtime_error("the sizes differ");
    std::memcpy(numbers.data(), bytes.data(), bytes.size());
  }

  std::set<const void*> touched;  ///< The memory that was sent or received.

 private:
  Mailboxes& mail_;
  Place place_;
  bool reaches_gpus_;
};

/// Does `work` on each of `count` ranks at once.
inline void on_ranks(int count, bool reaches_gpus, const std::function<void(ThreadRank&)>& work) {
  Mailboxes mail;
  std::vector<std::future<void>> ranks;
  ranks.reserve(count);
  for (int index = 0; index < count; ++index) {
    ranks.push_back(std::async(std::launch::async, [&, index] {
      ThreadRank rank(mail, {index, count}, reaches_gpus);
      work(rank);
    }));
  }
  for (std::future<void>& rank : ranks) rank.get();
}

}  // namespace attnlab::testing
