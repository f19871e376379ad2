file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "#include <string_view>
namespace verilane {
std::string_view ${FUNCTION}() { return R\"verilane_embed(${text})verilane_embed\"; }
}
")
