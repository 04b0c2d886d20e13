#include <attnlab/base/log.h>
#include <attnlab/run/output_cap.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/kinship.h>
#include <attnlab/study/runner.h>
#include <attnlab/study/trials.h>
#include <attnlab/study/worker.h>
#include <c10/util/Exception.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <thread>

namespace attnlab {
namespace {

/// Every system's first seed comes before any second one, so that the table fills early.
std::vector<StudyRun*> pending_runs(StudyPlan& plan) {
  std::vector<StudyRun*> pending;
  size_t most = 0;
  for (const PlannedSystem& system : plan.systems) most = std::max(most, system.runs.size());
  for (size_t index = 0; index < most; ++index) {
    for (PlannedSystem& system : plan.systems) {
      if (index >= system.runs.size()) continue;
      StudyRun& run = system.runs[index];
      if (run.state == StudyRun::State::pending && !run.awaits_tuning) pending.push_back(&run);
    }
  }
  return pending;
}

class StudyRunner {
 public:
  StudyRunner(StudyPlan& plan, const StudyOptions& options, std::function<void()> save)
      : plan_(plan),
        options_(options),
        save_(std::move(save)),
        kinship_(plan, options.out),
        total_(pending_runs(plan).size()) {}

  void run_all() {
    save_();
    if (total_ == 0) log::info("nothing is left to train");
    const int jobs = count_jobs();
    do {
      if (jobs > 1) {
        run_in_workers(jobs, options_.runtime.threads / jobs);
      } else {
        while (StudyRun* run = start_next()) run_here(*run);
      }
    } while (wait_for_others());
  }

 private:
  int count_jobs() const {
    const auto reads_a_pipe = [](const StudyRun* run) {
      return corpus::reads_once(run->config.settings->data);
    };
    if (options_.jobs > 1 && std::ranges::any_of(plan_.runs(), reads_a_pipe)) {
      log::warn("--jobs {} is lowered to 1, since only one process can read a pipe", options_.jobs);
      return 1;
    }
    const int threads = options_.runtime.threads;
    if (options_.jobs > threads) {
      log::warn("--jobs {} is lowered to {}, the number of threads", options_.jobs, threads);
    }
    return std::min({options_.jobs, threads, static_cast<int>(total_)});
  }

  /// The first pending run that no process is working on, if any.
  StudyRun* start_next() {
    for (StudyRun* run : pending_runs(plan_)) {
      if (workers_.contains(run) || FileLock::is_taken(run->folder.lock())) continue;
      notice_result(*run, options_);
      if (run->state != StudyRun::State::pending || kinship_.must_wait(*run) || !prepare(*run))
        continue;
      const size_t done = total_ - pending_runs(plan_).size();
      log::info("{} {} of {}: {}", run->is_trial ? "trial" : "run", done + workers_.size() + 1,
                total_, run->dir);
      return run;
    }
    return nullptr;
  }

  /// Takes the run's training from a twin, if one has it. Returns whether the run can start.
  bool prepare(StudyRun& run) {
    return !run.status.trains || attempt(run, [&] {
      const StudyRun* parent = kinship_.parent_of(run);
      if (parent != nullptr && parent->state != StudyRun::State::finished) {
        fail(run, fmt::format("it starts from {}, which has not finished", parent->dir), true);
        return;
      }
      for (const RunFolder& twin : kinship_.trained_twins(run)) {
        if (!share_training(run.config, run.folder, twin, study_run_options(options_))) continue;
        run.status.trains = false;
        return;
      }
    });
  }

  /// Returns whether there may be a run to take over.
  bool wait_for_others() {
    const size_t left = pending_runs(plan_).size();
    if (left == 0) return false;
    if (left != announced_) {
      log::info("other processes are working on the last {}{}",
                left == 1 ? "run" : fmt::format("{} runs", left),
                options_.wait ? "; waiting, to take over if one of them dies" : "");
      announced_ = left;
    }
    if (options_.wait) std::this_thread::sleep_for(std::chrono::milliseconds(500));
    return options_.wait;
  }

