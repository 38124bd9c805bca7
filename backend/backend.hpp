#pragma once

// What the scheduler needs from a device: mechanism, and no policy.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/image_abi.hpp"

namespace clq::backend {

/// A place that the device can reach. Pinned host memory has the same address on both sides.
using Address = std::uint64_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

/// From here on, addresses stand for the pixels of images that are not kept in rows. Only copies and fills can use
/// them, in whole pixels, and not in a Graph.
inline constexpr Address first_tiled_address = Address{1} << 63;
inline bool is_tiled(Address address) { return address >= first_tiled_address; }

/// What every call here throws.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    out_of_memory,
    refused,  ///< This call did nothing, and the device goes on working.
    fault,    ///< The device is lost, with all that was on it.
  };

  Error(Kind kind, const std::string& what) : std::runtime_error(what), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// What is held through this interface is given back by its destructor, on any thread.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// A kernel's entry point, owned by its Module.
struct Function : Resource {
  std::uint32_t max_group_size = 0;
  std::uint32_t private_bytes = 0;
};

/// An NDRange. Unused dimensions have sizes of 1. Where a local size does not divide its global size, the last
/// work-group is partial.
struct Range {
  std::array<std::uint64_t, 3> offset{0, 0, 0};
  std::array<std::uint64_t, 3> global{1, 1, 1};
  std::array<std::uint32_t, 3> local{1, 1, 1};
  std::uint32_t dimensions = 1;

  bool is_uniform(std::size_t axis) const { return global[axis] % local[axis] == 0; }
  bool is_uniform() const { return is_uniform(0) && is_uniform(1) && is_uniform(2); }
  std::uint64_t groups(std::size_t axis) const { return global[axis] / local[axis] + (is_uniform(axis) ? 0 : 1); }
  std::uint64_t groups() const { return groups(0) * groups(1) * groups(2); }
  std::uint64_t items() const { return global[0] * global[1] * global[2]; }
};

struct Launch {
  const Function* function = nullptr;
  Range range;
  std::span<const std::byte> arguments;  ///< What follows the header of kernel_abi.hpp. A CUDA kernel has no header.
  std::uint32_t local_bytes = 0;
  Address printf_buffer = 0;
};

/// The size of a box of bytes.
struct Extent {
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t slices = 1;

  bool linear() const { return rows == 1 && slices == 1; }
  std::size_t bytes() const { return width * rows * slices; }

  /// The largest box of at most `limit` bytes that starts `begun` bytes into this one.
  Extent box_from(std::size_t begun, std::size_t limit) const {
    const std::size_t column = begun % width;
    const std::size_t row = begun / width % rows;
    const std::size_t slice_bytes = width * rows;
    if (column != 0 || width > limit) return {std::min(width - column, limit)};
    if (row != 0 || slice_bytes > limit) return {width, std::min(rows - row, limit / width)};
    return {width, rows, std::min(slices - begun / slice_bytes, limit / slice_bytes)};
  }
};

/// Where a box lies. A linear one needs no pitches.
struct Place {
  Address address = 0;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;

  Address at(std::size_t row, std::size_t slice) const { return address + row * row_pitch + slice * slice_pitch; }
  Address end(const Extent& extent) const { return at(extent.rows - 1, extent.slices - 1) + extent.width; }
};

struct Copy {
  Place to;
  Place from;
  Extent extent;

  /// One run of ordinary bytes.
  bool plain() const { return extent.linear() && !is_tiled(to.address | from.address); }
};

inline constexpr std::size_t max_pattern_size = 128;

/// The pattern's size is a power of two, and divides the address, the pitches and the width.
struct Fill {
  Place to;
  Extent extent;
  std::span<const std::byte> pattern;

  bool plain() const { return extent.linear() && !is_tiled(to.address); }
};

/// One step on the device. Whatever takes it copies what its spans point to.
using Work = std::variant<std::monostate, Launch, Copy, Fill>;

/// A point in a stream. Recording it again does not affect earlier waits for it.
class Fence : public Resource {
 public:
  virtual bool reached() = 0;
  /// Both fences must be timed and reached. The result may be negative.
  virtual std::chrono::nanoseconds since(const Fence& other) const = 0;
};

/// A node of a Graph, with the earlier nodes that it follows.
struct Node {
  Work work;
  std::vector<std::uint32_t> after;
};

/// Work that is launched as one. Its copies and fills are plain, and its launches within DeviceInfo::max_groups.
/// Launches of one graph run in order. The destructor may wait for the device.
class Graph : public Resource {
 public:
  /// Changes a node's sizes, addresses and arguments for later launches. Its kind and function stay.
  virtual void update(std::size_t node, const Work& work) = 0;
};

/// Runs what it is given in order. No call waits, unless about a thousand are pending. The destructor may.
class Stream : public Resource {
 public:
  virtual void submit(const Work& work) = 0;
  /// Submits the front of a run of brief work, in whatever way is cheapest for the host, and says how much of it:
  /// at least one step. If it throws, the first is to blame and nothing was submitted.
  virtual std::size_t submit_brief(std::span<const Work> run) {
    submit(run.front());
    return 1;
  }
  virtual void launch(Graph& graph) = 0;
  virtual void record(Fence& fence) = 0;
  /// The same, at some extra cost, for an untimed fence that the host is waiting to see reached.
  virtual void record_urgent(Fence& fence) { record(fence); }
  virtual void wait(const Fence& fence) = 0;
  /// Returns when all that it was given is done. This one call waits.
  virtual void drain() = 0;
  /// What the program's CUDA code calls it.
  virtual void* native() { return nullptr; }
};

