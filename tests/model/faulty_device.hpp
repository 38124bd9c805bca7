#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "backend/backend.hpp"

namespace model {

/// The host device in the guise of a GPU, with memory of its own, and with the faults that a test asks for.
class FaultyDevice : public clq::backend::Device {
 public:
  using Error = clq::backend::Error;

  /// Shared with the test, and outlives the device.
  struct Plan {
    /// Unless it is null, only calls of this name count. A test may change it at any time.
    std::atomic<const char*> only = nullptr;
    std::size_t failing_call = 0;  ///< From 1, or 0 for all of `only`. A fence's query counts only if it is reached.
    Error::Kind kind = Error::Kind::refused;
    std::size_t memory_bytes = std::size_t{1} << 32;
    bool fast_frees = true;
    bool drops_waits = false;

    std::atomic<std::size_t> calls = 0;
    std::atomic<std::size_t> graph_launches = 0;
    std::atomic<std::size_t> resources = 0;  ///< Alive.
    std::atomic<std::size_t> bytes = 0;      ///< Of device memory in use.
    std::atomic<const char*> failed = "";    ///< The name of the call that did.
  };

  explicit FaultyDevice(Plan& plan);

  const clq::backend::DeviceInfo& info() const override { return info_; }
  void start() override { call("start"); }
  std::unique_ptr<clq::backend::Stream> make_stream() override;
  std::unique_ptr<clq::backend::Fence> make_fence(bool timed) override;
  std::unique_ptr<clq::backend::Graph> make_graph(std::span<const clq::backend::Node> nodes) override;
  std::unique_ptr<clq::backend::Module> load(const std::string& code) override;
  std::unique_ptr<clq::backend::Allocation> allocate(std::size_t bytes) override;
  std::unique_ptr<clq::backend::Allocation> allocate_pinned(std::size_t bytes) override;
  bool reaches(clq::backend::Address begin, clq::backend::Address end) override;

 private:
  template <class Interface>
  struct Wrapper;
  struct Stream;
  struct Fence;
  struct Graph;
  struct Module;
  struct Allocation;

  /// Throws if the plan says so.
  void call(const char* name);

  Plan& plan_;
  const std::unique_ptr<Device> host_;
  clq::backend::DeviceInfo info_;
  std::recursive_mutex mutex_;  // Held through a stream's calls too, so that nothing is submitted after a fault.
  bool lost_ = false;
  std::set<clq::backend::Stream*> streams_;
  std::set<const clq::backend::Allocation*> pinned_;
};

}  // namespace model
