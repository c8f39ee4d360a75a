#pragma once

// Where upstream writes a call otherwise than ONNX does. docs/cases.md lists the forms.

#include "cases/case_file.h"

namespace wgk {

/// Turns a case, as it was read from `field`, into ONNX's call.
void translate_dialect(Case& into, const Field& field);

}  // namespace wgk
