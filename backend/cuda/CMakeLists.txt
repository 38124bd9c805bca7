clq_layer(clq_cuda SOURCES builtins.cpp chains.cpp device.cpp driver.cpp foreign.cpp graph.cpp images.cpp interop.cpp
                            kernel_call.cpp memory.cpp module.cpp nvrtc.cpp shadows.cpp slabs.cpp stream.cpp
          USES clq_backend Boost::headers ${CMAKE_DL_LIBS})
target_include_directories(clq_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# CUDA C++ that is compiled at run time may include this header.
file(READ ${CLQ_RESIDENT_HEADER} resident_header)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CLQ_RESIDENT_HEADER})
file(CONFIGURE OUTPUT resident_header.hpp @ONLY CONTENT [[
inline constexpr const char* resident_header = R"cl(@resident_header@)cl";
]])
set_source_files_properties(nvrtc.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} COMPILE_DEFINITIONS
  "CLQ_CUDA_MAJOR=\"${CUDAToolkit_VERSION_MAJOR}\";CLQ_CUDA_LIBRARY_DIR=\"${CUDAToolkit_LIBRARY_DIR}\"")
