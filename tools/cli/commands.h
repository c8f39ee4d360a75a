#pragma once

#include "arguments.h"

namespace wgk::cli {

enum class Exit : std::uint8_t { ok = 0, case_failed = 1, bad_input = 2 };

Exit devices(const Arguments& arguments);
Exit ops(const Arguments& arguments);
Exit test(const Arguments& arguments);
Exit bench(const Arguments& arguments);
Exit explain(const Arguments& arguments);
Exit tune(const Arguments& arguments);
Exit compare(const Arguments& arguments);
Exit run(const Arguments& arguments);
Exit fuzz(const Arguments& arguments);

}  // namespace wgk::cli
