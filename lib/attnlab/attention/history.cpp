#include <ATen/ATen.h>
#include <attnlab/attention/history.h>
#include <attnlab/ops/rows.h>

#include <algorithm>

namespace attnlab {

Packed History::extend(const Packed& newest) {
  const int64_t hypotheses = newest.layout.size();
  const int64_t added = newest.layout.longest();
  if (length_ == 0) {
    storage_ = newest.rows.detach().reshape({hypotheses, added, -1});
    slots_ = counting(hypotheses);
    length_ = added;
    return newest;
  }
  constexpr int64_t least_capacity = 16;
  if (length_ + added > storage_.size(1)) {
    relocate(slots_, std::max(least_capacity, 2 * (length_ + added - 1)));
  }
  ops::copy_rows(newest.rows.detach().reshape({hypotheses, -1}), counting(hypotheses),
                 window(length_, added), slots_);
  length_ += added;
  return {storage_.flatten(0, 1), Layout::in_slots(slots_, storage_.size(1), length_)};
}

void History::reorder(std::span<const int64_t> hypotheses) {
  if (length_ == 0) return;
  std::vector<int64_t> next;
  next.reserve(hypotheses.size());
  for (const int64_t parent : hypotheses) next.push_back(slots_[parent]);
  // A full slot has to move at the next step anyway, and the first call's rows are not ours.
  if (std::ssize(next) > storage_.size(0) || length_ == storage_.size(1)) {
    relocate(next, storage_.size(1));
    return;
  }

  // A parent's first child takes over its slot. The others copy it into slots that fell free.
  std::vector<bool> taken(storage_.size(0));
  std::vector<int64_t*> forks;
  for (int64_t& slot : next) {
    if (taken[slot]) forks.push_back(&slot);
    taken[slot] = true;
  }
  std::vector<int64_t> from;
  std::vector<int64_t> to;
  int64_t free = 0;
  for (int64_t* slot : forks) {
    while (taken[free]) ++free;
    from.push_back(*slot);
    to.push_back(*slot = free++);
  }
  ops::copy_rows(window(0, length_), from, window(0, length_), to);
  slots_ = std::move(next);
}

Tensor History::window(int64_t first, int64_t count) const {
  const int64_t width = storage_.size(2);
  return storage_.flatten(1).narrow(1, first * width, count * width);
}

void History::relocate(std::span<const int64_t> slots, int64_t capacity) {
  const Tensor before = window(0, length_);
  storage_ = storage_.new_empty({std::ssize(slots), capacity, storage_.size(2)});
  std::vector<int64_t> places = counting(std::ssize(slots));
  ops::copy_rows(before, slots, window(0, length_), places);
  slots_ = std::move(places);
}

}  // namespace attnlab
