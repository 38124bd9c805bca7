#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "clq/runtime/error.hpp"
#include "clq/schedule/operation.hpp"

namespace clq::runtime {

/// A box of bytes in a memory object. Its address counts from the object's first byte.
struct Box {
  schedule::Place place;
  schedule::Extent extent;
};

struct Mapping {
  Box box;
  schedule::Place host;
  bool writes;
};

/// Those of one memory object that the program has yet to unmap. Thread-safe.
class Mappings {
 public:
  void add(const Mapping& mapping) {
    const std::lock_guard lock(mutex_);
    list_.push_back(mapping);
  }

  /// Removes the newest at `pointer`. Throws if there is none.
  Mapping take(const void* pointer) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(list_.rbegin(), list_.rend(), backend::address_of(pointer),
                                         [](const Mapping& one) { return one.host.address; });
    require(found != list_.rend(), CL_INVALID_VALUE, pointer, " is not a mapping of this object");
    const Mapping mapping = *found;
    list_.erase(std::next(found).base());
    return mapping;
  }

  cl_uint count() const {
    const std::lock_guard lock(mutex_);
    return list_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Mapping> list_;
};

}  // namespace clq::runtime
