#include "clq/compiler/signature.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "backend/kernel_abi.hpp"
#include "clq/base/text.hpp"
#include "clq/compiler/error.hpp"
#include "clq/compiler/target.hpp"

namespace clq::compiler {
namespace {

using binary::ArgumentKind;

std::uint32_t number_at(const llvm::MDNode& node, unsigned index) {
  return static_cast<std::uint32_t>(llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(index))->getZExtValue());
}

llvm::StringRef argument_info(const llvm::Argument& argument, const char* key) {
  const llvm::MDNode* node = argument.getParent()->getMetadata(key);
  return llvm::cast<llvm::MDString>(node->getOperand(argument.getArgNo()))->getString();
}

std::string hinted_type(const llvm::MDNode& hint) {
  const llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint.getOperand(0))->getType();
  const unsigned bits = type->getScalarSizeInBits();
  std::string name;
  if (type->isFPOrFPVectorTy()) {
    name = bits == 16 ? "half" : bits == 32 ? "float" : "double";
  } else {
    name = number_at(hint, 1) != 0 ? "" : "u";
    name += bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  }
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector == nullptr ? name : concat(name, vector->getNumElements());
}

std::string attributes_of(const llvm::Function& function) {
  std::vector<std::string> attributes;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint"}) {
    if (const llvm::MDNode* size = function.getMetadata(name)) {
      attributes.push_back(
          concat(name, '(', number_at(*size, 0), ',', number_at(*size, 1), ',', number_at(*size, 2), ')'));
    }
  }
  if (const llvm::MDNode* hint = function.getMetadata("vec_type_hint")) {
    attributes.push_back("vec_type_hint(" + hinted_type(*hint) + ")");
  }
  return llvm::join(attributes, " ");
}

/// `value` unless the type is a sampler or an image that devices have.
ArgumentKind opaque_kind(llvm::StringRef type) {
  constexpr std::string_view names[] = {"sampler_t", "image2d_t",       "image3d_t",       "image2d_array_t",
                                        "image1d_t", "image1d_array_t", "image1d_buffer_t"};
  const auto* const found = std::ranges::find(names, std::string_view(type));
  if (found == std::end(names)) return ArgumentKind::value;
  return static_cast<ArgumentKind>(static_cast<int>(ArgumentKind::sampler) + (found - names));
}

binary::Argument describe_argument(const llvm::Argument& parameter) {
  binary::Argument argument;
  argument.name = argument_info(parameter, "kernel_arg_name");
  argument.type_name = argument_info(parameter, "kernel_arg_type");
  const llvm::StringRef qualifiers = argument_info(parameter, "kernel_arg_type_qual");
  argument.is_const = qualifiers.contains("const");
  argument.is_restrict = qualifiers.contains("restrict");
  argument.is_volatile = qualifiers.contains("volatile");

  const llvm::Function& kernel = *parameter.getParent();
  llvm::Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
  const llvm::StringRef base_type = argument_info(parameter, "kernel_arg_base_type");
  const ArgumentKind opaque = opaque_kind(base_type);
  const auto refuse = [&](const auto&... problem) {
    throw BuildError(concat("argument '", argument.name, "' of kernel '", kernel.getName().str(), "' ", problem...));
  };
  if (type->isPointerTy() && !base_type.contains('*') && opaque == ArgumentKind::value)
    refuse("has type ", argument.type_name, ", but the device has no such images, and no pipes or queues");
  if (is_image(opaque)) {
    const llvm::StringRef access = argument_info(parameter, "kernel_arg_access_qual");
    if (access == "read_write") refuse("is read_write, but the device's images are read_only or write_only");
    argument.may_write = access == "write_only";
    argument.may_read = !argument.may_write;
  }

  const llvm::DataLayout& layout = kernel.getParent()->getDataLayout();
  argument.size = static_cast<std::uint32_t>(layout.getTypeAllocSize(type));
  argument.alignment = parameter.getParamAlign().value_or(layout.getABITypeAlign(type)).value();
  if (!type->isPointerTy()) return argument;

  const unsigned space = type->getPointerAddressSpace();
  argument.kind = space == constant_space ? ArgumentKind::constant : ArgumentKind::global;
  if (opaque != ArgumentKind::value) argument.kind = opaque;
  if (space == local_space) {
    argument.kind = ArgumentKind::local;
    argument.size = sizeof(std::uint32_t);
    // Kernels cast `void*` and `char*` to wider types, and vector accesses are faster.
    argument.alignment = std::clamp<std::uint32_t>(argument.alignment, 16, abi::local_alignment);
  }
  return argument;
}

}  // namespace

bool is_kernel(const llvm::Function& function) {
  // From Clang 21 on, a kernel calls a second function that holds its body and has the same metadata.
  return !function.isDeclaration() && function.hasMetadata("kernel_arg_name") &&
         !function.getName().starts_with("__clang_ocl_kern_imp_");
}

unsigned block_alignment(const binary::Argument& argument) {
  return argument.kind == ArgumentKind::value ? std::min(argument.alignment, max_block_alignment) : argument.size;
}

binary::Kernel describe_kernel(const llvm::Function& function) {
  binary::Kernel kernel;
  kernel.name = function.getName();
  kernel.attributes = attributes_of(function);
  if (const llvm::MDNode* size = function.getMetadata("reqd_work_group_size")) {
    kernel.required_group_size = {number_at(*size, 0), number_at(*size, 1), number_at(*size, 2)};
  }

  std::uint64_t end = sizeof(abi::LaunchHeader);
  for (const llvm::Argument& parameter : function.args()) {
    binary::Argument& argument = kernel.arguments.emplace_back(describe_argument(parameter));
    if (argument.size == 0) throw BuildError(concat("argument '", argument.name, "' is an empty structure"));
    end = llvm::alignTo(end, block_alignment(argument));
    argument.offset = static_cast<std::uint32_t>(end);
    end += argument.size;
  }
  if (end > abi::max_block_size) {
    throw BuildError(concat("the arguments of kernel '", kernel.name, "' take ", end - sizeof(abi::LaunchHeader),
                            " bytes, and the limit is ", abi::max_block_size - sizeof(abi::LaunchHeader)));
  }
  kernel.block_size = static_cast<std::uint32_t>(end);
  return kernel;
}

}  // namespace clq::compiler
