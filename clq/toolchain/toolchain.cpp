#include "clq/toolchain/toolchain.hpp"

#include "clq/base/log.hpp"
#include "clq/binary/program.hpp"
#include "clq/binary/source_limit.hpp"
#include "clq/toolchain/cache.hpp"
#include "clq/toolchain/locate.hpp"
#include "clq/toolchain/process.hpp"

namespace clq::toolchain {
namespace {

namespace fs = std::filesystem;

template <class... Parts>
binary::Outcome failure(const Parts&... parts) {
  return {.verdict = binary::Verdict::failed, .log = concat("error: ", parts...)};
}

/// Changes when the compiler is rebuilt or replaced. Hashing the file would take longer than many builds.
std::string identity(const fs::path& compiler) {
  return concat("clq " CLQ_VERSION " ", fs::canonical(compiler), " ", std::to_string(fs::file_size(compiler)), " ",
                std::to_string(fs::last_write_time(compiler).time_since_epoch().count()), "\n");
}

binary::Outcome compile(const fs::path& compiler, std::string_view encoded_job) {
  const Finished finished = run_process(compiler, "--job", encoded_job);
  if (!finished.failure.empty()) return failure(compiler.native(), " ", finished.failure, "\n", finished.errors);
  try {
    return binary::decode_outcome(finished.output);
  } catch (const binary::FormatError& error) {
    return failure(compiler.native(), " ended without a usable answer: ", error.what(), "\n", finished.errors);
  }
}

binary::Outcome find_or_compile(const fs::path& compiler, const Cache& cache, const binary::Job& job) {
  const std::string encoded_job = binary::encode(job);
  const std::string key = identity(compiler) + encoded_job;
  if (std::optional<binary::Outcome> cached = cache.find(key)) return *std::move(cached);

  log(LogLevel::info, "running ", compiler.native(), " for ", job.target);
  binary::Outcome outcome = compile(compiler, encoded_job);
  if (outcome.verdict == binary::Verdict::built) cache.store(key, outcome);
  return outcome;
}

}  // namespace

bool compiler_available(const Settings& chosen) { return first_executable(compiler_candidates(chosen)).has_value(); }

binary::Outcome run(const binary::Job& job, const Settings& chosen) {
  // The compiler checks this too, but only after several copies have been made.
  if (binary::source_bytes(job) > binary::max_source_bytes) return failure(binary::source_limit_message(), "\n");
  const std::vector<fs::path> candidates = compiler_candidates(chosen);
  const std::optional<fs::path> compiler = first_executable(candidates);
  if (!compiler)
    return {.verdict = binary::Verdict::no_compiler, .log = concat("error: ", explain_absence(chosen, candidates))};
  try {
    return find_or_compile(*compiler, Cache(cache_folder(chosen)), job);
  } catch (const std::system_error& error) {
    return failure("cannot run ", compiler->native(), ": ", error.what(), "\n");
  }
}

}  // namespace clq::toolchain
