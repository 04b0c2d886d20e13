#include <attnlab/base/machine.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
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

int cores_in_affinity() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

int available_cores(Sharing sharing) {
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
