#pragma once

#include <string>
#include <vector>

#include "clq/binary/job.hpp"

namespace clq::compiler {

/// The options that act after the front end. A compiled object carries them to the link.
struct CodeOptions {
  bool unoptimised = false;
  bool flush_subnormals = false;
  bool relaxed_math = false;
  bool exact_divide_sqrt = false;
  bool partial_groups = false;  ///< Work-groups may be non-uniform.
  unsigned max_registers = 0;   ///< Zero for no limit.
};

struct Options {
  std::string standard = "CL1.2";
  std::vector<std::string> clang_arguments;
  CodeOptions code;
  bool warnings_are_errors = false;
  bool uniform_groups = false;
  bool create_library = false;
  bool enable_link_options = false;
};

/// Throws OptionError for an option that is unknown, malformed or out of place in this action.
Options parse_options(const std::string& text, binary::Action action);

}  // namespace clq::compiler
