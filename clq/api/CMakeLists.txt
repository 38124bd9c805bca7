clq_layer(clq_api
  SOURCES absent_features.cpp absent_sharing.cpp buffer.cpp build.cpp command_buffer.cpp context.cpp cuda_code.cpp
          cuda_stream.cpp device.cpp device_info.cpp dispatch.cpp enqueue.cpp entry.cpp event.cpp extensions.cpp graph.cpp
          image.cpp image_transfer.cpp kernel.cpp launch.cpp map.cpp marker.cpp memory_flags.cpp native_kernel.cpp
          platform.cpp pointer.cpp program.cpp queue.cpp rectangle.cpp resident.cpp sampler.cpp shared_memory.cpp
          sub_group.cpp task.cpp transfer.cpp wait.cpp
  USES clq_runtime)
