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

# verilane_embed(TARGET FUNCTION FOLDER NAME...) defines `std::string_view verilane::FUNCTION(std::string_view name)`,
# which gives the text of those files.
function(verilane_embed target function folder)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DFOLDER=${folder} "-DNAMES=${ARGN}" -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
  target_sources(${target} PRIVATE ${output})
  # So that a unity file can be linted before this is generated.
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
