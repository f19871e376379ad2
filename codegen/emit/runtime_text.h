// The text of the headers that every generated kernel carries, embedded at build time.
#pragma once
#include <string_view>

namespace verilane {

std::string_view runtime_cpu();
std::string_view runtime_cuda();
std::string_view runtime_wiring();
std::string_view runtime_words();
std::string_view runtime_cycles_cpu();
std::string_view runtime_cycles_cuda();
std::string_view runtime_stream_cpu();
std::string_view runtime_stream_cuda();

std::string_view runtime_noise();
std::string_view runtime_batch_launch();
std::string_view runtime_batch_frame_cpu();
std::string_view runtime_batch_frame_cuda();
std::string_view runtime_batch_calls();
std::string_view runtime_batch_memory_cpu();
std::string_view runtime_batch_memory_cuda();
std::string_view runtime_batch_entry_cpu();
std::string_view runtime_batch_entry_cuda();

}  // namespace verilane
