add_library(verilane_options INTERFACE)
target_include_directories(verilane_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(verilane_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${VERILANE_WERROR}>>:-Werror>)
target_link_libraries(verilane_options INTERFACE fmt::fmt Threads::Threads)

# verilane_library(NAME SOURCES file... [USES target...]) makes the static library verilane_NAME.
function(verilane_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  add_library(verilane_${name} STATIC ${arg_SOURCES})
  target_link_libraries(verilane_${name} PUBLIC verilane_options ${arg_USES})
endfunction()

# verilane_embed(TARGET FUNCTION FILE) defines `std::string_view verilane::FUNCTION()` as FILE's text.
function(verilane_embed target function file)
  get_filename_component(file ${file} ABSOLUTE)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DINPUT=${file} -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
  target_sources(${target} PRIVATE ${output})
  # So that a unity file can be linted before this is generated.
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
