// wgk._core: the C++ API with bytes for arrays. What users see is written in Python, on top of it.
// Whatever may wait for the device, or for another thread that does, runs without the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "core/dtype.h"
#include "ops/registry.h"
#include "wgk/call.h"
#include "wgk/device.h"
#include "wgk/error.h"
#include "wgk/generator.h"
#include "wgk/model.h"

namespace wgk {
namespace {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const std::byte> bytes_of(const Bytes<const std::uint8_t>& array) {
  return std::as_bytes(std::span(array.data(), array.size()));
}

/// A Tensor that Python owns. Freeing it takes the device's lock.
struct Held {
  Tensor tensor;

  explicit Held(Tensor from) : tensor(std::move(from)) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  Held(Held&&) = delete;
  Held& operator=(Held&&) = delete;
  ~Held() {
    const nb::gil_scoped_release release;
    tensor = {};
  }
};

nb::object hold(Tensor tensor) {
  return nb::cast(new Held(std::move(tensor)), nb::rv_policy::take_ownership);
}

Tensor tensor_in(nb::handle held) {
  return held.is_none() ? Tensor() : nb::cast<const Held&>(held).tensor;
}

NamedTensors tensors_in(const nb::dict& named) {
  NamedTensors tensors;
  for (const auto [name, held] : named) tensors[nb::cast<std::string>(name)] = tensor_in(held);
  return tensors;
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// For work without the GIL: raises KeyboardInterrupt after Ctrl-C. Taking the GIL may mean a wait
/// for another thread, so it looks only now and then.
std::function<void()> hearing_signals() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(50)) return;
    last = Clock::now();
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
}

const char* exception_for(ErrorKind kind) {
  if (kind == ErrorKind::invalid_argument) return "ArgumentError";
  if (kind == ErrorKind::unsupported) return "UnsupportedError";
  return kind == ErrorKind::out_of_memory ? "OutOfMemoryError" : "DeviceError";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("wgk._errors").attr(exception_for(error.kind()));
    // Unlike PyErr_SetString, this bears a damaged file's names that are not UTF-8.
    PyErr_Format(type.ptr(), "%s", error.what());
  }
}

void bind_tensor(nb::module_& module) {
  nb::class_<Held>(module, "Tensor")
      .def_prop_ro("dtype", [](const Held& held) { return name_of(held.tensor.dtype()); })
      .def_prop_ro("shape", [](const Held& held) { return held.tensor.shape(); })
      .def(
          "read_into",
          [](const Held& held, const Bytes<std::uint8_t>& out) {
            held.tensor.read_bytes(std::as_writable_bytes(std::span(out.data(), out.size())));
          },
          WithoutGil());

  nb::class_<TensorAttribute>(module, "TensorAttribute")
      .def("__init__", [](TensorAttribute* self, const Bytes<const std::uint8_t>& array,
                          std::string_view dtype, const Shape& shape) {
        const std::span bytes = bytes_of(array);
        new (self) TensorAttribute{parse_dtype(dtype), shape, {bytes.begin(), bytes.end()}};
      });
}

void bind_device(nb::module_& module) {
  nb::class_<Device>(module, "Device")
      .def(nb::init<std::string_view>(), WithoutGil())
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("is_gpu", &Device::is_gpu)
      .def("submit", &Device::submit, WithoutGil())
      .def("wait", &Device::wait, WithoutGil())
      .def("trim", &Device::trim, WithoutGil())
      .def(
          "memory",
          [](const Device& device) {
            const MemoryUse use = device.memory();
            return std::vector{use.live_bytes, use.pooled_bytes, use.peak_bytes};
          },
          WithoutGil())
      .def("upload",
           [](const Device& device, const Bytes<const std::uint8_t>& array, std::string_view dtype,
              const Shape& shape) {
             return hold(without_gil(
                 [&] { return device.upload_bytes(bytes_of(array), parse_dtype(dtype), shape); }));
           })
      .def("call", [](const Device& device, std::string_view op, const nb::list& inputs,
                      const Attributes& attributes) {
        std::vector<Tensor> tensors;
        tensors.reserve(inputs.size());
        for (const nb::handle input : inputs) tensors.push_back(tensor_in(input));
        nb::list outputs;
        for (Tensor& output : without_gil([&] { return device.call(op, tensors, attributes); })) {
          outputs.append(hold(std::move(output)));
        }
        return outputs;
      });
}

