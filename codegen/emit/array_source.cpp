#include "codegen/emit/array_source.h"

#include <algorithm>

#include "codegen/emit/cycle_functions.h"
#include "codegen/emit/steps.h"
#include "codegen/emit/stream_source.h"

namespace verilane {
namespace {

class KernelWriter {
 public:
  KernelWriter(const ArrayPlan& plan, const Target& target)
      : plan_(plan), graph_(plan.graph), target_(target), places_(plan) {}

  ArrayKernel run() {
    const bool gpu = target_.isa == Isa::Cuda;
    code_.add("struct Kernel {");
    write_registers();
    Code setup;
    for (const Step& step : plan_.setup) write_step(setup, step, places_, target_);
    if (plan_.stream) {
      kernel_.stream = write_stream(code_, setup, plan_, places_, target_);
    } else {
      write_cycle();
    }
    code_.add("");
    code_.add("static VL_INLINE void setup(u64* state, u64* fixed) {");
    code_.append(setup);
    code_.add("}");
    code_.add("};");

    const std::string summary =
        fmt::format("{} kernel, {:.1f} vector instructions a cycle", plan_.stream ? "stream" : "cycle",
                    plan_.instructions_per_cycle());
    const std::string_view entry_points =
        plan_.stream ? (gpu ? runtime_text("kernels/stream_cuda.h") : runtime_text("kernels/stream_cpu.h"))
                     : (gpu ? runtime_text("kernels/cycles_cuda.h") : runtime_text("kernels/cycles_cpu.h"));
    kernel_.source =
        fmt::format("{}{}\n{}\n{}\n{}", preamble(graph_, target_, summary), runtime_text("kernels/wiring.h"),
                    places_.tables().text(), code_.text(), entry_points);
    describe();
    return std::move(kernel_);
  }

 private:
  void describe() {
    kernel_.columns = places_.columns();
    kernel_.fixed_words = places_.fixed().words();
    kernel_.scratch_words = places_.scratch().words();
    kernel_.warm_up = plan_.facts.memory_span;
    kernel_.changes_state = !kernel_.warm_up || std::ranges::count(plan_.facts.changes, true) != 0;
    for (const Counter& counter : plan_.facts.counters) kernel_.counters.push_back(counter.reg);
    for (const Step& step : plan_.cycle) {
      const auto* loop = std::get_if<PlaneLoop>(&step);
      const Node* node = loop != nullptr ? nullptr : &graph_[std::get<NodeId>(step)];
      kernel_.widest_step =
          std::max(kernel_.widest_step,
                   loop != nullptr ? ceil_div(loop->copies, 32) : storage_words(node->width, node->copies));
    }
  }

  void write_registers() {
    Code members;
    Code visits;
    const std::vector<uint32_t>& narrow = places_.narrow_registers();
    if (places_.registers_are_indexed()) {
      std::vector<uint64_t> offsets(narrow.size());
      std::ranges::transform(narrow, offsets.begin(),
                             [&](uint32_t reg) { return places_.layout().registers[reg]; });
      members.line("u64 words[{}];", narrow.size());
      visits.line("for (unsigned i = 0; i < {}; ++i) visit(r.words[i], {}[i], 0);", narrow.size(),
                  places_.table("u32", offsets));
    } else {
      for (const uint32_t reg : narrow) {
        members.line("u64 {};", places_.register_member(reg));
        visits.line(
            "visit(r.{}, {}, {});", places_.register_member(reg), places_.layout().registers[reg],
            literal(plan_.stream && plan_.facts.is_counter(reg) ? low_mask(graph_.registers[reg].width) : 0));
      }
    }
    code_.add("struct Registers {");
    code_.append(members);
    code_.add("};");
    code_.add("");
    code_.add("/// Visits each with its offset in the state, and its mask if it is a stream's counter.");
    code_.add("template <class Visit>");
    code_.add("static VL_INLINE void each_register(Registers& r, Visit visit) {");
    code_.append(visits);
    code_.add("}");
  }

