#pragma once

#include <memory>
#include <vector>

#include "clq/base/threads.hpp"
#include "clq/runtime/context.hpp"
#include "clq/schedule/piece.hpp"

namespace clq::runtime {

/// A value or a buffer that the program changes between the runs of a graph. Thread-safe.
class Param : public Counted, public Object<Param, _cl_param_clq, CL_INVALID_VALUE, 1> {
 public:
  static constexpr const char* noun = "a param";

  explicit Param(const cl_arg_clq& first);

  void set(const cl_arg_clq& next);
  /// Throws if it is a buffer of another context.
  std::shared_ptr<const schedule::Variable> value(const Context& context, Device& device) const;

  const cl_uint kind;
  const std::size_t size;

 private:
  mutable SpinLock lock_;
  std::shared_ptr<const schedule::Variable> value_;
};

inline bool is_buffer(cl_uint kind) { return kind == CL_ARG_BUFFER_CLQ || kind == CL_ARG_INPUT_CLQ; }

}  // namespace clq::runtime
