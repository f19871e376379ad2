if(NOT VERILANE_HAS_CUDA)
  verilane_library(cuda SOURCES absent.cpp USES verilane_engine)
  return()
endif()

# The driver and NVRTC are loaded at run time, so one binary serves machines with and without them.
verilane_library(cuda SOURCES device.cpp machine.cpp nvrtc.cpp reduce.cu USES verilane_engine)
target_link_libraries(verilane_cuda PRIVATE CUDA::cudart_static)
set_target_properties(verilane_cuda PROPERTIES CUDA_RUNTIME_LIBRARY None)
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
  "NVRTC_FOLDER=\"${CUDAToolkit_LIBRARY_DIR}\"")
