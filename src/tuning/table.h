#pragma once

// The tuning file: what `wgk tune` found best, for the library to use.

#include <map>
#include <string>

#include "core/planner.h"
#include "io/files.h"

namespace wgk {

class TuningTable {
 public:
  struct Key {
    /// The adapter, the WebGPU implementation, and the features and limits in use.
    std::string device;
    std::string op;
    /// Dtypes, integer attributes, and each size's power of two and alignment.
    std::string bucket;

    auto operator<=>(const Key&) const = default;
  };

  struct Entry {
    /// An entry is stale once either of these has changed.
    std::string driver;
    std::string shader_hash;
    Choice choice;
    double microseconds = 0;
  };

  /// A missing file is an empty table. Throws for a damaged one.
  static TuningTable load(const Path& path);
  void save(const Path& path) const;

  void put(const Call& call, const Capabilities& device, const Choice& choice, double microseconds);

  /// The tuned plan; the rules' where there is none, or it is stale or does not fit this call.
  [[nodiscard]] Plan plan(const Call& call, const Capabilities& device) const;

  [[nodiscard]] const std::map<Key, Entry>& entries() const { return entries_; }

 private:
  std::map<Key, Entry> entries_;
};

TuningTable::Key tuning_key(const Call& call, const Capabilities& device);

/// WGK_TUNING, else wgk/tuning.json in the user's cache folder. Empty where WGK_TUNING is "off".
Path tuning_path();

/// Plans from the file. One that cannot be read costs a warning, and speed.
PlanSource tuned_plans(const Path& path);

}  // namespace wgk
