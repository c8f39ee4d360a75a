// In Node, the library plans with the user's tuning file.

#include "backends/web/library/library.h"
#include "tune/table.h"

wgk::PlanSource wgk::web::platform_plans() { return tuned_plans(tuning_path()); }
