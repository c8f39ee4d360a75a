// A browser has no tuning file, so its module goes without a file system and a JSON parser.

#include "binding/library.h"

const bool wgk::kHasTools = false;

wgk::PlanSource wgk::web::platform_plans() { return {}; }
