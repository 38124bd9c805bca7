// The entry points of a mock libcuda.so.1. cuda.h gives each the name of its current version, as it does for callers.

#include <atomic>

#include "serve.hpp"

using namespace mock;

namespace {

constexpr std::size_t code_bytes = std::size_t{4} << 20;
constexpr std::size_t executable_bytes = std::size_t{128} << 10;

int attribute_of_device(CUdevice_attribute attribute) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, control.capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, control.capability % 10},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, control.has_pools ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH, 32768},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, 16384},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 1},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 2},
      {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 3},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, most_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, most_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, most_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, most_shared_bytes},
  };
  return values.contains(attribute) ? values.at(attribute) : 0;
}

/// A node's handle is its place in its graph.
std::size_t index_of(CUgraphNode node, const Graph& graph) {
  const std::size_t index = reinterpret_cast<std::size_t>(node) - 1;
  demand(index < graph.calls.size(), "the node is not the graph's");
  return index;
}

void add_edge(Graph& graph, CUgraphNode from, CUgraphNode to) {
  demand(graph.after[index_of(to, graph)].insert(index_of(from, graph)).second, "a dependency is given twice");
}

CUgraphNode add_node(Graph& graph, Call call, const CUgraphNode* after, std::size_t count) {
  graph.calls.push_back(std::move(call));
  graph.after.emplace_back();
  auto* const node = reinterpret_cast<CUgraphNode>(graph.calls.size());
  for (std::size_t index = 0; index < count; ++index) add_edge(graph, after[index], node);
  return node;
}

/// Late nodes come as early as their edges allow, so that a missing edge gives a wrong result.
std::vector<std::size_t> hostile_order(const Graph& graph) {
  std::vector<std::size_t> order;
  std::vector<bool> placed(graph.calls.size());
  const std::function<void(std::size_t)> place = [&](std::size_t node) {
    if (placed[node]) return;
    placed[node] = true;
    for (const std::size_t earlier : graph.after[node]) place(earlier);
    order.push_back(node);
  };
  for (std::size_t node = graph.calls.size(); node-- > 0;) place(node);
  return order;
}

void check_overlap(const Call& call) {
  demand(call.function != nullptr && gpu.functions[call.function].target >= 90,
         "a node on a programmatic edge is not a kernel that can wait");
}

}  // namespace

extern "C" {

Control* mock_control() { return &control; }

// ---- Devices and contexts

CUresult cuInit(unsigned flags) {
  return serve(__func__, Needs::nothing, [&] {
    demand(flags == 0, "the flags are not 0");
    refuse_unless(control.devices != 0, CUDA_ERROR_NO_DEVICE);
    gpu.started = true;
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAMED(error) \
  {                  \
    error, #error    \
  }
  const std::map<CUresult, const char*> names{
      NAMED(CUDA_ERROR_ILLEGAL_ADDRESS), NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES),
      NAMED(CUDA_ERROR_OUT_OF_MEMORY),   NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH),
      NAMED(CUDA_ERROR_UNKNOWN),         NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION)};
  *name = names.contains(error) ? names.at(error) : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  return serve(__func__, Needs::nothing, [&] { *version = control.version; });
}

