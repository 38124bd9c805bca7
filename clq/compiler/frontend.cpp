#include "clq/compiler/frontend.hpp"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>

#include "clq/binary/language.hpp"
#include "clq/compiler/error.hpp"
#include "clq/compiler/files.hpp"

namespace clq::compiler {
namespace {

/// Clang leaves some extensions and features for its header to define, and offers sub-groups only from OpenCL C 2.0 on.
/// So each is given as a macro too, which is what its built-ins depend on.
std::vector<std::string> language_arguments(const Options& options) {
  std::vector<std::string> arguments{"-cl-ext=-all"};
  const auto enable = [&](llvm::ArrayRef<std::string_view> names, bool defines) {
    for (const std::string_view name : names) {
      arguments.front().append(",+").append(name);
      if (defines) arguments.push_back(std::string("-D").append(name));
    }
  };
  enable(binary::language_extensions, true);
  enable(binary::language_features, options.standard >= "CL2.0");
  return arguments;
}

std::vector<std::string> clang_arguments(const Options& options, const Target& target) {
  std::vector<std::string> arguments = language_arguments(options);
  const auto add = [&](std::initializer_list<std::string> more) { arguments.insert(arguments.end(), more); };
  add({"-triple", source_triple, "-x", "cl", "-cl-std=" + options.standard});
  add({"-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1"});
  add({"-finclude-default-header", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info", "-fgnu-keywords"});
  add({"-nostdsysteminc", "-nobuiltininc", "-isystem", system_folder, "-I", program_folder});
  add({"-O2", "-disable-llvm-passes", "-discard-value-names", "-ferror-limit", "50"});
  // Kernels in the wild pun types and pass uninitialised values, and other drivers let them.
  add({"-relaxed-aliasing", "-no-enable-noundef-analysis"});
  // Source that is shared with CUDA takes this macro to mean that it is being compiled as CUDA.
  add({"-U__CUDA_ARCH__"});

  if (target.is_gpu()) {
    add({"-target-cpu", target.processor, "-target-feature", target.features, "-D__NV_CL_C_VERSION=120"});
    for (const std::string_view name : binary::nvidia_language_extensions) add({"-D", std::string(name)});
  } else {
    add({"-U__NVPTX__", "-U__PTX__"});
  }
  const std::string contraction = target.is_gpu() ? "fast-honor-pragmas" : "on";
  add({"-ffp-contract=" + (options.code.unoptimised ? "off" : contraction)});

  // Clang's driver, and not Clang itself, knows what this option stands for.
  if (llvm::is_contained(options.clang_arguments, "-cl-finite-math-only")) {
    add({"-menable-no-infs", "-menable-no-nans"});
  }

  if (options.warnings_are_errors) {
    add({"-Werror"});
  } else {  // Older compilers only warn of these.
    add({"-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int"});
  }
  arguments.insert(arguments.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  add({"-I", ".", source_path});
  return arguments;
}

/// Sends diagnostics to `log`, under the warning options that `clang` has at this moment.
void report_to(llvm::raw_ostream& log, clang::CompilerInstance& clang, [[maybe_unused]] llvm::vfs::FileSystem& files) {
#if LLVM_VERSION_MAJOR >= 21
  auto printer = std::make_unique<clang::TextDiagnosticPrinter>(log, clang.getDiagnosticOpts());
#else
  auto printer = std::make_unique<clang::TextDiagnosticPrinter>(log, &clang.getDiagnosticOpts());
#endif
#if LLVM_VERSION_MAJOR == 20 || LLVM_VERSION_MAJOR == 21
  clang.createDiagnostics(files, printer.release());
#else
  clang.createDiagnostics(printer.release());
#endif
  clang.setVerboseOutputStream(log);
}

/// Clang knows no pragma for some of the device's extensions, and would warn of it. Each of them has a macro.
class ExtensionPragmas : public clang::PPCallbacks {
 public:
  explicit ExtensionPragmas(clang::DiagnosticsEngine& diagnostics) : diagnostics_(diagnostics) {}

  void PragmaOpenCLExtension(clang::SourceLocation at_name, const clang::IdentifierInfo* name,
                             clang::SourceLocation at_state, unsigned /*state*/) override {
    if (!name->hasMacroDefinition()) return;
    diagnostics_.pushMappings(at_name);
    diagnostics_.setSeverityForGroup(clang::diag::Flavor::WarningOrError, "ignored-pragmas",
                                     clang::diag::Severity::Ignored, at_name);
    diagnostics_.popMappings(at_state);
  }

 private:
  clang::DiagnosticsEngine& diagnostics_;
};

class ParseAction : public clang::EmitLLVMOnlyAction {
 public:
  using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& clang) override {
    clang.getPreprocessor().addPPCallbacks(std::make_unique<ExtensionPragmas>(clang.getDiagnostics()));
    return EmitLLVMOnlyAction::BeginSourceFileAction(clang);
  }
};

}  // namespace

std::unique_ptr<llvm::Module> parse_source(const binary::Job& job, const Options& options, const Target& target,
                                           llvm::LLVMContext& context, binary::Outcome& outcome) {
  const std::vector<std::string> arguments = clang_arguments(options, target);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  llvm::raw_string_ostream log(outcome.log);
  const auto files = make_file_system(job, outcome.dependencies);
  clang::CompilerInstance clang;
#if LLVM_VERSION_MAJOR >= 22
  clang.setVirtualFileSystem(files);
#else
  clang.createFileManager(files);
#endif
  report_to(log, clang, *files);
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), pointers, clang.getDiagnostics())) {
    throw OptionError("");
  }
  report_to(log, clang, *files);

  ParseAction action(&context);
  std::unique_ptr<llvm::Module> module = clang.ExecuteAction(action) ? action.takeModule() : nullptr;
  if (!module) throw BuildError("");

  // In C, a function that is only ever declared `inline` has no definition to call. Kernels assume that it has.
  for (llvm::Function& function : *module) {
    if (function.hasAvailableExternallyLinkage()) function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  }
  return module;
}

}  // namespace clq::compiler
