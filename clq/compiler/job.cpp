#include "clq/compiler/job.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "clq/binary/program.hpp"
#include "clq/binary/source_limit.hpp"
#include "clq/binary/target.hpp"
#include "clq/compiler/error.hpp"
#include "clq/compiler/executable.hpp"
#include "clq/compiler/frontend.hpp"

namespace clq::compiler {
namespace {

using binary::ProgramKind;
using llvm::Module;

/// Adds LLVM's errors and warnings to the build log.
class LogHandler : public llvm::DiagnosticHandler {
 public:
  explicit LogHandler(std::string& log) : log_(log) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    const bool is_error = info.getSeverity() == llvm::DS_Error;
    // A loop hint that could not be followed is reported with no source line, which helps nobody.
    if (!is_error && (info.getSeverity() != llvm::DS_Warning || info.getKind() == llvm::DK_OptimizationFailure)) {
      return true;
    }
    llvm::DiagnosticPrinterRawOStream printer(log_);
    log_ << (is_error ? "error: " : "warning: ");
    info.print(printer);
    log_ << '\n';
    return true;
  }

 private:
  llvm::raw_string_ostream log_;
};

/// How an option travels in an object: a liberty holds if every object grants it, a demand if any makes it.
struct StoredOption {
  const char* key;
  Module::ModFlagBehavior merge;
  bool CodeOptions::* member;
};

constexpr StoredOption stored_options[] = {
    {"clq.unoptimised", Module::Max, &CodeOptions::unoptimised},
    {"clq.flush_subnormals", Module::Min, &CodeOptions::flush_subnormals},
    {"clq.relaxed_math", Module::Min, &CodeOptions::relaxed_math},
    {"clq.exact_divide_sqrt", Module::Max, &CodeOptions::exact_divide_sqrt},
    {"clq.partial_groups", Module::Min, &CodeOptions::partial_groups},
};
constexpr const char* max_registers_key = "clq.max_registers";

void store_options(Module& module, const CodeOptions& options) {
  for (const auto& [key, merge, member] : stored_options) module.addModuleFlag(merge, key, options.*member ? 1 : 0);
  module.addModuleFlag(Module::Max, max_registers_key, options.max_registers);
}

CodeOptions with_stored_options(CodeOptions options, const Module& module) {
  const auto read = [&](const char* key) {
    const auto* value = llvm::mdconst::extract_or_null<llvm::ConstantInt>(module.getModuleFlag(key));
    return value == nullptr ? 0U : static_cast<unsigned>(value->getZExtValue());
  };
  for (const StoredOption& stored : stored_options) options.*stored.member |= read(stored.key) != 0;
  if (options.max_registers == 0) options.max_registers = read(max_registers_key);
  return options;
}

std::unique_ptr<Module> link_inputs(const binary::Job& job, llvm::LLVMContext& context) {
  std::unique_ptr<Module> linked;
  for (const std::string& container : job.inputs) {
    const binary::Program input = binary::decode_program(container);
    if (input.kind == ProgramKind::executable) throw BuildError("an executable cannot be linked again");
    if (!binary::runs_on(input.target, job.target)) {
      throw BuildError("an input was compiled for " + input.target + ", not for " + job.target);
    }
    auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(input.code, "object"), context);
    if (!module) throw BuildError("an input cannot be read: " + llvm::toString(module.takeError()));
    if (!linked) {
      linked = std::move(*module);
    } else if (llvm::Linker::linkModules(*linked, std::move(*module))) {
      throw BuildError("");
    }
  }
  if (!linked) throw BuildError("there is nothing to link");
  return linked;
}

binary::Program make_program(const binary::Job& job, binary::Outcome& outcome) {
  if (binary::source_bytes(job) > binary::max_source_bytes) throw BuildError(binary::source_limit_message());
  const Options options = parse_options(job.options, job.action);
  const Target target = find_target(job.target);
  llvm::LLVMContext context;
  std::unique_ptr<Module> module;
  const bool from_source = job.action != binary::Action::link && job.inputs.empty();
  if (from_source) {
    module = parse_source(job, options, target, context, outcome);
    store_options(*module, options.code);
  }
  context.setDiagnosticHandler(std::make_unique<LogHandler>(outcome.log), true);
  if (!from_source) module = link_inputs(job, context);

  binary::Program program;
  if (job.action == binary::Action::compile || options.create_library) {
    program.kind = options.create_library ? ProgramKind::library : ProgramKind::object;
    llvm::raw_string_ostream code(program.code);
    llvm::WriteBitcodeToFile(*module, code);
  } else {
    program = make_executable(*module, target, with_stored_options(options.code, *module));
  }
  if (context.getDiagHandlerPtr()->HasErrors) throw BuildError("");
  program.target = job.target;
  return program;
}

}  // namespace

binary::Outcome run_job(const binary::Job& job) {
  binary::Outcome outcome;
  const auto fail = [&](binary::Verdict verdict, const std::string& message) {
    outcome.verdict = verdict;
    if (!message.empty()) outcome.log += "error: " + message + "\n";
  };
  try {
    outcome.container = binary::encode(make_program(job, outcome));
    outcome.verdict = binary::Verdict::built;
  } catch (const OptionError& error) {
    fail(binary::Verdict::invalid_options, error.what());
  } catch (const std::runtime_error& error) {
    fail(binary::Verdict::failed, error.what());
  }
  return outcome;
}

}  // namespace clq::compiler
