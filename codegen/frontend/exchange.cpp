#include "codegen/frontend/exchange.h"

#include <nlohmann/json.hpp>

#include "support/files.h"

namespace verilane {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setting, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceFile, path, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, severity, name, where, message, detail, help)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DesignSources, files, top, parameters, defines, include_dirs, library_dirs,
                                   reader, reader_arguments, undefines)

namespace frontend {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, sources, reading)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, diagnostics, files_read, watched)

namespace {

// CBOR, since paths and source lines need not be UTF-8.
void write_cbor(const fs::path& path, const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  write_file(path, bytes);
}

}  // namespace

void write_request(const fs::path& folder, const Request& request) {
  write_cbor(folder / "request", request);
}

Request read_request(const fs::path& folder) {
  return nlohmann::json::from_cbor(read_file(folder / "request"));
}

void write_reply(const fs::path& folder, const Reply& reply) {
  write_file(folder / "program", reply.program);
  write_cbor(folder / "reply", reply);
}

Reply read_reply(const fs::path& folder) {
  Reply reply = nlohmann::json::from_cbor(read_file(folder / "reply"));
  reply.program = read_file(folder / "program");
  return reply;
}

}  // namespace frontend
}  // namespace verilane
