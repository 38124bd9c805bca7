#pragma once

#include <memory>
#include <type_traits>

namespace bench {

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

/// One reference to an OpenCL object, for programs that use the standard API alone.
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

}  // namespace bench
