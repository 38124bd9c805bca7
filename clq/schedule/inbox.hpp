#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.hpp"
#include "clq/base/ref.hpp"
#include "clq/base/threads.hpp"

namespace clq::schedule {

struct Message {
  enum class Kind : std::uint8_t {
    enqueue,    ///< A new Command.
    finish,     ///< A gate's or a host task's Command has done its part.
    returned,   ///< So has a stream task's.
    fetched,    ///< A Command's memory has come from other devices.
    flush,      ///< The program flushed or finished this Sequence.
    wait,       ///< The program waits for this Command alone.
    cut_short,  ///< The program will do nothing more for the commands of a Lineage.
    discard,    ///< Garbage.
    sweep,      ///< Some Code has become obsolete, or a Mailbox an orphan. There is no subject.
  };

  Kind kind;
  Ref<Counted> subject;
};

/// Something whose destruction may wait for the device, and is put off until the device is idle.
struct Garbage : Counted {
  Garbage(std::unique_ptr<backend::Resource> what, std::size_t size) : resource(std::move(what)), bytes(size) {}

  std::unique_ptr<backend::Resource> resource;
  std::size_t bytes;
};

/// Carries messages to an engine in the order in which they were posted, and holds its thread's alarm. Thread-safe.
class Inbox {
 public:
  /// Does not wake the engine's thread: call `ring` once no lock is held.
  void push(Message message);
  void post(Message message) {
    push(std::move(message));
    ring();
  }
  void discard(std::unique_ptr<backend::Resource> resource, std::size_t bytes = 0);

  /// Exchanges the messages for the empty `taken`.
  void take(std::vector<Message>& taken);
  /// Messages ever posted, and commands among them.
  std::uint64_t posted() const { return posted_.load(); }
  std::uint64_t enqueued() const { return enqueued_.load(std::memory_order_relaxed); }

  /// Wakes the engine's thread if it sleeps, but lets it doze: a wake costs the caller more than a launch does.
  void ring() {
    if (alarm_ == asleep) rouse();
  }
  /// Wakes it even from a doze.
  void rouse();
  bool thread_awake() const { return alarm_ == awake; }

  /// For the engine's thread. A doze is so short that new messages can wait for its end.
  void doze(Duration time);
  /// For the engine's thread: returns at once if there are more messages than `seen`.
  void sleep(std::uint64_t seen, std::optional<Duration> timeout);

 private:
  static constexpr std::int32_t awake = 0;
  static constexpr std::int32_t dozing = 1;
  static constexpr std::int32_t asleep = 2;

  alignas(64) SpinLock lock_;
  std::vector<Message> messages_;
  std::atomic<std::uint64_t> posted_ = 0;
  std::atomic<std::uint64_t> enqueued_ = 0;
  alignas(64) std::atomic<std::int32_t> alarm_ = awake;
};

}  // namespace clq::schedule
