clq_layer(clq_runtime
  SOURCES arguments.cpp box.cpp buffer.cpp context.cpp courier.cpp cuda_code.cpp device.cpp event.cpp executable.cpp graph.cpp
          group_size.cpp image.cpp image_format.cpp kernel.cpp param.cpp platform.cpp program.cpp queue.cpp recording.cpp
          replicas.cpp resident.cpp shared_memory.cpp storage.cpp task.cpp
  USES clq_inspect clq_schedule clq_binary clq_toolchain clq_opencl_headers)
target_link_libraries(clq_runtime PRIVATE clq_host $<TARGET_NAME_IF_EXISTS:clq_cuda>)
target_compile_definitions(clq_runtime PRIVATE CLQ_CUDA=$<BOOL:${CLQ_CUDA}>)
