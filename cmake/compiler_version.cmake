foreach(file ${FILES})
  file(SHA256 "${file}" hash)
  string(SHA256 digest "${digest}${hash}")
endforeach()
file(WRITE "${OUTPUT}" "#include \"codegen/ir/compiler_version.h\"
std::string_view verilane::compiler_version() { return \"${digest}\"; }
")
