#pragma once

#include <memory>
#include <mutex>

#include "clq/runtime/replicas.hpp"

namespace clq::runtime {

/// A memory object's bytes, or a view of them. It lasts until the program has released the object and the last command
/// that uses it has ended. Thread-safe.
///
/// In a context with several devices an object's own Storage is on none of them, and its addresses count from 0.
/// Commands use the view that `on` gives.
class Storage : public schedule::Memory {
 public:
  /// `flags` and `host` are clCreateBuffer's. The contents are not copied here. `shape` is for an image.
  Storage(Context& context, cl_mem_flags flags, std::size_t bytes, void* host, const abi::Image* shape = nullptr);
  Storage(Ref<Storage> parent, std::size_t origin, std::size_t bytes);
  /// Over memory that the devices can reach: the program's, or else in `owned`. The host finds the same bytes at that
  /// address if it `is_coherent`, and otherwise a mirror if it `is_shadowed`.
  struct Reachable {
    schedule::Address at;
    std::size_t bytes;
    std::unique_ptr<backend::Allocation> owned;
    bool is_coherent = false;
    bool is_shadowed = false;
  };
  Storage(Context& context, Reachable memory);
  ~Storage() override;

  /// Programs round their range up to whole work-groups and forget the bounds check. CUDA hands out memory in blocks of
  /// 512 bytes, so that goes unnoticed on a GPU; it must not corrupt the heap on the host device.
  static std::size_t padded(std::size_t bytes) { return bytes + -bytes % 512; }

  bool is_replicated() const { return replicas_ != nullptr; }
  /// The bytes as commands of this device name them.
  Ref<Storage> on(Device& device);
  bool try_claim(const schedule::Claim& wanted) override;
  void claim(const schedule::Claim& wanted) override;

  /// What a kernel is given for it.
  virtual schedule::Address argument() const { return address; }

  /// Where the host sees the bytes while they are mapped.
  std::byte* mirror();
  /// Whether that is the memory itself, as on the host device.
  bool is_own_mirror() const { return is_own_mirror_; }
  static bool would_be_own_mirror(const Context& context) {
    return context.first().info().is_host && !context.has_several();
  }

  Context& context() const { return *context_; }
  /// The program has released the buffer.
  void note_released();

  DestructorCallbacks destructor_callbacks;

 private:
  schedule::Claim from_first_byte(schedule::Claim wanted) const;

  const Ref<Context> context_;
  const Ref<Storage> parent_;
  std::unique_ptr<backend::Allocation> allocation_;
  bool released_ = false;
  std::shared_ptr<Replicas> replicas_;
  std::size_t device_ = 0;  // Of a view.

  const bool is_own_mirror_;
  std::once_flag mirrored_;
  std::byte* mirror_ = nullptr;
  std::unique_ptr<backend::Allocation> pinned_mirror_;
  std::unique_ptr<std::byte[]> plain_mirror_;
};

}  // namespace clq::runtime
