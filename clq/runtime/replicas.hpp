#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "clq/base/threads.hpp"
#include "clq/runtime/context.hpp"
#include "clq/schedule/operation.hpp"

namespace clq::runtime {

/// A memory object's copies on the devices of a context that has several, and which bytes of each are up to date.
/// Devices are numbered as in the context, and a claim's addresses count from the first byte. Thread-safe.
class Replicas {
 public:
  using Allocator = std::function<std::unique_ptr<backend::Allocation>(Device&)>;

  Replicas(Context& context, std::size_t bytes, Allocator allocator);
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  ~Replicas();

  /// A device gets its copy when it first needs one.
  schedule::Address address_on(std::size_t device);
  bool try_claim(std::size_t device, const schedule::Claim& wanted);
  void claim(std::size_t device, const schedule::Claim& wanted);
  void note_released();

 private:
  /// A bit for each device.
  using Devices = std::uint64_t;

  struct Gap {
    std::size_t begin;
    std::size_t end;
    std::size_t source;
  };

  struct Copy {
    std::unique_ptr<backend::Allocation> allocation;
    bool released = false;
  };

  /// The first bytes that are missing. If none is, the claim is granted. These two need `valid_lock_`.
  std::optional<Gap> grant(std::size_t device, const schedule::Claim& wanted);
  void change(std::size_t begin, std::size_t end, Devices kept, Devices added);

  Context& context_;
  const std::size_t bytes_;
  const Allocator allocator_;
  std::mutex copies_mutex_;
  std::vector<Copy> copies_;
  std::mutex fetch_mutex_;  // Held during a fetch, so that no bytes are fetched twice.
  SpinLock valid_lock_;
  std::map<std::size_t, Devices> valid_;  // From each offset up to the next. Bytes never written are valid anywhere.
  std::optional<Gap> fetching_;           // A write to these bytes waits, or the fetch would undo it.
};

}  // namespace clq::runtime