  static void fail(StudyRun& run, const std::string& cause, bool bad_input) {
    if (concede_trial(run, cause)) return;
    run.state = StudyRun::State::failed;
    run.cause = cause;
    run.bad_input = bad_input;
    log::error("{}: {}", run.dir, cause);
  }

  /// Returns false if the run has failed, or another process has it.
  static bool attempt(StudyRun& run, const std::function<void()>& work) {
    try {
      work();
    } catch (const Interrupted&) {
      throw;
    } catch (const RunBusy&) {
      return false;
    } catch (const InputError& error) {
      fail(run, error.what(), true);
    } catch (const c10::Error& error) {
      fail(run, error.what_without_backtrace(), false);
    } catch (const std::exception& error) {
      fail(run, error.what(), false);
    }
    return run.state != StudyRun::State::failed;
  }

  void run_here(StudyRun& run) {
    RunOptions options = study_run_options(options_);
    options.label = run.dir;
    attempt(run, [&] {
      run.result = execute_run(run.config, run.folder, options);
      run.state = StudyRun::State::finished;
    });
    save_();
  }

  void record_exit(StudyRun& run, const StudyWorker::Exit& exit) {
    constexpr int bad_input_code = 2;
    if (exit.code == 0) {
      run.result = read_result(run.folder.result());
      run.state = StudyRun::State::finished;
    } else if (exit.code != worker_found_busy && !InterruptGuard::requested()) {
      fail(run, exit.cause, exit.code == bad_input_code);
    }
    save_();
  }

  /// The lowest that no running worker has. A place decides the GPU, so one that falls idle gets
  /// the next run.
  int take_place(StudyRun& run) {
    std::erase_if(places_, [&](const auto& entry) { return !workers_.contains(entry.second); });
    int place = 0;
    while (!places_.try_emplace(place, &run).second) ++place;
    return place;
  }

  void start_workers(size_t jobs, int threads) {
    while (workers_.size() < jobs && !InterruptGuard::requested()) {
      StudyRun* const run = start_next();
      if (run == nullptr) return;
      std::vector<std::string> command = options_.worker_command;
      command.push_back(fmt::format("--threads={}", threads));
      command.push_back(fmt::format("--place={}", take_place(*run)));
      command.push_back("--worker=" + run->folder.path.string());
      workers_.try_emplace(run, command, yaml_with_open_cap(run->config), run->dir);
    }
  }

  void run_in_workers(size_t jobs, int threads) {
    const InterruptGuard guard;
    start_workers(jobs, threads);
    while (!workers_.empty()) {
      const size_t before = workers_.size();
      for (auto entry = workers_.begin(); entry != workers_.end();) {
        if (InterruptGuard::requested()) entry->second.stop();
        const auto exit = entry->second.poll(std::chrono::milliseconds(20));
        if (exit) record_exit(*entry->first, *exit);
        entry = exit ? workers_.erase(entry) : std::next(entry);
      }
      if (workers_.size() < before) start_workers(jobs, threads);
    }
    if (InterruptGuard::requested()) {
      throw Interrupted("interrupted; the same command continues the study");
    }
  }

  StudyPlan& plan_;
  const StudyOptions& options_;
  std::function<void()> save_;
  Kinship kinship_;
  size_t total_;
  size_t announced_ = 0;
  std::map<StudyRun*, StudyWorker> workers_;
  std::map<int, StudyRun*> places_;
};

}  // namespace

void run_pending(StudyPlan& plan, const StudyOptions& options, const std::function<void()>& save) {
  StudyRunner(plan, options, save).run_all();
}

StudyLock::StudyLock(StudyPlan& plan, const StudyOptions& options) : lock_(options.out / ".lock") {
  for (PlannedSystem& system : plan.systems) {
    for (StudyRun& run : system.runs) {
      if (run.state != StudyRun::State::finished) notice_result(run, options);
    }
  }
}

}  // namespace attnlab