  void write_cycle() {
    // Outputs and memory writes read wide state in place, so they come before anything overwrites it.
    const auto first_commit = std::ranges::find_if(plan_.cycle, [](const Step& step) {
      return std::holds_alternative<PlaneLoop>(step) && !std::get<PlaneLoop>(step).registers.empty();
    });
    CycleFunctions cycle(places_);
    for (auto step = plan_.cycle.begin(); step != first_commit; ++step)
      write_step(cycle.next_statement(), *step, places_, target_);
    write_outputs(cycle);
    for (auto step = first_commit; step != plan_.cycle.end(); ++step)
      write_step(cycle.next_statement(), *step, places_, target_);
    write_memories(cycle);
    write_wide_registers(cycle);
    for (const uint32_t reg : places_.narrow_registers())
      cycle.next_statement().line("r.{} = {};", places_.register_member(reg),
                                  places_.value(graph_.registers[reg].next));
    cycle.next_statement().add("vl::sync();");
    cycle.write(code_);
    code_.add("");
    code_.line("static constexpr u64 kRowWords = {};", kernel_.row_words);
    code_.line("static constexpr u64 kScratchWords = {};", places_.scratch().words());
  }

  void write_outputs(CycleFunctions& cycle) {
    for (const Signal& output : graph_.outputs) {
      cycle.next_statement().add(fmt::format("VL_EACH(i, {}) row[{} + i] = {};", words_for(output.width),
                                             kernel_.row_words, places_.word(output.value, "i")),
                                 output.name);
      kernel_.row_words += words_for(output.width);
    }
  }

  void write_memories(CycleFunctions& cycle) {
    for (size_t m = 0; m < graph_.memories.size(); ++m) {
      const Memory& memory = graph_.memories[m];
      for (const WritePort& port : memory.writes) {
        Code& code = cycle.next_statement();
        const std::string address = saturated(places_, port.address);
        code.add("vl::sync();");
        code.add(
            fmt::format("if ({} < {}) VL_EACH(i, {}) {{", address, memory.depth, words_for(memory.width)),
            memory.name);
        code.line("u64& word = state[{} + {} * {} + i];", places_.layout().memories[m], address,
                  words_for(memory.width));
        code.line("word ^= (word ^ {}) & {};", places_.word(port.data, "i"), places_.word(port.mask, "i"));
        code.add("}");
      }
    }
  }

  void write_wide_registers(CycleFunctions& cycle) {
    std::vector<Code> stores;
    for (size_t i = 0; i < graph_.registers.size(); ++i) {
      const Register& reg = graph_.registers[i];
      if (!plan_.facts.changes[i] || reg.copies > 1 || reg.width <= 64) continue;
      const size_t count = words_for(reg.width);
      std::string next = places_.words(reg.next);
      if (graph_[reg.next].op == Op::State) {  // That register may be overwritten first.
        const std::string copy = fmt::format("(scratch + {})", places_.scratch().allocate(count));
        cycle.next_statement().line("VL_EACH(i, {}) {}[i] = {}[i];", count, copy, next);
        next = copy;
      }
      stores.emplace_back().add(
          fmt::format("VL_EACH(i, {}) state[{} + i] = {}[i];", count, places_.layout().registers[i], next),
          reg.name);
    }
    if (!stores.empty()) cycle.next_statement().add("vl::sync();");
    for (const Code& store : stores) cycle.next_statement().append(store);
  }

  const ArrayPlan& plan_;
  const Graph& graph_;
  const Target& target_;
  Places places_;
  Code code_;
  ArrayKernel kernel_;
};

}  // namespace

ArrayKernel emit_array_kernel(const ArrayPlan& plan, const Target& target) {
  return KernelWriter(plan, target).run();
}

}  // namespace verilane
