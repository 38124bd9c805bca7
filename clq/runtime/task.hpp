#pragma once

#include <memory>

#include "clq/runtime/context.hpp"
#include "clq/schedule/operation.hpp"

namespace clq::runtime {

/// The program's code for a host task or a stream task, which it destroys in the end. Immutable once it is declared.
class Task : public std::enable_shared_from_this<Task> {
 public:
  Task(const cl_task_clq& given, bool on_stream)
      : run_(given.run), destroy_(given.destroy), data_(given.data), on_stream_(on_stream) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();

  /// Checks the rest of what the program gave.
  void declare(const cl_task_clq& given, Context& context, Device& device);
  /// Expires once the program's `destroy` has returned.
  std::weak_ptr<void> cleanup() const { return token_; }
  /// One run of it, with these values of its params.
  schedule::Operation operation(schedule::Variables values) const;

 private:
  void run(const schedule::Variables& values, void* stream) const;

  decltype(cl_task_clq::run) run_;
  decltype(cl_task_clq::destroy) destroy_;
  void* data_;
  bool on_stream_;
  std::shared_ptr<void> token_ = on_stream_ ? std::make_shared<char>() : nullptr;
  backend::Interop* interop_ = nullptr;
  std::shared_ptr<const schedule::Declaration> declared_;
};

}  // namespace clq::runtime
