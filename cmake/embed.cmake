foreach(name ${NAMES})
  file(READ "${FOLDER}/${name}" text)
  string(APPEND cases "  if (name == \"${name}\") return R\"verilane_embed(${text})verilane_embed\";\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <stdexcept>
#include <string_view>
namespace verilane {
std::string_view ${FUNCTION}(std::string_view name) {
${cases}  throw std::out_of_range(std::string(name));
}
}
")
