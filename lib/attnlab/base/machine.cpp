#include <attnlab/base/machine.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string_view>
#include <thread>
#include <vector>

namespace attnlab {
namespace {

/// The folders whose limits bind this process: its control group's and every one above it, under
/// both versions of the interface.
std::vector<std::filesystem::path> control_groups(std::string_view controller) {
  const std::filesystem::path mount = "/sys/fs/cgroup";
  std::vector<std::filesystem::path> folders;
  std::ifstream list("/proc/self/cgroup");
  for (std::string line; std::getline(list, line);) {  // "id:controllers:/group"
    const size_t names = line.find(':') + 1;
    const size_t names_end = line.find(':', names);
    const std::string controllers = line.substr(names, names_end - names);
    if (!controllers.empty() && controllers.find(controller) == std::string::npos) continue;
    folders.push_back(mount / controllers);
    for (const auto& part : std::filesystem::path(line.substr(names_end + 1)).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

/// The positive numbers that a file starts with. "No limit" is written as "max" or -1.
std::vector<double> read_limits(const std::filesystem::path& file) {
  std::vector<double> numbers;
  std::ifstream stream(file);
  for (double number = 0; stream >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

/// The threads of one core share its arithmetic units, so they count once.
int cores_in_affinity() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    std::vector<int> processors;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
      if (CPU_ISSET(processor, &allowed)) processors.push_back(processor);
    }
    return count_physical_cores(processors, "/sys/devices/system/cpu");
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

int count_physical_cores(const std::vector<int>& processors, const std::filesystem::path& system) {
  std::set<std::string> cores;
  for (const int processor : processors) {
    const std::string name = "cpu" + std::to_string(processor);
    std::string siblings;
    std::ifstream(system / name / "topology" / "thread_siblings_list") >> siblings;
    cores.insert(siblings.empty() ? name : siblings);
  }
  return static_cast<int>(cores.size());
}

int available_cores(Sharing sharing) {
  // OpenMP's variable may be a list, whose first number is for the outermost level.
  const char* wish = std::getenv("OMP_NUM_THREADS");
  const auto wished = wish == nullptr ? 0 : std::strtol(wish, nullptr, 10);
  if (wished > 0) return static_cast<int>(std::min(wished, 1024L));

  double cores = static_cast<double>(cores_in_affinity()) / sharing.on_same_cores;
  for (const auto& group : control_groups("cpu")) {
    std::vector<double> quota_and_period;
    for (const char* file : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const double number : read_limits(group / file)) quota_and_period.push_back(number);
    }
    if (quota_and_period.size() == 2) {
      cores = std::min(cores,
                       std::floor(quota_and_period[0] / quota_and_period[1] / sharing.on_machine));
    }
  }
  return std::max(static_cast<int>(cores), 1);
}

double available_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto& group : control_groups("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      for (const double limit : read_limits(group / file)) bytes = std::min(bytes, limit);
    }
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

}  // namespace attnlab
