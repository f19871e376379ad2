// The text of the files in runtime/, embedded at build time.
#pragma once
#include <string_view>

namespace verilane {

std::string_view embedded_interface();
std::string_view embedded_source();

std::string_view embedded_tables();
std::string_view embedded_call();
std::string_view embedded_queue_cpu();
std::string_view embedded_queue_cuda();
std::string_view embedded_array();
std::string_view embedded_array_cpu();
std::string_view embedded_array_cuda();
std::string_view embedded_batch();

}  // namespace verilane
