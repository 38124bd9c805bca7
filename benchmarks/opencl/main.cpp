// A standard OpenCL program that times whichever driver the ICD loader gives it, and checks every result.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <string>

#include "benchmarks/opencl/rig.hpp"

namespace bench {
namespace {

/// Runs this program with --first-result, and times it up to its output, which leaves its shutdown out.
double time_first_result(const Options& options) {
  std::string words[] = {std::filesystem::read_symlink("/proc/self/exe"), "--first-result",
                         "--platform=" + options.platform};
  char* arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  int pipe_ends[2];
  require(pipe2(pipe_ends, O_CLOEXEC) == 0, "cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);

  const Stopwatch watch;
  pid_t child = 0;
  const bool started = posix_spawn(&child, arguments[0], &actions, nullptr, arguments, environ) == 0;
  close(pipe_ends[1]);
  char first = 0;
  const bool answered = read(pipe_ends[0], &first, 1) == 1;
  const double seconds = watch.seconds();

  int status = -1;
  if (started) waitpid(child, &status, 0);
  close(pipe_ends[0]);
  posix_spawn_file_actions_destroy(&actions);
  require(answered && status == 0, "the child process failed");
  return seconds;
}

int run(const Options& options) {
  Rig rig(options);
  if (options.first_result) {
    Cells cells(rig, Order::in_order, 2);
    cells.launch(in_place(1));
    cells.verify();
    std::cout << "ok\n" << std::flush;
    return 0;
  }
  rig.describe();
  Suite suite;
  add_graphs(suite, rig);
  add_loops(suite, rig);
  add_transfers(suite, rig);
  add_round_trips(suite, rig);
  add_waiting(suite, rig);
  add_compute(suite, rig);
  add_images(suite, rig);
  add_gemm(suite, rig);
  add_builds(suite, rig);
  // This process has built the same source, so the driver's kernel cache is warm.
  suite.add("start.to_result", milliseconds,
            [&] { return rig.sample({{}, {9}}, [&] { return time_first_result(options); }); });
  return suite.run(options);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::run); }
