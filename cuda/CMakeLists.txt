include(CheckLanguage)
option(VERILANE_CUDA "Build the CUDA back end if the toolkit is present" ON)
if(VERILANE_CUDA)
  check_language(CUDA)
endif()
if(NOT VERILANE_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building without the CUDA back end")
  verilane_library(cuda SOURCES absent.cpp USES verilane_engine)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# The driver and NVRTC are loaded at run time, so one binary serves machines with and without them.
verilane_library(cuda SOURCES array_machine.cpp device.cpp nvrtc.cpp reduce.cu USES verilane_engine)
target_link_libraries(verilane_cuda PRIVATE CUDA::cudart_static)
set_target_properties(verilane_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
  "NVRTC_FOLDER=\"${CUDAToolkit_LIBRARY_DIR}\";NVRTC_NAME=\"libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}\"")
