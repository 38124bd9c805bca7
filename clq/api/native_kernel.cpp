#include <cstring>

#include "clq/api/enqueue.hpp"

using namespace clq::api;
using namespace clq::schedule;

// The function sees each buffer through its mirror. On a GPU that makes the command a chain: the downloads, the
// function, and the uploads of what it may have written.
cl_int clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* arguments, size_t size,
                             cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint count,
                             const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_NATIVE_KERNEL, {count, wait_list, event}, [&](Enqueue& call) {
    require(function != nullptr, CL_INVALID_VALUE, "the function is null");
    require((arguments == nullptr) == (size == 0), CL_INVALID_VALUE, "arguments at ", arguments, " cannot have ", size,
            " bytes");
    require((buffer_count == 0) == (buffers == nullptr) && (buffer_count == 0) == (places == nullptr), CL_INVALID_VALUE,
            "the buffers and their places do not go with a count of ", buffer_count);

    const auto* const given = static_cast<const std::byte*>(arguments);
    std::vector<std::byte> block(given, given + size);
    std::vector<clq::Ref<Storage>> used;
    std::vector<RegionUse> uses;
    std::vector<Operation> steps;
    std::vector<Operation> uploads;
    for (cl_uint i = 0; i < buffer_count; ++i) {
      const size_t at = clq::backend::address_of(places[i]) - clq::backend::address_of(arguments);
      require(at < size && size - at >= sizeof(void*), CL_INVALID_VALUE, "place ", i, " is outside the arguments");
      const Buffer& buffer = call.buffer(buffers[i]);
      const Region whole = call.region(buffer, 0, buffer.size);
      void* const mirror = whole.storage->mirror();
      std::memcpy(block.data() + at, &mirror, sizeof mirror);
      used.emplace_back(whole.storage);
      uses.push_back({whole, (buffer.flags & CL_MEM_READ_ONLY) == 0, false});
      if (whole.storage->is_own_mirror()) continue;
      steps.emplace_back(whole.transfer(Direction::download, mirror));
      if ((buffer.flags & CL_MEM_READ_ONLY) == 0) uploads.emplace_back(whole.transfer(Direction::upload, mirror));
    }
    steps.emplace_back(HostTask{[function, block = std::move(block), used = std::move(used)]() mutable {
      function(block.empty() ? nullptr : block.data());
    }});
    std::ranges::move(uploads, std::back_inserter(steps));

    call.describe("native kernel", uses);
    for (std::size_t i = 0; i + 1 < steps.size(); ++i) call.prepend(std::move(steps[i]));
    call.submit_as(std::move(steps.back()));
  });
}