/// Memory, aligned to 128 bytes at least. The destructor of pinned memory may wait for the device.
struct Allocation : Resource {
  Address address = 0;
  bool frees_slowly = false;  ///< Its destructor may wait for the device, even on one with `fast_frees`.
};

/// Loaded code. Loading and the destructor may wait for the device.
class Module : public Resource {
 public:
  /// Makes a kernel ready to launch.
  virtual const Function& load(const std::string& symbol) = 0;
};

/// What NVIDIA's device attribute queries report.
struct NvidiaInfo {
  std::int32_t ordinal = -1;
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  std::uint32_t registers_per_block = 0;
  std::uint32_t copy_engines = 0;
  std::uint32_t pci_domain = 0;
  std::uint32_t pci_bus = 0;
  std::uint32_t pci_slot = 0;
  std::array<std::uint8_t, 16> uuid{};
  bool kernel_timeout = false;
  bool integrated = false;
};

struct DeviceInfo {
  std::string name;
  std::string vendor;
  std::string driver_version;
  std::string target;  ///< What clq-cc compiles for.
  std::uint32_t vendor_id = 0;
  bool is_host = false;  ///< Runs on the CPU, and reaches all of the program's memory.
  bool error_correction = false;
  bool fast_frees = true;  ///< Freeing device memory does not wait.
  std::uint32_t compute_units = 1;
  std::uint32_t clock_mhz = 0;
  std::uint32_t warp_size = 1;
  std::uint32_t max_group_size = 1024;
  std::array<std::uint32_t, 3> max_local{1024, 1024, 1024};
  std::array<std::uint64_t, 3> max_groups{UINT64_MAX, UINT64_MAX, UINT64_MAX};  ///< Larger launches are split.
  std::uint64_t memory_bytes = 0;
  std::uint64_t cache_bytes = 0;
  std::uint32_t cache_line_bytes = 64;
  std::uint32_t local_bytes = 48 * 1024;
  std::uint32_t max_image_size = 32768;  ///< The width or height, in pixels.
  std::uint32_t max_volume_size = 16384;
  NvidiaInfo nvidia;
};

class Interop;

/// One device. Its own functions are thread-safe. Streams, fences and graphs are for one thread at a time, which
/// must hold a Scope.
class Device : public Resource {
 public:
  /// Makes the device the calling thread's current one, and puts back what was there.
  class Scope {
   public:
    explicit Scope(Device& device) : device_(device), saved_(device.enter()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { device_.leave(saved_); }

   private:
    Device& device_;
    std::uintptr_t saved_;
  };

  /// Needs no `start`, so listing devices is cheap.
  virtual const DeviceInfo& info() const = 0;
  /// Takes hold of the device. Call it before anything below, until it has succeeded once.
  virtual void start() = 0;

  virtual std::unique_ptr<Stream> make_stream() = 0;
  /// Its kernels go ahead of those of other streams, when both wait for room on the device.
  virtual std::unique_ptr<Stream> make_priority_stream() { return make_stream(); }
  virtual std::unique_ptr<Fence> make_fence(bool timed) = 0;
  virtual std::unique_ptr<Graph> make_graph(std::span<const Node> nodes) = 0;
  virtual std::unique_ptr<Module> load(const std::string& code) = 0;

  virtual std::unique_ptr<Allocation> allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<Allocation> allocate_pinned(std::size_t bytes) = 0;
  /// Device memory whose addresses are ordinary memory, with other contents, on the host. Null if it has no such thing.
  virtual std::unique_ptr<Allocation> allocate_shadowed(std::size_t /*bytes*/) { return nullptr; }
  /// For the pixels of an image without gaps. The address may be tiled.
  virtual std::unique_ptr<Allocation> allocate_image(const abi::Image& shape) {
    return allocate(shape.slice_pitch * shape.size[2]);
  }
  /// Fills in the textures and the surface of an image that has its data, and gives what keeps them. The destructor
  /// of that may wait for the device.
  virtual std::unique_ptr<Resource> bind_image(abi::Image& /*image*/) { return nullptr; }
  /// Lets another device's copies read this one's memory directly, and says whether they can.
  virtual bool open_to(Device& /*other*/) noexcept { return true; }
  /// Whether a Copy may name this range of the program's memory.
  virtual bool reaches(Address begin, Address end) = 0;
  /// Hands freed memory that was kept for reuse back to the system.
  virtual void trim() noexcept {}

  /// How many work-groups of such a launch can be running at once.
  virtual std::uint64_t resident_groups(const Launch& /*launch*/) { return 1; }
  /// Null unless the device runs CUDA code.
  virtual Interop* interop() { return nullptr; }

 protected:
  virtual std::uintptr_t enter() noexcept { return 0; }
  virtual void leave(std::uintptr_t /*saved*/) noexcept {}
};

}  // namespace clq::backend
