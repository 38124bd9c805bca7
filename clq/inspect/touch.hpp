#pragma once

#include <optional>
#include <vector>

#include "clq/inspect/call_site.hpp"
#include "clq/schedule/operation.hpp"

namespace clq::inspect {

using backend::Address;

/// What is remembered of a buffer, also after it is gone. Its sub-buffers share it. Immutable.
struct BufferMemo : Counted {
  std::uint64_t number = 0;  ///< In order of creation, from 1.
  Address address = 0;
  std::size_t size = 0;
  bool own_memory = true;  ///< Otherwise it lies over the program's memory, which commands may also name directly.
  const CallSite* site = nullptr;
};

/// A box of bytes that a command reads or writes.
struct Touch {
  Ref<const BufferMemo> buffer;  ///< Null for the program's memory.
  backend::Place place;
  backend::Extent extent;
  bool writes = false;
  bool exact = true;            ///< Otherwise it is a kernel's or a task's, which may leave any part alone.
  const void* party = nullptr;  ///< Touches of one party take turns by themselves, as a resident kernel's do.
  std::uint64_t mapping = 0;    ///< From 1, if it is a touch of a mapping of host memory.
  Address copy = 0;             ///< Tells apart a buffer's copies on several devices.

  /// Touches in different spaces never meet. Addresses alone would not do, since a freed buffer's are used again.
  std::uint64_t space() const {
    if (mapping != 0) return ~mapping;
    return buffer && buffer->own_memory ? buffer->number : 0;
  }
  Address begin() const { return place.address; }
  Address end() const { return place.end(extent); }
  bool operator==(const Touch& other) const;
};

/// Bytes from `begin` up to `end`.
struct Bytes {
  Address begin = 0;
  Address end = 0;
};

/// `memory` has a BufferMemo, or else no memo at all.
Touch touch_of(const schedule::Memory& memory, const backend::Place& place, const backend::Extent& extent, bool writes,
               bool exact);

/// Nothing if what the operation touches cannot be seen.
std::optional<std::vector<Touch>> touches_of(const schedule::Operation& operation);

/// The first run of bytes that both boxes hold. Between devices a box migrates with its gaps, so there they count too.
std::optional<Bytes> overlap(const Touch& one, const Touch& other);

/// Whether two touches that overlap have a byte in common, whatever the kernels do with their arguments.
bool surely_meet(const Touch& one, const Touch& other);

}  // namespace clq::inspect
