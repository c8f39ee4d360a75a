// In Node, the library plans with the user's tuning file.

#include "binding/library.h"
#include "tuning/table.h"

wgk::PlanSource wgk::web::platform_plans() { return tuned_plans(tuning_path()); }
