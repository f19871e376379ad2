#pragma once
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"
#include "workflows/model/backends.h"

namespace verilane::syllables {

enum class Method { Direct, Ntt };

[[nodiscard]] std::string_view method_name(Method method);

struct Plan {
  Method method = Method::Direct;
  BackendKind backend = BackendKind::Portable;
};

/// Fills in what the user left to `auto` with whatever should finish first, start-up included.
[[nodiscard]] Plan choose_plan(const Problem& problem, std::optional<Method> method,
                               std::optional<BackendKind> backend, unsigned threads);

/// The NTT method runs hand-written code on portable, avx2, avx512 and cuda, and its RTL on the others.
/// Throws `word-too-long` past its limit, and an environment error if the back end cannot run here.
[[nodiscard]] Solution solve(const Problem& problem, const Plan& plan, const EngineOptions& options);

}  // namespace verilane::syllables
