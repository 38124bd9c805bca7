#include "clq/compiler/embedded.hpp"

#define CLQ_EMBED(name, path)                                                                    \
  asm(".pushsection .rodata\n.balign 16\nclq_" #name "_begin:\n.incbin \"" path "\"\nclq_" #name \
      "_end:\n.byte 0\n.popsection");                                                            \
  extern "C" const char clq_##name##_begin[], clq_##name##_end[];                                \
  std::string_view name() { return {clq_##name##_begin, clq_##name##_end}; }

namespace clq::compiler::embedded {

CLQ_EMBED(base_header, CLQ_BASE_HEADER)
CLQ_EMBED(gpu_builtins, CLQ_GPU_BUILTINS)
CLQ_EMBED(host_builtins, CLQ_HOST_BUILTINS)
CLQ_EMBED(gpu_group_builtins, CLQ_GPU_GROUP_BUILTINS)
CLQ_EMBED(host_group_builtins, CLQ_HOST_GROUP_BUILTINS)
CLQ_EMBED(gpu_image_builtins, CLQ_GPU_IMAGE_BUILTINS)
CLQ_EMBED(host_image_builtins, CLQ_HOST_IMAGE_BUILTINS)
CLQ_EMBED(fp16_builtins, CLQ_FP16_BUILTINS)
CLQ_EMBED(resident_header, CLQ_RESIDENT_HEADER)
CLQ_EMBED(libclc, CLQ_LIBCLC)

#ifdef CLQ_LIBDEVICE
CLQ_EMBED(libdevice, CLQ_LIBDEVICE)
#else
std::string_view libdevice() { return {}; }
#endif

}  // namespace clq::compiler::embedded
