#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "backend/backend.hpp"

namespace clq::runtime {

/// Brings bytes into a device's memory apart from its engine, while the caller waits. Thread-safe.
class Courier {
 public:
  explicit Courier(backend::Device& device) : device_(device) {}

  /// Lets it fetch from `source` directly, if the two devices can.
  void meet(Courier& source);
  void fetch(backend::Address to, Courier& source, backend::Address from, std::size_t bytes);
  /// From the host. They are 4 KiB at most.
  void put(backend::Address to, std::span<const std::byte> bytes);

 private:
  void copy(backend::Address to, backend::Address from, std::size_t bytes);

  backend::Device& device_;
  std::mutex mutex_;  // For the next three. It is taken before any courier's `stream_mutex_`.
  std::set<const Courier*> peers_;
  std::unique_ptr<backend::Allocation> chunk_;
  std::unique_ptr<backend::Allocation> page_;
  std::mutex stream_mutex_;
  std::unique_ptr<backend::Stream> stream_;
};

}  // namespace clq::runtime