CUresult cuDeviceGetCount(int* count) {
  return serve(__func__, Needs::start, [&] { *count = control.devices; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serve(__func__, Needs::start, [&] { check_device(*device = ordinal); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return serve(__func__, Needs::start, [&] { std::snprintf(name, size, "Mock GPU %d", device); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return serve(__func__, Needs::start, [&] { *uuid = {{'m', static_cast<char>(device)}}; });
}

CUresult cuDeviceCanAccessPeer(int* possible, CUdevice device, CUdevice peer) {
  return serve(__func__, Needs::start, [&] { *possible = device != peer ? 1 : 0; });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return serve(__func__, [&] { demand(peer != current_context, "a context is given as its own peer"); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return serve(__func__, Needs::start, [&] { *bytes = control.memory; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return serve(__func__, Needs::start, [&] {
    check_device(device);
    *value = attribute_of_device(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return serve(__func__, Needs::start, [&] {
    check_device(device);
    *context = reinterpret_cast<CUcontext>(std::uintptr_t{16} * (device + 1));
    ++control.live["context"];
  });
}

// These three touch only the calling thread, and cannot fail while the driver is up.

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current_context;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current_context = context;
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return serve(__func__, [&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = -5;
  });
}

// ---- Streams and events

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return serve(__func__, [&] {
    demand(flags == CU_STREAM_NON_BLOCKING, "the stream would wait for the program's default stream");
    *stream = gpu.streams.add(std::make_shared<Stream::element_type>());
    control.priorities[*stream] = priority;
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return release(__func__, Needs::context, [&] { gpu.streams.remove(stream); });
}

CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* status) {
  return serve(__func__, [&] { *status = CU_STREAM_CAPTURE_STATUS_NONE; });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return serve(__func__, [&] {
    if (!gpu.streams[stream]->empty()) gpu.advance();
    demand(gpu.streams[stream]->empty(), "the caller would wait for a kernel that does not end");
    for (const auto& [pool, entry] : gpu.pools.all()) {
      if (entry.object == stream) gpu.memory.settle_pool();
    }
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return serve(__func__, [&] {
    const Point point = gpu.events[event].point;
    demand(point != nullptr, "the event was never recorded, so nothing would be waited for");
    gpu.push(stream, [point] { return point->has_value(); });
  });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  return serve(__func__, [&] {
    demand(address % sizeof value == 0, "the address is not aligned");
    enqueue(stream, [=] {
      std::atomic_ref(*reinterpret_cast<cuuint32_t*>(gpu.memory.reach(address, sizeof value))).store(value);
    });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return serve(__func__, [&] { *event = gpu.events.add({.timed = (flags & CU_EVENT_DISABLE_TIMING) == 0}); });
}

CUresult cuEventDestroy(CUevent event) {
  return release(__func__, Needs::context, [&] { gpu.events.remove(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return serve(__func__, [&] {
    const Point point = gpu.events[event].point = std::make_shared<Point::element_type>();
    enqueue(stream, [point] { *point = std::chrono::steady_clock::now(); });
  });
}

CUresult cuEventQuery(CUevent event) {
  return serve(__func__, [&] {
    const Point point = gpu.events[event].point;
    demand(point != nullptr, "the event was never recorded, so it would count as reached");
    gpu.advance();
    refuse_unless(point->has_value(), CUDA_ERROR_NOT_READY);
  });
}

// The first version, which is the only one that drivers before 570 have.
CUresult elapsed_time(float* milliseconds, CUevent start, CUevent end) asm("cuEventElapsedTime");
CUresult elapsed_time(float* milliseconds, CUevent start, CUevent end) {
  return serve("cuEventElapsedTime", [&] {
    const auto time_of = [](const Event& event) {
      demand(event.timed && event.point != nullptr && event.point->has_value(), "an event is untimed or unreached");
      return event.point->value_or(std::chrono::steady_clock::time_point{});
    };
    *milliseconds =
        std::chrono::duration<float, std::milli>(time_of(gpu.events[end]) - time_of(gpu.events[start])).count();
  });
}

// ---- Memory

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return serve(__func__, [&] { *address = gpu.memory.allocate(bytes, Memory::plain); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return release(__func__, Needs::context, [&] {
    wait_for_device();
    gpu.memory.free(address, Memory::plain);
  });
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return serve(__func__, [&] { *address = reinterpret_cast<void*>(gpu.memory.allocate(bytes, Memory::pinned)); });
}

CUresult cuMemFreeHost(void* address) {
  return release(__func__, Needs::context, [&] {
    wait_for_device();
    gpu.memory.free(reinterpret_cast<CUdeviceptr>(address), Memory::pinned);
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return serve(__func__, [&] {
    demand(control.has_pools, "the device has no memory pools");
    demand(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
               properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE,
           "the pool is not of a device's memory");
    check_device(properties->location.id);
    *pool = gpu.pools.add();
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return release(__func__, Needs::context, [&] { gpu.pools.remove(pool); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute /*attribute*/, void* /*value*/) {
  return serve(__func__, [&] { gpu.pools[pool]; });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* access, std::size_t /*count*/) {
  return serve(__func__, [&] {
    gpu.pools[pool];
    check_device(access->location.id);
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t /*kept*/) {
  return serve(__func__, [&] {
    gpu.pools[pool];
    gpu.memory.trim_pool();
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool, CUstream stream) {
  return serve(__func__, [&] {
    demand(gpu.streams[stream]->empty(), "the allocation would wait for other work");
    gpu.pools[pool] = stream;
    *address = gpu.memory.allocate(bytes, Memory::pooled);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return release(__func__, Needs::context, [&] {
    demand(gpu.streams[stream]->empty(), "the free would wait for other work");
    gpu.memory.free(address, Memory::pooled);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** values, CUdeviceptr address) {
  return serve(__func__, [&] {
    const Memory::Block* const found = gpu.memory.find(address);
    const Memory::Block block = found != nullptr ? *found : Memory::Block{};
    const unsigned type = block.kind == Memory::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    for (unsigned index = 0; index < count; ++index) {
      const auto give = [&](CUpointer_attribute name, auto value) {
        if (names[index] == name) *static_cast<decltype(value)*>(values[index]) = found != nullptr ? value : 0;
      };
      give(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, type);
      give(CU_POINTER_ATTRIBUTE_IS_MANAGED, 0U);
      give(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 0);
      give(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, block.start);
      give(CU_POINTER_ATTRIBUTE_RANGE_SIZE, block.size);
      give(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address);
    }
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve(__func__, [&] {
    enqueue(stream, [=] { std::memcpy(gpu.memory.reach(to, bytes), gpu.memory.reach(from, bytes), bytes); });
  });
}

// ---- Modules and kernels

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/, CUjit_option* /*options*/,
                            void** /*values*/) {
  return serve(__func__, [&] {
    const Ptx ptx(static_cast<const char*>(image));
    const int newest = (control.version / 1000 - 4) * 10 + control.version % 1000 / 10;  // CUDA 12.0 has PTX 8.0.
    refuse_unless(ptx.version != 0 && ptx.target <= control.capability, CUDA_ERROR_INVALID_PTX);
    refuse_unless(ptx.version <= newest, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    gpu.memory.need(code_bytes);
    *module = gpu.modules.add();
    for (const Ptx::Entry& entry : ptx.entries) {
      gpu.modules[*module].push_back(gpu.functions.add({entry, *module, ptx.target}));
    }
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return release(__func__, Needs::context, [&] {
    wait_for_device();
    for (CUfunction function : gpu.modules[module]) {
      const auto is_named = [function](const auto& graph) {
        return std::ranges::count(graph.second.object.calls, function, &Call::function) != 0;
      };
      demand(std::ranges::none_of(gpu.graphs.all(), is_named) && std::ranges::none_of(gpu.executables.all(), is_named),
             "a graph still names ", gpu.functions[function].entry.name.c_str());
      gpu.functions.remove(function);
    }
    gpu.modules.remove(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve(__func__, [&] {
    const std::vector<CUfunction>& all = gpu.modules[module];
    const auto found = std::ranges::find(all, name, [](CUfunction one) { return gpu.functions[one].entry.name; });
    refuse_unless(found != all.end(), CUDA_ERROR_NOT_FOUND);
    gpu.functions[*function = *found].loaded = true;
  });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return serve(__func__, [&] { *count = gpu.modules[module].size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule module) {
  return serve(__func__, [&] {
    const std::vector<CUfunction>& all = gpu.modules[module];
    std::copy_n(all.begin(), std::min<std::size_t>(count, all.size()), functions);
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return serve(__func__, [&] { gpu.functions[function].loaded = true; });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return serve(__func__, [&] { *name = gpu.functions[function].entry.name.c_str(); });
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size) {
  return serve(__func__, [&] {
    const std::vector<Ptx::Parameter>& parameters = gpu.functions[function].entry.parameters;
    refuse_unless(index < parameters.size(), CUDA_ERROR_INVALID_VALUE);
    *offset = parameters[index].offset;
    *size = parameters[index].size;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve(__func__, [&] {
    const Function& ours = gpu.functions[function];
    std::map<CUfunction_attribute, int> values{{CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, most_threads},
                                               {CU_FUNC_ATTRIBUTE_PTX_VERSION, ours.target},
                                               {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, ours.dynamic_bytes}};
    *value = values[attribute];
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return serve(__func__, [&] {
    refuse_unless(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= most_shared_bytes,
                  CUDA_ERROR_INVALID_VALUE);
    gpu.functions[function].dynamic_bytes = value;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     std::size_t /*shared*/) {
  return serve(__func__, [&] {
    gpu.functions[function];
    *blocks = most_threads / threads;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** parameters,
                        void** extra) {
  return serve(__func__, [&] {
    Call call = gpu.prepare({function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters, extra});
    gpu.check_launch(call);
    gpu.launch(stream, std::move(call));
    control.last_launch = stream;
  });
}

// ---- Graphs

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return serve(__func__, [&] {
    demand(flags == 0, "the flags are not 0");
    *graph = gpu.graphs.add();
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return release(__func__, Needs::start, [&] { gpu.graphs.remove(graph); });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count) {
  return serve(__func__, [&] { *node = add_node(gpu.graphs[graph], {}, after, count); });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* launch) {
  return serve(__func__, [&] { *node = add_node(gpu.graphs[graph], gpu.prepare(*launch), after, count); });
}

// Each edge's data are its two ports, its type and five zeros.
using EdgeData = std::array<unsigned char, 8>;
CUresult add_edges(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, const EdgeData* data,
                   std::size_t count) asm("cuGraphAddDependencies_v2");
CUresult add_edges(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, const EdgeData* data,
                   std::size_t count) {
  return serve("cuGraphAddDependencies", [&] {
    Graph& graph = gpu.graphs[handle];
    for (std::size_t edge = 0; edge < count; ++edge) {
      add_edge(graph, from[edge], to[edge]);
      if (data == nullptr || data[edge] == EdgeData{}) continue;
      demand(data[edge] == EdgeData{1, 0, 1}, "an edge is neither plain nor programmatic");
      graph.overlapping.insert({index_of(from[edge], graph), index_of(to[edge], graph)});
    }
  });
}

CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph handle, unsigned long long /*flags*/) {
  return serve("cuGraphInstantiate", [&] {
    const Graph& graph = gpu.graphs[handle];
    for (const std::size_t node : graph.overlapping) check_overlap(graph.calls[node]);
    gpu.memory.need(executable_bytes);
    *executable = gpu.executables.add({handle, graph.calls, hostile_order(graph)});
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return release(__func__, Needs::context, [&] { gpu.executables.remove(executable); });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return serve(__func__, [&] {
    Executable& executable = gpu.executables[handle];
    const Graph& graph = gpu.graphs[executable.graph];
    const std::size_t index = index_of(node, graph);
    demand(graph.calls[index].function != nullptr, "the node is not a kernel");
    executable.calls[index] = gpu.prepare(*launch);
    if (graph.overlapping.contains(index)) check_overlap(executable.calls[index]);
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  return serve(__func__, [&] {
    const Executable& executable = gpu.executables[handle];
    for (const Call& call : executable.calls) gpu.check_launch(call);
    for (const std::size_t node : executable.order) gpu.launch(stream, executable.calls[node]);
    control.last_launch = stream;
  });
}

}  // extern "C"
