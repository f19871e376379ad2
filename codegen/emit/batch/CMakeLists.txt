verilane_library(batch_emit SOURCES kernel_source.cpp pieces.cpp USES verilane_batch_passes verilane_emit)

verilane_embed(verilane_batch_emit runtime_noise ../../ir/noise.h)
foreach(header launch frame_cpu frame_cuda calls memory_cpu memory_cuda entry_cpu entry_cuda)
  verilane_embed(verilane_batch_emit runtime_batch_${header} ../runtime/batch_${header}.h)
endforeach()