void bind_model(nb::module_& module) {
  nb::class_<Port>(module, "Port")
      .def_ro("name", &Port::name)
      .def_prop_ro("dtype", [](const Port& port) { return name_of(port.dtype); })
      .def_ro("shape", &Port::shape)
      .def_ro("size_names", &Port::size_names);
  nb::class_<NodeTime>(module, "NodeTime")
      .def_ro("name", &NodeTime::name)
      .def_ro("op", &NodeTime::op)
      .def_ro("microseconds", &NodeTime::microseconds);
  nb::class_<Model>(module, "Model")
      .def_static(
          "from_file",
          [](const Device& device, const std::filesystem::path& file) {
            return Model(device, file);
          },
          WithoutGil())
      .def_static(
          "from_bytes",
          [](const Device& device, const Bytes<const std::uint8_t>& bytes) {
            return Model(device, bytes_of(bytes));
          },
          WithoutGil())
      .def_prop_ro("inputs", &Model::inputs)
      .def_prop_ro("outputs", &Model::outputs)
      .def("run",
           [](const Model& model, const nb::dict& inputs, std::vector<std::string> chosen,
              const nb::dict& out) {
             const NamedTensors tensors = tensors_in(inputs);
             const Model::Options options{std::move(chosen), tensors_in(out), hearing_signals()};
             nb::dict outputs;
             for (auto& [name, tensor] : without_gil([&] { return model.run(tensors, options); })) {
               outputs[nb::cast(name)] = hold(std::move(tensor));
             }
             return outputs;
           })
      .def("profile", [](const Model& model, const nb::dict& inputs) {
        const NamedTensors tensors = tensors_in(inputs);
        return without_gil([&] { return model.profile(tensors, hearing_signals()); });
      });
}

void bind_generator(nb::module_& module) {
  using Tokens = std::vector<std::int64_t>;
  nb::class_<Sampling>(module, "Sampling")
      .def(nb::init<std::optional<std::int64_t>, Tokens, double, std::int64_t, double,
                    std::uint64_t>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<Generator>(module, "Generator")
      .def(nb::init<const Model&, std::optional<std::int64_t>>(), nb::arg(), nb::arg().none(),
           WithoutGil())
      .def(
          "start",
          [](Generator& generator, const Tokens& prompt, const Sampling& sampling) {
            generator.start(prompt, sampling);
          },
          WithoutGil())
      .def(
          "next", [](Generator& generator) { return generator.next(hearing_signals()); },
          WithoutGil())
      .def("tokens", &Generator::tokens, WithoutGil())
      .def("context", &Generator::context, WithoutGil())
      .def("rewind", &Generator::rewind, WithoutGil());
}

void bind_registry(nb::module_& module) {
  nb::enum_<InputKind>(module, "InputKind")
      .value("required", InputKind::required)
      .value("optional", InputKind::optional)
      .value("variadic", InputKind::variadic)
      .value("attribute", InputKind::attribute);
  nb::enum_<AttributeKind>(module, "AttributeKind")
      .value("integer", AttributeKind::integer)
      .value("flag", AttributeKind::flag)
      .value("real", AttributeKind::real)
      .value("integers", AttributeKind::integers)
      .value("string", AttributeKind::string)
      .value("reals", AttributeKind::reals)
      .value("tensor", AttributeKind::tensor)
      .value("dtype", AttributeKind::dtype);
  nb::class_<InputSpec>(module, "InputSpec")
      .def_ro("name", &InputSpec::name)
      .def_ro("kind", &InputSpec::kind);
  nb::class_<AttributeSpec>(module, "AttributeSpec")
      .def_ro("name", &AttributeSpec::name)
      .def_ro("kind", &AttributeSpec::kind)
      .def_ro("fallback", &AttributeSpec::fallback)
      .def_ro("required", &AttributeSpec::required);
  nb::class_<Op>(module, "Op")
      .def_ro("name", &Op::name)
      .def_ro("domain", &Op::domain)
      .def_prop_ro("node_type", &Op::node_type)
      .def_prop_ro("has_function", &Op::has_function)
      .def_prop_ro("python_name", [](const Op& op) { return op.spelling.python; })
      .def_prop_ro("cpp_name", [](const Op& op) { return op.spelling.cpp; })
      .def_ro("family", &Op::family)
      .def_ro("inputs", &Op::inputs)
      .def_ro("attributes", &Op::attributes)
      .def_prop_ro("dtypes",
                   [](const Op& op) {
                     std::vector<std::string_view> names;
                     for (const DType dtype : op.dtypes) names.push_back(name_of(dtype));
                     return names;
                   })
      .def_prop_ro("gives_list", &Op::gives_list);
  module.def("snake_case", snake_case);
  module.def("all_ops", all_ops, nb::rv_policy::reference);
  module.def("op_named", op_named, nb::rv_policy::reference);
}

}  // namespace
}  // namespace wgk

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  // A daemon thread may still hold tensors when Python exits.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(wgk::translate);
  module.attr("version") = WGK_VERSION;
  wgk::bind_tensor(module);
  wgk::bind_device(module);
  wgk::bind_model(module);
  wgk::bind_generator(module);
  wgk::bind_registry(module);
}
