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

#include <limits>

#include "api/access.h"
#include "core/dtype.h"
#include "guest.h"
#include "onnx/protobuf.h"
#include "onnx/session.h"
#include "onnx/skimmer.h"
#include "ops/registry.h"
#include "wgk/call.h"
#include "wgk/device.h"
#include "wgk/error.h"
#include "wgk/generator.h"
#include "wgk/graph.h"
#include "wgk/model.h"

namespace wgk::python {
namespace {

template <class Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const std::byte> bytes_of(const Bytes<const std::uint8_t>& array) {
  return std::as_bytes(std::span(array.data(), array.size()));
}

Tensor tensor_in(nb::handle held) {
  return held.is_none() ? Tensor() : *nb::cast<Held<Tensor>&>(held);
}

std::vector<Tensor> tensors_in(const nb::list& list) {
  std::vector<Tensor> tensors;
  tensors.reserve(list.size());
  for (const nb::handle held : list) tensors.push_back(tensor_in(held));
  return tensors;
}

NamedTensors tensors_in(const nb::dict& named) {
  NamedTensors tensors;
  for (const auto [name, held] : named) tensors[nb::cast<std::string>(name)] = tensor_in(held);
  return tensors;
}

template <class Owner>
nb::list hold_all(const Held<Owner>& owner, std::vector<Tensor> tensors) {
  nb::list list;
  for (Tensor& tensor : tensors) list.append(owner.hold(std::move(tensor)));
  return list;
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
  using Self = const Held<Tensor>&;
  nb::class_<Held<Tensor>>(module, "Tensor")
      .def_prop_ro("dtype", [](Self self) { return name_of(self.described().dtype()); })
      .def_prop_ro("shape", [](Self self) { return self.described().shape(); })
      .def("read_into", [](Self self, const Bytes<std::uint8_t>& out) {
        const std::span bytes = std::as_writable_bytes(std::span(out.data(), out.size()));
        interruptible([&] { self->read_bytes(bytes); });
      });

  nb::class_<TensorAttribute>(module, "TensorAttribute")
      .def("__init__", [](TensorAttribute* self, const Bytes<const std::uint8_t>& array,
                          std::string_view dtype, const Shape& shape) {
        const std::span bytes = bytes_of(array);
        new (self) TensorAttribute{parse_dtype(dtype), shape, {bytes.begin(), bytes.end()}};
      });
}

void bind_device(nb::module_& module) {
  using Self = const Held<Device>&;
  nb::class_<Held<Device>>(module, "Device")
      .def("__init__",
           [](Held<Device>* self, std::string_view which) {
             if (which != "cpu") note_gpu_use();
             const Device device = without_gil([&] { return Device(which); });
             new (self) Held<Device>(device, device.is_gpu());
           })
      .def_prop_ro("name", [](Self self) { return self.described().name(); })
      .def_prop_ro("is_gpu", [](Self self) { return self.described().is_gpu(); })
      .def("submit", [](Self self) { interruptible([&] { self->submit(); }); })
      .def("wait", [](Self self) { interruptible([&] { self->wait(); }); })
      .def("trim", [](Self self) { without_gil([&] { self->trim(); }); })
      .def("memory",
           [](Self self) {
             const MemoryUse use = without_gil([&] { return self->memory(); });
             return std::vector{use.live_bytes, use.pooled_bytes, use.peak_bytes};
           })
      .def("upload",
           [](Self self, const Bytes<const std::uint8_t>& array, std::string_view dtype,
              const Shape& shape) {
             return self.hold(interruptible(
                 [&] { return self->upload_bytes(bytes_of(array), parse_dtype(dtype), shape); }));
           })
      .def("call", [](Self self, std::string_view op, const nb::list& inputs,
                      const Attributes& attributes) {
        const std::vector<Tensor> tensors = tensors_in(inputs);
        return hold_all(self, interruptible([&] { return self->call(op, tensors, attributes); }));
      });
}

void bind_graph(nb::module_& module) {
  nb::class_<Held<Graph>>(module, "Graph")
      .def_static("record",
                  [](const Held<Device>& device, const nb::list& examples, nb::handle function) {
                    const std::vector<Tensor> tensors = tensors_in(examples);
                    // So that the function's own tensors are not freed under the GIL.
                    nb::object results;
                    const auto body = [&](const std::vector<Tensor>& stand_ins) {
                      const WithGil gil;
                      results = call_python(function, hold_all(device, stand_ins));
                      return tensors_in(nb::cast<nb::list>(results));
                    };
                    return device.hold(without_gil([&] { return Graph(tensors, body); }));
                  })
      .def("run", [](const Held<Graph>& self, const nb::list& inputs) {
        const std::vector<Tensor> tensors = tensors_in(inputs);
        return hold_all(self, interruptible([&] { return self->run(tensors); }));
      });
}

/// What ONNX Runtime's ModelMetadata holds. Field numbers are those of onnx.proto.
nb::dict metadata_of(const std::string& model) {
  const auto text_at = [](onnx::Message message, unsigned tag) {
    const std::string_view bytes = onnx::bytes_at(message, tag);
    return nb::steal(
        PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
  };
  nb::dict custom;
  onnx::Field::each(model, [&](unsigned tag, onnx::Field& field) {
    if (tag != 14) return;
    const onnx::Message entry = field.bytes();
    custom[text_at(entry, 1)] = text_at(entry, 2);
  });
  nb::dict metadata;
  metadata["producer_name"] = text_at(model, 2);
  metadata["domain"] = text_at(model, 4);
  metadata["version"] = onnx::integer_at(model, 5).value_or(std::numeric_limits<Int>::max());
  metadata["description"] = text_at(model, 6);
  metadata["graph_name"] = text_at(onnx::bytes_at(model, 7), 2);
  metadata["graph_description"] = text_at(onnx::bytes_at(model, 7), 10);
  metadata["custom_metadata_map"] = custom;
  return metadata;
}

void bind_metadata(nb::module_& module) {
  module.def("metadata_of_file", [](const std::filesystem::path& file) {
    return metadata_of(without_gil([&] { return onnx::skim(file); }));
  });
  module.def("metadata_of_bytes", [](const Bytes<const std::uint8_t>& bytes) {
    return metadata_of(without_gil([&] { return onnx::skim(bytes_of(bytes)); }));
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
  using Self = const Held<Model>&;
  nb::class_<Held<Model>>(module, "Model")
      .def_static("from_file",
                  [](const Held<Device>& device, const std::filesystem::path& file) {
                    return device.hold(without_gil([&] { return Model(*device, file); }));
                  })
      .def_static(
          "from_bytes",
          [](const Held<Device>& device, const Bytes<const std::uint8_t>& bytes,
             const std::map<std::string, Bytes<const std::uint8_t>>& files) {
            DataFiles data;
            for (const auto& [name, contents] : files) data[name] = bytes_of(contents);
            return device.hold(without_gil([&] { return Model(*device, bytes_of(bytes), data); }));
          })
      .def_prop_ro("inputs", [](Self self) { return self->inputs(); })
      .def_prop_ro("all_inputs",
                   [](Self self) { return ModelAccess::session(*self).network().inputs; })
      .def_prop_ro("outputs", [](Self self) { return self->outputs(); })
      .def("run",
           [](Self self, const nb::dict& inputs, std::vector<std::string> chosen,
              const nb::dict& out) {
             const NamedTensors tensors = tensors_in(inputs);
             const Model::Options options{std::move(chosen), tensors_in(out), hear_signals};
             nb::dict outputs;
             for (auto& [name, tensor] :
                  interruptible([&] { return self->run(tensors, options); })) {
               outputs[nb::cast(name)] = self.hold(std::move(tensor));
             }
             return outputs;
           })
      .def("profile", [](Self self, const nb::dict& inputs) {
        const NamedTensors tensors = tensors_in(inputs);
        return interruptible([&] { return self->profile(tensors, hear_signals); });
      });
}

void bind_generator(nb::module_& module) {
  using Tokens = std::vector<std::int64_t>;
  nb::class_<Sampling>(module, "Sampling")
      .def(nb::init<std::optional<std::int64_t>, Tokens, double, std::int64_t, double,
                    std::uint64_t>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  using Self = const Held<Generator>&;
  nb::class_<Held<Generator>>(module, "Generator")
      .def_static(
          "open",
          [](const Held<Model>& model, std::optional<std::int64_t> context) {
            return model.hold(without_gil([&] { return Generator(*model, context); }));
          },
          nb::arg(), nb::arg().none())
      .def("start",
           [](Self self, const Tokens& prompt, const Sampling& sampling) {
             without_gil([&] { self->start(prompt, sampling); });
           })
      .def("next", [](Self self) { return without_gil([&] { return self->next(hear_signals); }); })
      .def("tokens", [](Self self) { return without_gil([&] { return self->tokens(); }); })
      .def("context", [](Self self) { return without_gil([&] { return self->context(); }); })
      .def("rewind",
           [](Self self, std::int64_t length) { without_gil([&] { self->rewind(length); }); });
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
}  // namespace wgk::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  // A daemon thread may still hold tensors when Python exits.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(wgk::python::translate);
  wgk::python::watch_process();
  module.attr("version") = WGK_VERSION;
  wgk::python::bind_tensor(module);
  wgk::python::bind_device(module);
  wgk::python::bind_graph(module);
  wgk::python::bind_metadata(module);
  wgk::python::bind_model(module);
  wgk::python::bind_generator(module);
  wgk::python::bind_registry(module);
}
