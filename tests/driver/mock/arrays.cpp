// The mock's arrays, their textures and surfaces, and copies of boxes.

#include "serve.hpp"

using namespace mock;

namespace {

struct Array {
  std::size_t row_bytes, rows, slices, pixel_bytes;
  CUdeviceptr data = 0;
  int views = 0;  // Textures and surfaces.
};

struct Arrays {
  Handles<CUarray, Array> all{"array"};
  Handles<void*, CUarray> textures{"texture"};
  Handles<void*, CUarray> surfaces{"surface"};
};

Arrays& arrays = *new Arrays;  // NOLINT(bugprone-throwing-static-initialization): it must outlast the exit

/// One side of a copy.
struct Side {
  CUmemorytype type;
  CUarray array;
  std::size_t x, y, z;
  CUdeviceptr address;
  std::size_t pitch, height;

  void check(const CUDA_MEMCPY3D& box) const {
    if (type == CU_MEMORYTYPE_ARRAY) {
      const Array& whole = arrays.all[array];
      demand(x + box.WidthInBytes <= whole.row_bytes && y + box.Height <= whole.rows && z + box.Depth <= whole.slices,
             "the box is not within the array");
      return demand((x | box.WidthInBytes) % whole.pixel_bytes == 0, "the box cuts a pixel");
    }
    constexpr std::size_t max_pitch = 0x7fffffff;
    demand(type == CU_MEMORYTYPE_UNIFIED && (x | y | z) == 0,
           "the mock takes memory only by the unified address of its first byte");
    demand(pitch >= box.WidthInBytes, "a pitch is less than the width");
    demand(pitch <= max_pitch, "a pitch is too large");
    demand(height >= box.Height, "a slice has fewer rows than the box");
  }

  std::byte* row(std::size_t row, std::size_t slice, std::size_t width) const {
    if (type != CU_MEMORYTYPE_ARRAY) return gpu.memory.reach(address + (slice * height + row) * pitch, width);
    Array& whole = arrays.all[array];
    return gpu.memory.reach(whole.data + ((z + slice) * whole.rows + y + row) * whole.row_bytes + x, 1);
  }
};

CUresult add_view(const char* call, Handles<void*, CUarray>& kind, unsigned long long* handle,
                  const CUDA_RESOURCE_DESC& resource) {
  return serve(call, [&] {
    CUarray array = resource.resType == CU_RESOURCE_TYPE_ARRAY ? resource.res.array.hArray : nullptr;
    if (array != nullptr) ++arrays.all[array].views;
    *handle = reinterpret_cast<std::uintptr_t>(kind.add(array));
  });
}

CUresult remove_view(const char* call, Handles<void*, CUarray>& kind, unsigned long long number) {
  return release(call, Needs::context, [&] {
    void* const handle = reinterpret_cast<void*>(number);
    if (kind[handle] != nullptr) --arrays.all[kind[handle]].views;
    kind.remove(handle);
  });
}

}  // namespace

extern "C" {

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* given) {
  return serve(__func__, [&] {
    const std::size_t channel_bytes =
        given->Format < CU_AD_FORMAT_HALF ? 1U << (given->Format - 1) % 7 : given->Format / 8;
    Array made{given->Width * given->NumChannels * channel_bytes, given->Height, std::max<std::size_t>(given->Depth, 1),
               given->NumChannels * channel_bytes};
    made.data = gpu.memory.allocate(made.row_bytes * made.rows * made.slices, Memory::plain);
    *array = arrays.all.add(made);
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return release(__func__, Needs::context, [&] {
    wait_for_device();
    demand(arrays.all[array].views == 0, "a texture or a surface still names the array");
    gpu.memory.free(arrays.all[array].data, Memory::plain);
    arrays.all.remove(array);
  });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* /*sampling*/, const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  return add_view(__func__, arrays.textures, texture, *resource);
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return add_view(__func__, arrays.surfaces, surface, *resource);
}

CUresult cuTexObjectDestroy(CUtexObject texture) { return remove_view(__func__, arrays.textures, texture); }
CUresult cuSurfObjectDestroy(CUsurfObject surface) { return remove_view(__func__, arrays.surfaces, surface); }

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return serve(__func__, [&] {
    const CUDA_MEMCPY3D box = *copy;
    const Side from{box.srcMemoryType, box.srcArray,  box.srcXInBytes, box.srcY,
                    box.srcZ,          box.srcDevice, box.srcPitch,    box.srcHeight};
    const Side to{box.dstMemoryType, box.dstArray,  box.dstXInBytes, box.dstY,
                  box.dstZ,          box.dstDevice, box.dstPitch,    box.dstHeight};
    demand((box.srcLOD | box.dstLOD) == 0, "a level of detail is not 0");
    from.check(box);
    to.check(box);
    enqueue(stream, [=] {
      for (std::size_t slice = 0; slice < box.Depth; ++slice) {
        for (std::size_t row = 0; row < box.Height; ++row) {
          std::memcpy(to.row(row, slice, box.WidthInBytes), from.row(row, slice, box.WidthInBytes), box.WidthInBytes);
        }
      }
    });
  });
}

}  // extern "C"
