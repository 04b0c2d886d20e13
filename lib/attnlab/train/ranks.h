#pragma once

#include <memory>
#include <span>
#include <string>

namespace attnlab {

/// The processes that a launcher started for one run. All of them must make matching calls, in the
/// same order. A process that exits without having called `leave` ends the others.
class Ranks {
 public:
  struct Place {
    int index = 0;
    int count = 1;
  };

  virtual ~Ranks() = default;

  virtual Place in_job() const = 0;
  virtual Place on_machine() const = 0;

  /// How many ranks may run on this one's cores, itself counted.
  virtual int on_same_cores() const = 0;

  /// Gives every rank rank 0's bytes. A rank may wait long for them, and leaves its core free.
  virtual void broadcast(std::string& bytes) = 0;

  /// Each waits for its counterpart on the other rank.
  virtual void send(std::span<const float> numbers, int to) = 0;
  virtual void receive(std::span<float> numbers, int from) = 0;

  /// Whether those numbers may lie in a GPU's memory.
  virtual bool reaches_gpus() const = 0;

  virtual void leave() = 0;
};

/// Null unless mpirun or srun started several processes. Throws InputError if they cannot work
/// together, as in a build without MPI.
std::unique_ptr<Ranks> join_ranks();

}  // namespace attnlab
