#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wgk::cli {

/// Every option of every command, as typed.
struct Arguments {
  std::string program = "wgk";
  std::vector<std::string> paths;

  std::string device = "auto";
  std::string limits;
  std::vector<std::string> without;
  std::string json;

  std::string op;
  std::string filter;
  std::string preset;
  std::vector<std::string> variants;
  std::vector<std::string> tunables;
  bool all_variants = false;
  std::int64_t repeats = 0;
  bool cold = false;
  bool all_clocks = false;
  bool wgsl = false;
  double budget = 60;

  std::vector<std::string> inputs;
  std::vector<std::string> shapes;
  std::vector<std::string> attributes;
  std::string out = ".";
  bool profile = false;

  std::uint64_t seed = 0;
  std::int64_t count = 500;
};

}  // namespace wgk::cli
