#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace attnlab {

/// A process's place among the ranks on its machine, which share out the cores and GPUs.
struct Sharing {
  int index = 0;
  int on_machine = 1;
  int on_same_cores = 1;
};

/// How many cores these logical processors are on, by the topology under `system`.
int count_physical_cores(const std::vector<int>& processors, const std::filesystem::path& system);

/// OMP_NUM_THREADS; or else this process's share of the physical cores that its affinity and its
/// control group's quota allow.
int available_cores(Sharing sharing = {});

/// The bytes of memory that the machine has, or that its control group or `ulimit` allows.
double available_memory();

/// The processor's model, for provenance.
std::string processor_name();

}  // namespace attnlab
