#pragma once

#include <set>

#include "clq/compiler/options.hpp"
#include "clq/compiler/target.hpp"

namespace llvm {
class Function;
}

namespace clq::compiler {

/// Starts the name under which builtins/ declares a function of the host's C library.
inline constexpr const char* import_prefix = "__clq_c_";

/// In a module that has no built-ins yet: the sub-group and work-group collective functions, and all that lead to one.
std::set<const llvm::Function*> users_of_group_functions(const llvm::Module& module);

/// Links in the built-ins that `module` calls, as internal functions, in the variants that `options` select.
void link_builtins(llvm::Module& module, const Target& target, CodeOptions options);

}  // namespace clq::compiler
