#include "backend/cuda/builtins.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "backend/kernel_abi.hpp"

namespace clq::backend::cuda {
namespace {

// Both kernels stride over `size` bytes in units of 16, 4 or 1. The fill's pattern is repeated to 128 bytes.
constexpr const char* kernels = R"(
.visible .entry clq_copy(.param .u64 to, .param .u64 from, .param .u64 size, .param .u64 unit) {
  .reg .pred %done, %wide, %word, %byte;
  .reg .b32 %group, %groups, %width, %item, %a, %b, %c, %d;
  .reg .b64 %to, %from, %size, %unit, %at, %step, %source, %target;
  WAIT
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  ld.param.u64 %size, [size];
  ld.param.u64 %unit, [unit];
  mov.u32 %group, %ctaid.x;
  mov.u32 %groups, %nctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %item, %tid.x;
  mad.lo.u32 %item, %group, %width, %item;
  cvt.u64.u32 %at, %item;
  mul.lo.u64 %at, %at, %unit;
  mul.wide.u32 %step, %groups, %width;
  mul.lo.u64 %step, %step, %unit;
  setp.eq.u64 %wide, %unit, 16;
  setp.eq.u64 %word, %unit, 4;
  setp.eq.u64 %byte, %unit, 1;
next:
  setp.ge.u64 %done, %at, %size;
  @%done ret;
  add.u64 %source, %from, %at;
  add.u64 %target, %to, %at;
  @%wide ld.global.v4.u32 {%a, %b, %c, %d}, [%source];
  @%wide st.global.v4.u32 [%target], {%a, %b, %c, %d};
  @%word ld.global.u32 %a, [%source];
  @%word st.global.u32 [%target], %a;
  @%byte ld.global.u8 %a, [%source];
  @%byte st.global.u8 [%target], %a;
  add.u64 %at, %at, %step;
  bra next;
}

.visible .entry clq_fill(.param .align 16 .b8 pattern[128], .param .u64 to, .param .u64 size, .param .u64 unit) {
  .reg .pred %done, %wide, %word, %byte;
  .reg .b32 %group, %groups, %width, %item, %a, %b, %c, %d;
  .reg .b64 %to, %size, %unit, %at, %step, %source, %phase, %target;
  WAIT
  ld.param.u64 %to, [to];
  ld.param.u64 %size, [size];
  ld.param.u64 %unit, [unit];
  mov.u32 %group, %ctaid.x;
  mov.u32 %groups, %nctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %item, %tid.x;
  mad.lo.u32 %item, %group, %width, %item;
  cvt.u64.u32 %at, %item;
  mul.lo.u64 %at, %at, %unit;
  mul.wide.u32 %step, %groups, %width;
  mul.lo.u64 %step, %step, %unit;
  setp.eq.u64 %wide, %unit, 16;
  setp.eq.u64 %word, %unit, 4;
  setp.eq.u64 %byte, %unit, 1;
  // The step is a multiple of 128, so each thread writes the same part of the pattern every time.
  and.b64 %phase, %at, 127;
  mov.u64 %source, pattern;
  add.u64 %source, %source, %phase;
  @%wide ld.param.v4.u32 {%a, %b, %c, %d}, [%source];
  @%word ld.param.u32 %a, [%source];
  @%byte ld.param.u8 %a, [%source];
next:
  setp.ge.u64 %done, %at, %size;
  @%done ret;
  add.u64 %target, %to, %at;
  @%wide st.global.v4.u32 [%target], {%a, %b, %c, %d};
  @%word st.global.u32 [%target], %a;
  @%byte st.global.u8 [%target], %a;
  add.u64 %at, %at, %step;
  bra next;
}
)";

std::string ptx_for(const NvidiaInfo& gpu) {
  const bool waits = gpu.major * 10 + gpu.minor >= abi::waiting_architecture;
  const std::string head = waits ? ".version 7.8\n.target sm_90\n" : ".version 7.0\n.target sm_50\n";
  return boost::replace_all_copy(head + ".address_size 64\n" + kernels, "WAIT", waits ? "griddepcontrol.wait;" : "");
}

}  // namespace

Builtins::Builtins(Device& device)
    : module_(device, ptx_for(device.info().nvidia)),
      copy_(module_.load("clq_copy")),
      fill_(module_.load("clq_fill")) {}

const CudaFunction* Builtins::function_for(const Work& work) const {
  if (const auto* launch = std::get_if<Launch>(&work)) return static_cast<const CudaFunction*>(launch->function);
  if (const auto* copy = std::get_if<Copy>(&work)) return copy->plain() ? &copy_ : nullptr;
  const auto* fill = std::get_if<Fill>(&work);
  return fill != nullptr && fill->plain() ? &fill_ : nullptr;
}

}  // namespace clq::backend::cuda
