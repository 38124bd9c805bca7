#include "backend/cuda/stream.hpp"

#include "backend/cuda/images.hpp"

namespace clq::backend::cuda {
namespace {

/// The widest pitch of a copy engine's box.
constexpr std::size_t max_pitch = 0x7fffffff;

class CudaFence : public Fence {
 public:
  CudaFence(Device& device, bool timed) : device_(device) {
    CUevent event = nullptr;
    CLQ_CUDA_CALL(cuEventCreate, &event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    event_.reset(event);
  }

  ~CudaFence() override {
    const Device::Scope scope(device_);
    event_.reset();
  }

  bool reached() override {
    if (word_ != nullptr) {
      if (static_cast<std::int32_t>(word_->load(std::memory_order_acquire) - value_) >= 0) return true;
      if (++polls_ % polls_per_query != 0) return false;
    }
    const CUresult result = driver.cuEventQuery(handle());
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "cuEventQuery");
    return true;
  }

  std::chrono::nanoseconds since(const Fence& other) const override {
    float milliseconds = 0;
    CLQ_CUDA_CALL(cuEventElapsedTime, &milliseconds, static_cast<const CudaFence&>(other).handle(), handle());
    return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double, std::milli>(milliseconds));
  }

  CUevent handle() const { return event_.get(); }

  /// The fence is also reached once `word`, unless it is null, has counted up to `value`.
  void watch(const Word* word, std::uint32_t value) {
    word_ = word;
    value_ = value;
    polls_ = 0;
  }

 private:
  /// Only the event tells of a fault.
  static constexpr unsigned polls_per_query = 32;

  Device& device_;
  const Word* word_ = nullptr;
  std::uint32_t value_ = 0;
  unsigned polls_ = 0;
  Owned<CUevent, &Driver::cuEventDestroy> event_;
};

class CudaStream : public Stream {
 public:
  CudaStream(Device& device, const Builtins& builtins, Chains& chains, Words& words, bool priority)
      : device_(device), builtins_(builtins), chains_(chains), words_(words), stream_(create_stream(priority)) {}

  ~CudaStream() override {
    const Device::Scope scope(device_);
    chains_.forget(stream_.get());
    stream_.reset();
  }

  void submit(const Work& work) override {
    if (const auto* launch = std::get_if<Launch>(&work)) {
      launch_in_parts(*launch);
    } else if (const auto* copy = std::get_if<Copy>(&work)) {
      copy_on_engine(*copy);
    } else if (const auto* fill = std::get_if<Fill>(&work)) {
      fill_by_kernel(*fill);
    }
  }

  std::size_t submit_brief(std::span<const Work> run) override {
    const std::size_t launched = chains_.launch(run, stream_.get());
    return launched != 0 ? launched : Stream::submit_brief(run);
  }

  void launch(Graph& graph) override {
    submit_part(true, [&] { CLQ_CUDA_CALL(cuGraphLaunch, static_cast<CudaGraph&>(graph).handle(), stream_.get()); });
  }

  void record(Fence& fence) override { record_on(stream_.get(), fence); }

  // Reading a word in host memory shows the end a microsecond sooner than querying an event does.
  void record_urgent(Fence& fence) override {
    if (word_ == nullptr) word_ = words_.take();
    const bool counts =
        word_ != nullptr && driver.cuStreamWriteValue32(stream_.get(), address_of(word_), ++count_, 0) == CUDA_SUCCESS;
    record(fence);
    if (counts) static_cast<CudaFence&>(fence).watch(word_, count_);
  }

  void wait(const Fence& fence) override { wait_on(stream_.get(), fence); }
  void drain() override { CLQ_CUDA_CALL(cuStreamSynchronize, stream_.get()); }
  void* native() override { return stream_.get(); }

 private:
  // A step that throws is taken to be off the device, and its memory may be freed. So its earlier parts must be over.
  void submit_part(bool first, const auto& part) {
    try {
      with_room(device_, part);
    } catch (const Error&) {
      if (!first) driver.cuStreamSynchronize(stream_.get());
      throw;
    }
  }

