#pragma once

// What the library and clq-cc say to each other. `clq-cc --job` reads one encoded Job from standard input to its
// end, writes one encoded Outcome to standard output, and exits with 0 even if the program did not build.
// The two come from one release, so unlike the program container this format may change.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clq::binary {

enum class Action : std::uint32_t { build, compile, link };

/// A header handed to clCompileProgram.
struct Header {
  std::string name;
  std::string text;

  bool operator==(const Header&) const = default;
};

struct Job {
  Action action = Action::build;
  std::string target;   ///< As in Program. A GPU newer than LLVM knows gets the newest target that it does know.
  std::string options;  ///< As the program gave them, unsplit.
  std::string source;
  std::vector<Header> headers;
  std::vector<std::string> inputs;  ///< Containers to link. A build with inputs links them into an executable.

  bool operator==(const Job&) const = default;
};

/// `no_compiler` is the toolchain's own verdict, and is never encoded.
enum class Verdict : std::uint32_t { built, failed, invalid_options, no_compiler };

/// A path that the compiler looked at while it searched for included files.
struct Dependency {
  std::string path;     ///< As opened: it may be relative to the working folder.
  bool exists = true;   ///< False for a place that was tried first in vain: a file there would now win.
  std::string content;  ///< Exactly what the compiler read.

  bool operator==(const Dependency&) const = default;
};

struct Outcome {
  Verdict verdict = Verdict::failed;
  std::string log;
  std::string container;  ///< An encoded Program, if built.
  std::vector<Dependency> dependencies;

  bool operator==(const Outcome&) const = default;
};

std::string encode(const Job& job);
std::string encode(const Outcome& outcome);

/// These throw FormatError.
Job decode_job(std::string_view bytes);
Outcome decode_outcome(std::string_view bytes);

}  // namespace clq::binary
