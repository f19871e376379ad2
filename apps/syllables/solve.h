#pragma once
#include "api/backends.h"
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"

namespace verilane::syllables {

enum class Method { Direct };

[[nodiscard]] std::string_view method_name(Method method);

struct Plan {
  Method method = Method::Direct;
  BackendKind backend = BackendKind::Portable;
};

/// Fills in what the user left to `auto` with whatever should finish first, start-up included.
[[nodiscard]] Plan choose_plan(const Problem& problem, std::optional<Method> method,
                               std::optional<BackendKind> backend, unsigned threads);

/// Throws an environment error if the plan's back end cannot run here.
[[nodiscard]] Solution solve(const Problem& problem, const Plan& plan, const EngineOptions& options);

}  // namespace verilane::syllables