  void launch_in_parts(const Launch& launch) {
    const std::array groups{launch.range.groups(0), launch.range.groups(1), launch.range.groups(2)};
    for (std::uint64_t z = 0; z < groups[2]; z += max_grid[2]) {
      for (std::uint64_t y = 0; y < groups[1]; y += max_grid[1]) {
        for (std::uint64_t x = 0; x < groups[0]; x += max_grid[0]) {
          submit_part((x | y | z) == 0, [&] { KernelCall(launch, {x, y, z}).launch(stream_.get()); });
        }
      }
    }
  }

  void fill_by_kernel(const Fill& fill) {
    if (is_tiled(fill.to.address)) return submit_part(true, [&] { launch_tiled_fill(fill, stream_.get()); });
    Extent done{fill.extent.width};
    submit_part(true,
                [&] { KernelCall(Fill{{fill.to.address}, done, fill.pattern}, builtins_).launch(stream_.get()); });
    // Each copy doubles what is done. A launch for each row could fill the driver's queue.
    for (const auto& [count, pitch] :
         {std::pair{&Extent::rows, fill.to.row_pitch}, {&Extent::slices, fill.to.slice_pitch}}) {
      while (done.*count < fill.extent.*count) {
        Copy copy{fill.to, fill.to, done};
        copy.to.address += done.*count * pitch;
        copy.extent.*count = std::min(done.*count, fill.extent.*count - done.*count);
        submit_part(false, [&] { copy_on_engine(copy); });
        done.*count += copy.extent.*count;
      }
    }
  }

  void copy_run(Address to, Address from, std::size_t bytes) {
    if (!is_tiled(to | from)) return CLQ_CUDA_CALL(cuMemcpyAsync, to, from, bytes, stream_.get());
    const std::vector<CUDA_MEMCPY3D> boxes = tiled_run(to, from, bytes);
    for (const CUDA_MEMCPY3D& box : boxes) {
      submit_part(&box == boxes.data(), [&] { CLQ_CUDA_CALL(cuMemcpy3DAsync, &box, stream_.get()); });
    }
  }

  void copy_on_engine(const Copy& copy) {
    const Place& to = copy.to;
    const Place& from = copy.from;
    const Extent& extent = copy.extent;
    const auto suits = [](const Place& side) {
      return side.row_pitch <= max_pitch && side.slice_pitch % side.row_pitch == 0;
    };
    if (extent.linear() || !suits(to) || !suits(from)) {
      for (std::size_t slice = 0; slice < extent.slices; ++slice) {
        for (std::size_t row = 0; row < extent.rows; ++row) {
          submit_part((row | slice) == 0, [&] { copy_run(to.at(row, slice), from.at(row, slice), extent.width); });
        }
      }
      return;
    }
    const CUDA_MEMCPY3D box = driver_copy(copy);
    CLQ_CUDA_CALL(cuMemcpy3DAsync, &box, stream_.get());
  }

  Device& device_;
  const Builtins& builtins_;
  Chains& chains_;
  Words& words_;
  Word* word_ = nullptr;  // Counts the urgent fences that were reached.
  std::uint32_t count_ = 0;
  OwnedStream stream_;
};

}  // namespace

std::unique_ptr<Stream> make_stream(Device& device, const Builtins& builtins, Chains& chains, Words& words,
                                    bool priority) {
  return std::make_unique<CudaStream>(device, builtins, chains, words, priority);
}

std::unique_ptr<Fence> make_fence(Device& device, bool timed) { return std::make_unique<CudaFence>(device, timed); }

void record_on(CUstream stream, Fence& fence) {
  static_cast<CudaFence&>(fence).watch(nullptr, 0);
  CLQ_CUDA_CALL(cuEventRecord, static_cast<CudaFence&>(fence).handle(), stream);
}

void wait_on(CUstream stream, const Fence& fence) {
  CLQ_CUDA_CALL(cuStreamWaitEvent, stream, static_cast<const CudaFence&>(fence).handle(), 0);
}

}  // namespace clq::backend::cuda
