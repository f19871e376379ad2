#include "apps/syllables/designs.h"

#include "support/digest.h"

namespace verilane {
std::string_view rtl_text(std::string_view name);
}  // namespace verilane

namespace verilane::syllables {
namespace {

Model model_of(const std::string& name, std::string_view text, uint32_t alphabet_size, const Cache& cache) {
  const fs::path folder =
      cache.obtain("rtl", digest_of(text), [&](const fs::path& entry) { write_file(entry / name, text); });
  return Model(Design::elaborate(
      {.files = {folder / name}, .parameters = {{"K", std::to_string(alphabet_size)}}}, cache));
}

}  // namespace

Model direct_model(uint32_t alphabet_size, const Cache& cache) {
  return model_of("syllables.v", rtl_text("syllables.v"), alphabet_size, cache);
}

Model ntt_model(uint32_t alphabet_size, const Cache& cache) {
  return model_of("syllables_ntt.v", rtl_text("syllables_ntt.v"), alphabet_size, cache);
}

}  // namespace verilane::syllables
