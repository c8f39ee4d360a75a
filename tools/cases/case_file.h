#pragma once

// The test.json and bench.json files of webgpu-kernels. docs/cases.md describes the format.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/op.h"
#include "io/json.h"

namespace wgk {

/// All the tensors of one case together.
constexpr Int kMaxCaseBytes = 4 * kGiB;
constexpr std::size_t kMaxCases = 100'000;
constexpr std::size_t kMaxNameBytes = 1024;

struct CaseTensor {
  TensorType type;
  /// Its description, from which cases/data.h makes the values when they are needed.
  Field field;
};

struct Metric {
  /// "gflops" counts operations, and "bandwidth" bytes.
  std::string type;
  double amount = 0;
};

struct Case {
  /// Owns what the fields point to.
  std::shared_ptr<const Json> json;
  std::string file;
  std::string name;
  const Op* op = nullptr;
  /// Not empty where the case is malformed. Then what follows is incomplete.
  std::string problem;

  std::string preset;
  Attributes attributes;
  /// Both by position. Empty for one that is left out.
  std::vector<std::optional<CaseTensor>> inputs;
  std::vector<std::optional<CaseTensor>> outputs;
  /// The case as it is written.
  std::optional<Field> field;
  bool skip_gpu = false;
  bool expect_error = false;
  std::vector<std::string> required_features;
  Choice choice;
  std::map<std::string, std::vector<Int>, std::less<>> tunable_space;
  std::vector<Metric> metrics;
};

/// Whether it is what `--json` writes, which has `cases` too.
bool is_report(const Json& json);

/// `file` names the source in messages, and gives the operator where neither `op` nor the JSON
/// does. Throws for a file that is wrong as a whole; a wrong case only gets its `problem` set.
std::vector<Case> parse_cases(Json json, const Path& file, const Op* op = nullptr);

std::vector<Case> read_cases(const Path& file, const Op* op = nullptr);

/// The file itself, or the *test.json and *bench.json files under the folder, sorted.
std::vector<Path> case_files(const Path& path);

/// The operator that a file's name or folder stands for. Empty where none does.
std::string op_name_from(const Path& file);

Attribute attribute_from(const Field& field);
Json to_json(const Attribute& attribute);

}  // namespace wgk
