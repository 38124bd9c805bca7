// Coarse-grained shared virtual memory.

#include <numeric>

#include "fixture.hpp"

namespace opencl_test {
namespace {

class SharedMemory : public OpenCl {
 protected:
  template <class T = cl_uint>
  T* allocate(size_t count, cl_uint alignment = 0) {
    void* const memory = clSVMAlloc(context, CL_MEM_READ_WRITE, count * sizeof(T), alignment);
    EXPECT_NE(memory, nullptr);
    return static_cast<T*>(allocations_.emplace_back(memory));
  }

  template <class T>
  void while_mapped(T* memory, size_t count, cl_map_flags flags, const std::function<void()>& body) {
    enqueue({}, clEnqueueSVMMap, ordered, CL_TRUE, flags, memory, count * sizeof(T));
    body();
    enqueue({}, clEnqueueSVMUnmap, ordered, memory);
  }

  void TearDown() override {
    ok(clEnqueueSVMFree(ordered, allocations_.size(), allocations_.data(), nullptr, nullptr, 0, nullptr, nullptr));
    OpenCl::TearDown();
  }

 private:
  std::vector<void*> allocations_;
};

TEST_F(SharedMemory, HoldsPointersThatTheHostAndKernelsBothFollow) {
  struct Link {
    Link* next;
    cl_long value;
  };
  std::vector<Link*> links(50);
  for (size_t i = 0; i < links.size(); ++i) {
    links[i] = allocate<Link>(i == 7 ? 1 << 17 : 1);
    while_mapped(links[i], 1, CL_MAP_WRITE_INVALIDATE_REGION,
                 [&] { *links[i] = {i != 0 ? links[i - 1] : nullptr, 1}; });
  }
  cl_kernel function = kernel(R"(
    typedef struct Link { global struct Link* next; long value; } Link;
    kernel void k(global Link* link) {
      for (; link->next != 0; link = link->next) link->next->value += link->value;
      link->next = link;
    })",
                              "-cl-std=CL3.0");
  ok(clSetKernelArgSVMPointer(function, 0, links.back()));
  ok(clSetKernelExecInfo(function, CL_KERNEL_EXEC_INFO_SVM_PTRS, links.size() * sizeof(void*), links.data()));
  launch(ordered, function, {1});
  while_mapped(links[0], 1, CL_MAP_READ, [&] {
    EXPECT_EQ(links[0]->value, 50);
    EXPECT_EQ(links[0]->next, links[0]);
  });
}

TEST_F(SharedMemory, IsCopiedFilledAndSharedWithABuffer) {
  for (const size_t count : {size_t{256}, size_t{1} << 20}) {
    Words words(count), seen(count), again(count);
    std::iota(words.begin(), words.end(), 1U);
    cl_uint* const first = allocate(count, 4096);
    cl_uint* const second = allocate(count);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % 4096, 0U);
    const cl_uint pattern = 99;
    enqueue({}, clEnqueueSVMMemcpy, ordered, CL_FALSE, first, words.data(), 4 * count);
    enqueue({}, clEnqueueSVMMemFill, ordered, first + 1, &pattern, 4, 8);
    const void* moved = first;
    enqueue({}, clEnqueueSVMMigrateMem, ordered, 1, &moved, nullptr, 0);
    enqueue({}, clEnqueueSVMMemcpy, ordered, CL_FALSE, second, first, 4 * count);
    enqueue({}, clEnqueueSVMMemcpy, ordered, CL_FALSE, seen.data(), second, 4 * count);
    enqueue({}, clEnqueueSVMMemcpy, ordered, CL_TRUE, again.data(), seen.data(), 4 * count);
    words[1] = words[2] = pattern;
    EXPECT_EQ(again, words);

    cl_mem half = make(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 2 * count, second + count / 2);
    EXPECT_EQ(info<cl_bool>(clGetMemObjectInfo, half, CL_MEM_USES_SVM_POINTER), CL_TRUE);
    while_mapped(second + count - 1, 1, CL_MAP_WRITE, [&] { words.back() = ++second[count - 1]; });
    EXPECT_EQ(contents<cl_uint>(half), Words(&words[count / 2], words.data() + count));
  }
}

TEST_F(SharedMemory, MayBeGivenByItsEndAndOverrunALittle) {
  cl_uint* const memory = allocate(1000);
  cl_kernel function =
      kernel("kernel void k(global uint* begin, global uint* end) { begin[get_global_id(0)] = end - begin; }");
  ok(clSetKernelArgSVMPointer(function, 0, memory));
  ok(clSetKernelArgSVMPointer(function, 1, memory + 1000));
  launch(ordered, function, {1024});
  while_mapped(memory, 1000, CL_MAP_READ, [&] { EXPECT_EQ(Words(memory, memory + 1000), Words(1000, 1000)); });
}

TEST_F(SharedMemory, ThatIsMisusedGivesTheSpecifiedCode) {
  cl_uint* const memory = allocate(16);
  cl_uint own = 0;
  EXPECT_EQ(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, 0, 0, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, 0, 64, 3), nullptr);
  EXPECT_EQ(clEnqueueSVMUnmap(queue, memory, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, memory, 65, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, memory, memory + 1, 8, 0, nullptr, nullptr), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clEnqueueSVMMemFill(queue, memory + 1, memory, 8, 8, 0, nullptr, nullptr), CL_INVALID_VALUE);
  cl_kernel function = kernel("kernel void k(global int* v, int n) {}");
  EXPECT_EQ(clSetKernelArgSVMPointer(function, 0, &own), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArgSVMPointer(function, 1, memory), CL_INVALID_ARG_VALUE);
  const cl_bool yes = CL_TRUE;
  EXPECT_EQ(clSetKernelExecInfo(function, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof yes, &yes),
            CL_INVALID_OPERATION);

  void* const freed = clSVMAlloc(context, 0, 64, 0);
  ok(clSetKernelArgSVMPointer(function, 0, freed));
  ok(clSetKernelArg(function, 1, sizeof own, &own));
  clSVMFree(context, freed);
  EXPECT_EQ(clEnqueueTask(queue, function, 0, nullptr, nullptr), CL_INVALID_KERNEL_ARGS);
}

}  // namespace
}  // namespace opencl_test
