{% if LOG_SUM_EXP %}
{% set FIRST = true %}
{% set LAST = not TOTALS %}
{% set SUBGROUPS = false %}
{% include "reduce/log_sum_exp.wgsl" %}
{% else %}
alias Partial = Element_x;
{% if WIDE %}
{% include "shader/lib/int64.wgsl" %}
const IDENTITY = Partial({{ PRODUCT }}u, 0u);
fn merge(a: Partial, b: Partial) -> Partial { return {{ "multiply64" if PRODUCT else "add64" }}(a, b); }
{% else %}
const IDENTITY = Partial({{ PRODUCT }});
fn merge(a: Partial, b: Partial) -> Partial { return a {{ "*" if PRODUCT else "+" }} b; }
{% endif %}
fn prepare(element: Element_x, position: u32) -> Partial { return element; }
fn finish(total: Partial) -> Element_x { return total; }
{% endif %}
