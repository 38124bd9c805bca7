#pragma once

#include <string_view>

/// Files that are built into clq-cc, so that it needs none beside it. Each is followed by a NUL.
namespace clq::compiler::embedded {

std::string_view base_header();          ///< Clang's opencl-c-base.h
std::string_view gpu_builtins();         ///< builtins/all.cl, as bitcode
std::string_view host_builtins();        ///< Likewise
std::string_view gpu_group_builtins();   ///< builtins/groups.cl
std::string_view host_group_builtins();  ///< Likewise
std::string_view gpu_image_builtins();   ///< builtins/images.cl
std::string_view host_image_builtins();  ///< Likewise
std::string_view fp16_builtins();        ///< builtins/fp16.cl
std::string_view resident_header();      ///< <clq/resident.h>
std::string_view libclc();
std::string_view libdevice();  ///< Empty if clq-cc was built without the CUDA Toolkit.

}  // namespace clq::compiler::embedded
