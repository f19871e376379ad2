// The native half of the Python package: library/verilane.h, with arrays as NumPy's and the GIL released.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "library/verilane.h"

namespace nb = nanobind;

/// Neither direction copies. The package has made each array contiguous, aligned and native in byte order.
template <>
struct nb::detail::type_caster<verilane::Array> {
  NB_TYPE_CASTER(verilane::Array, const_name("numpy.ndarray"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    using Items = ndarray<ro, c_contig, device::cpu>;
    const auto items = std::make_shared<Items>();
    if (!try_cast(source, *items, false)) return false;
    const auto code = static_cast<dlpack::dtype_code>(items->dtype().code);
    if (code != dlpack::dtype_code::Int && code != dlpack::dtype_code::UInt) return false;
    value = {{items, items->data()},
             items->itemsize(),
             code == dlpack::dtype_code::Int,
             {items->shape_ptr(), items->shape_ptr() + items->ndim()}};
    return true;
  }

  static handle from_cpp(const verilane::Array& array, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    const capsule owner(std::make_unique<verilane::Array>(array).release(),
                        [](void* copy) noexcept { delete static_cast<verilane::Array*>(copy); });
    const dlpack::dtype type{static_cast<uint8_t>(dlpack::dtype_code::UInt),
                             static_cast<uint8_t>(8 * array.item_bytes()), 1};
    // Each result is a buffer of its own, which Python may write to.
    return ndarray<numpy>(const_cast<void*>(array.data()), array.shape().size(), array.shape().data(), owner,
                          nullptr, type)
        .cast(rv_policy::reference)
        .release();
  }
};

namespace verilane {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void raise_pending_signal() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// File names and what tools and benches print need not be UTF-8.
nb::object text(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

nb::object to_python(const Diagnostic& diagnostic) {
  return nb::module_::import_("verilane.errors")
      .attr("Diagnostic")(text(diagnostic.name), text(diagnostic.where), text(diagnostic.message),
                          text(diagnostic.detail), text(diagnostic.help), text(to_string(diagnostic)));
}

nb::list to_python(const std::vector<Diagnostic>& diagnostics) {
  nb::list list;
  for (const Diagnostic& diagnostic : diagnostics) list.append(to_python(diagnostic));
  return list;
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    if (PyErr_CheckSignals() != 0)
      return;  // Ctrl-C also ends a tool that is running, which is then no failure.
    const nb::object type = nb::module_::import_("verilane.errors")
                                .attr(error.fault() == Fault::Input ? "InputError" : "ToolError");
    PyErr_SetObject(type.ptr(), type(to_python(error.diagnostic())).ptr());
  }
}

void bind_design(nb::module_& module) {
  const auto signals = [](std::vector<SignalInfo> (CompiledDesign::*list)() const) {
    return [list](const CompiledDesign& design) {
      nb::list rows;
      for (const SignalInfo& signal : (design.*list)())
        rows.append(nb::make_tuple(signal.name, signal.width, signal.is_signed));
      return rows;
    };
  };
  nb::class_<CompiledDesign>(module, "Design")
      .def_static("open", &CompiledDesign::open, WithoutGil())
      .def("save", &CompiledDesign::save, WithoutGil())
      .def("top", &CompiledDesign::top)
      .def("inputs", signals(&CompiledDesign::inputs))
      .def("outputs", signals(&CompiledDesign::outputs))
      .def("signals", signals(&CompiledDesign::signals))
      .def("memories",
           [](const CompiledDesign& design) {
             nb::list rows;
             for (const MemoryInfo& memory : design.memories())
               rows.append(nb::make_tuple(memory.name, memory.width, memory.depth, memory.first_index));
             return rows;
           })
      .def("warnings", [](const CompiledDesign& design) { return to_python(design.warnings()); });
}

void bind_snapshot(nb::module_& module) {
  nb::class_<Snapshot>(module, "Snapshot", "The registers, memories and inputs of some lanes, and the cycle.")
      .def_static("load", &Snapshot::load, nb::arg("path"), WithoutGil())
      .def("save", &Snapshot::save, nb::arg("path"), WithoutGil())
      .def_prop_ro("lanes", &Snapshot::lanes)
      .def_prop_ro("cycle", &Snapshot::cycle);
}

using Names = std::vector<std::string>;

void construct(Simulator* place, const CompiledDesign& design, uint64_t lanes, const std::string& backend,
               const Names& clocks, const std::string& sample, const Names& watch, const std::string& keep,
               uint64_t seed, const std::string& init, unsigned threads, int device,
               const std::string& kernels) {
  new (place) Simulator(design, {lanes, backend, clocks, sample, watch, keep, seed, init, threads, device,
                                 kernels, raise_pending_signal});
}

std::pair<std::map<std::string, Array>, Array> run_request(Simulator& simulator,
                                                           std::optional<uint64_t> cycles,
                                                           const std::map<std::string, Array>& inputs,
                                                           const Names& random, const Names& record,
                                                           const std::string& until) {
  Trace trace = simulator.run({cycles, inputs, random, record, until});
  return {std::move(trace.signals), std::move(trace.stopped_after)};
}

nb::list list_failures(Simulator& simulator) {
  nb::list rows;
  for (Failure& failure : simulator.failures())
    rows.append(
        nb::make_tuple(failure.name, failure.where, failure.is_assumption, Array(std::move(failure.lanes))));
  return rows;
}

void bind_simulator(nb::module_& module) {
  const nb::arg plain;
  const auto optional = nb::arg().none();
  nb::class_<Simulator>(module, "Simulator")
      .def("__init__", construct, WithoutGil())
      .def("lanes", &Simulator::lanes)
      .def("backend", &Simulator::backend)
      .def("cycle", &Simulator::cycle)
      .def("width",
           [](const Simulator& simulator, std::string_view name) { return simulator.signal(name).width; })
      .def("word_width",
           [](const Simulator& simulator, std::string_view name) { return simulator.memory(name).width; })
      .def("set", &Simulator::set, WithoutGil())
      .def("get", &Simulator::get, WithoutGil())
      .def("set_memory", &Simulator::set_memory, WithoutGil())
      .def("get_memory", &Simulator::get_memory, plain, plain, optional, WithoutGil())
      .def("load_memory", &Simulator::load_memory, WithoutGil())
      .def("step", &Simulator::step, WithoutGil())
      .def("run", run_request, optional, plain, plain, plain, plain, WithoutGil())
      .def("run_until", &Simulator::run_until, WithoutGil())
      .def("failures", list_failures)
      .def("snapshot", &Simulator::snapshot, optional, WithoutGil())
      .def("restore", &Simulator::restore, WithoutGil())
      .def("broadcast", &Simulator::broadcast, WithoutGil());
}

nb::tuple run_bench(const CompiledBench& bench, std::optional<uint64_t> seeds, uint64_t seed,
                    std::optional<uint64_t> lane, const std::string& tests, const std::string& map,
                    const Names& fail_texts, const Names& pass_texts, bool stop_passes,
                    const std::string& timeout, const std::string& lane_memory,
                    std::optional<uint64_t> max_failures, const std::string& logs, bool keep_logs,
                    const std::string& vcd, const std::string& backend, const std::string& kernels,
                    unsigned threads, int device) {
  SimOutcome outcome;
  if (const nb::gil_scoped_release released; true)
    outcome = bench.run({seeds, seed, lane, tests, map, fail_texts, pass_texts, stop_passes, timeout,
                         lane_memory, max_failures, logs, keep_logs, vcd, backend, kernels, threads, device,
                         raise_pending_signal});
  nb::list groups;
  for (const FailureGroup& group : outcome.groups)
    groups.append(nb::make_tuple(group.lanes, text(group.reason), text(group.where), group.lane, group.time,
                                 text(group.test), text(group.message)));
  return nb::make_tuple(outcome.status, outcome.time, outcome.precision, groups, outcome.backend,
                        to_python(outcome.warnings), text(outcome.text), text(outcome.errors));
}

void bind_bench(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<CompiledBench>(module, "Bench")
      .def_static("open", &CompiledBench::open, WithoutGil())
      .def("warnings", [](const CompiledBench& bench) { return to_python(bench.warnings()); })
      .def("run", run_bench, "seeds"_a.none(), "seed"_a, "lane"_a.none(), "tests"_a, "map"_a, "fail_text"_a,
           "pass_text"_a, "stop_passes"_a, "timeout"_a, "lane_memory"_a, "max_failures"_a.none(), "logs"_a,
           "keep_logs"_a, "vcd"_a, "backend"_a, "kernels"_a, "threads"_a, "device"_a);
}

}  // namespace
}  // namespace verilane

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  nb::register_exception_translator(verilane::translate);
  module.attr("version") = verilane::version();
  verilane::bind_design(module);
  verilane::bind_bench(module);
  verilane::bind_snapshot(module);
  verilane::bind_simulator(module);
}
