#pragma once

#include <boost/container/small_vector.hpp>

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/backend.hpp"
#include "clq/base/ref.hpp"
#include "clq/schedule/cost.hpp"

namespace clq::schedule {

using backend::Address;
using backend::Extent;
using backend::Place;

/// Bytes that a command needs up to date on its device.
struct Claim {
  Address begin = 0;
  Address end = 0;
  bool writes = false;
  bool keeps = true;  ///< Otherwise it overwrites them all.
};

/// Device memory, which stays allocated while a command refers to it. Its last Ref may go on the engine.
struct Memory : Counted {
  Address address = 0;
  std::size_t size = 0;
  Address base = 0;      ///< With copies on several devices: where this one starts. Less that, addresses agree.
  bool is_flag = false;  ///< The host changes it while kernels run, to make them end.
  Ref<Counted> memo;     ///< The observer's.

  /// For memory with copies on several devices: see roaming.hpp.
  virtual bool try_claim(const Claim& /*wanted*/) { return true; }
  virtual void claim(const Claim& /*wanted*/) {}
};

/// A loaded kernel. Its costs belong to the engine, and the rest is immutable.
class Code : public Counted {
 public:
  std::string name;
  const backend::Function* function = nullptr;
  std::size_t argument_bytes = 0;
  std::array<std::uint32_t, 3> valid_group{1, 1, 1};  ///< A work-group size that it can be launched with.
  std::function<void(std::string_view)> print;        ///< Takes printf records; empty if it makes none.
  bool foreign = false;                               ///< It is CUDA code, which may touch any pinned memory.
  std::atomic<bool> obsolete = false;                 ///< No more launches of it will be enqueued.

  /// Sizes within a factor of four share a cost.
  Cost& cost(std::uint64_t items) {
    return costs_[std::min<std::size_t>(std::bit_width(items) / 2, costs_.size() - 1)];
  }

 private:
  std::array<Cost, 16> costs_;
};

/// A buffer that a kernel is given.
struct Use {
  Ref<Memory> memory;
  bool reads = true;
  bool writes = true;
};

/// Does nothing: it ends when its predecessors have.
struct Marker {
  std::vector<Ref<Memory>> buffers;  ///< Those of a map, an unmap or a migration that has nothing to copy.
  bool fetches = false;              ///< It is a migration to its device.
};

/// Ends when the program says so: a user event.
struct Gate {};

struct Launch {  // NOLINT(bugprone-exception-escape): moving a small_vector into its like never allocates
  Ref<Code> code;
  backend::Range range;
  std::uint32_t local_bytes = 0;
  bool open_ended = false;  ///< It has a flag, so one launch's length says nothing of the next.
  boost::container::small_vector<std::byte, 48> arguments;
  boost::container::small_vector<Use, 3> uses;

  Cost& cost() const { return code->cost(range.items()); }
  void use(Memory& memory, bool reads, bool writes) {
    uses.push_back({&memory, reads, writes});
    open_ended = open_ended || memory.is_flag;
  }
  backend::Launch work(Address printf_buffer = 0) const {
    return {code->function, range, {arguments.data(), arguments.size()}, local_bytes, printf_buffer};
  }
};

/// From device memory to device memory.
struct Copy {
  backend::Copy box;
  Ref<Memory> source;
  Ref<Memory> target;
};

struct Fill {
  Place to;
  Extent extent;
  Ref<Memory> target;
  std::size_t pattern_size = 0;
  std::array<std::byte, backend::max_pattern_size> pattern{};
};

enum class Direction : std::uint8_t { upload, download };

/// Between device memory and the program's memory, which need not be pinned.
struct Transfer {
  Direction direction = Direction::upload;
  Place device;
  Place host;
  Extent extent;
  Ref<Memory> memory;

  /// The transfer as one copy, with `near` in the place of the program's memory.
  backend::Copy through(const Place& near) const {
    return direction == Direction::upload ? backend::Copy{device, near, extent} : backend::Copy{near, device, extent};
  }
};

/// A range of addresses that a command touches. A box counts from its first byte to its last.
struct Access {
  Address begin = 0;
  Address end = 0;
  bool on_host = false;
  bool writes = false;

  bool operator==(const Access&) const = default;
};

/// What the program says of a task.
struct Declaration {
  std::string name;
  std::vector<Access> accesses;
  std::vector<Ref<Memory>> buffers;
};

/// The program's own code, run on a worker. An exception fails the command.
struct HostTask {
  std::function<void()> body;
  std::shared_ptr<const Declaration> declared;
};

/// Device work that the program's own code puts on a stream. A lane waits for its fence.
struct StreamWork {
  std::function<void(void* stream)> body;  ///< Runs on a worker, on a lent stream. Empty if the work has its fence.
  std::shared_ptr<const Declaration> declared;
  std::shared_ptr<backend::Fence> fence;
};

/// An argument that may change from one run of a recorded graph to the next.
struct Variable {
  std::vector<std::byte> bytes;
  Ref<Memory> memory;  ///< If it is a buffer.
};

using Variables = std::vector<std::shared_ptr<const Variable>>;

class Piece;

/// One launch of a piece of a recorded graph.
struct PieceRun {
  std::shared_ptr<Piece> piece;
  std::shared_ptr<const Variables> variables;
};

class Mailbox;

/// To a resident kernel.
struct Letter {
  enum class Kind : std::uint8_t { send, pause, resume, stop };

  std::shared_ptr<Mailbox> box;
  Kind kind = Kind::send;
  std::uint64_t message = 0;
  Ref<Counted> sender;  ///< Whatever has to last until the letter has been read.
};

using Operation = std::variant<Marker, Gate, Launch, Copy, Fill, Transfer, HostTask, StreamWork, PieceRun, Letter>;

std::string label_of(const Operation& operation);
/// Where its length is kept, if that is worth knowing.
Cost* cost_of(const Operation& operation);
/// A launch that does not print, a copy or a fill, as a step of a stream. Anything else gives no work.
backend::Work work_of(const Operation& operation);
/// Whether it can be a node of a graph as it is.
bool is_node(const Operation& operation, const backend::DeviceInfo& device);

}  // namespace clq::schedule
