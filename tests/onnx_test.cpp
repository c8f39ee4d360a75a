// Damaged files. Whole models are tested against ONNX Runtime, in python/tests/models.

#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "core/rng.h"
#include "support.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

std::string field(unsigned tag, const std::string& bytes) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_string(tag, bytes);
  return encoded;
}

std::string field(unsigned tag, Int number) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_int64(tag, number);
  return encoded;
}

std::string node(const std::string& op, const std::vector<std::string>& inputs,
                 const std::string& output, const std::string& attribute = "") {
  std::string fields = field(4, op) + field(2, output);
  for (const std::string& input : inputs) fields += field(1, input);
  return field(1, attribute.empty() ? fields : fields + field(5, attribute));
}

std::string float_port(unsigned tag, const std::string& name, const std::string& shape) {
  return field(tag, field(1, name) + field(2, field(1, field(1, 1) + shape)));
}

/// y = softmax(reshape(x * w + b, [-1])), with each way to store a tensor.
std::string small_model() {
  const std::string one("\0\0\x80\x3f", 4);
  const std::string zero(4, '\0');
  const std::string location = field(13, field(1, "location") + field(2, "b.bin"));
  const std::string offset = field(13, field(1, "offset") + field(2, "4"));
  const std::string size = field(1, 1) + field(2, 7) + field(7, -1);
  const std::string graph =
      node("MatMul", {"x", "w"}, "a") + node("Add", {"a", "b"}, "c") +
      node("Constant", {}, "size", field(1, "value") + field(20, 4) + field(5, size)) +
      node("Reshape", {"c", "size"}, "d") +
      node("Softmax", {"d"}, "y", field(1, "axis") + field(20, 2) + field(3, -1)) +
      field(5, field(8, "w") + field(1, 2) + field(1, 2) + field(2, 1) +
                   field(4, zero + one + one + zero)) +
      field(5, field(8, "b") + field(1, 2) + field(2, 1) + field(14, 1) + location + offset) +
      float_port(11, "x", field(2, field(1, field(2, "n")) + field(1, field(1, 2)))) +
      float_port(12, "y", "");
  return field(1, 8) + field(7, graph) + field(8, field(2, 17));
}

std::vector<float> load_and_run(const std::string& file) {
  const Device cpu("cpu");
  const std::vector<float> data{9, 1, 0};
  // A copy of exactly the file's size, so that the sanitizer sees a read past its end.
  const std::vector<char> bytes(file.begin(), file.end());
  const Model model(cpu, std::as_bytes(std::span(bytes)),
                    {{"b.bin", std::as_bytes(std::span(data))}});
  return model.run({{"x", cpu.upload(std::vector<float>{3, 2}, {1, 2})}})
      .begin()
      ->second.read<float>();
}

TEST(OnnxFile, TheUndamagedModelRuns) {
  EXPECT_EQ(load_and_run(small_model()), (std::vector{0.5F, 0.5F}));
}

TEST(OnnxFile, APortStillUnpacksIntoThree) {
  const Port port{.name = "x", .shape = Shape{-1}, .size_names = {"n"}};
  const auto& [name, dtype, shape] = port;
  auto [copied_name, copied_dtype, copied_shape] = port;
  EXPECT_EQ(&name, &port.name);
  EXPECT_EQ(copied_name, "x");
  EXPECT_EQ(copied_dtype, dtype);
  EXPECT_EQ(copied_shape, shape);
}

TEST(OnnxFile, EveryTruncationIsNamedAsOne) {
  const std::string file = small_model();
  for (std::size_t length = 0; length < file.size(); ++length) {
    EXPECT_TRUE(is_refused("cut short", [&] { load_and_run(file.substr(0, length)); })) << length;
  }
}

TEST(OnnxFile, CorruptionIsRefusedOrHarmless) {
  Rng rng(5);
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::string file = small_model();
    for (Int edits = rng.between(1, 3); edits > 0; --edits) {
      char& byte = file[static_cast<std::size_t>(rng.between(0, std::ssize(file) - 1))];
      byte = static_cast<char>(rng.one_in(2) ? rng.between(0, 255) : byte + rng.between(-2, 2));
    }
    try {
      load_and_run(file);
    } catch (const Error& error) {
      ASSERT_NE(error.kind(), ErrorKind::internal) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, kRounds / 2);
}

TEST(OnnxFile, TooManyNodesAreRefused) {
  std::string nodes;
  for (int i = 0; i <= 100'000; ++i) nodes += field(1, "");
  EXPECT_TRUE(is_refused("over 100000 nodes", [&] { load_and_run(field(7, nodes)); }));
}

}  // namespace
}  // namespace wgk
