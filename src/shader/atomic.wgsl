
{% macro on_word(builtin, rest="") %}
{% for w in range(SEGMENTS - 1) %}
if (i < {{ (w + 1) * SEGMENT_LENGTH }}u) { return {{ builtin }}(&segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_LENGTH }}u]{{ rest }}); }
{% endfor %}
return {{ builtin }}(&segment{{ SEGMENTS - 1 }}_{{ X }}[i - {{ (SEGMENTS - 1) * SEGMENT_LENGTH }}u]{{ rest }});
{% endmacro %}
// Each gives the word as it was. A word ends the same in any order of threads.
fn atomic_load_{{ X }}(i: u32) -> u32 {
  {{ on_word("atomicLoad") }}
}
fn atomic_max_{{ X }}(i: u32, value: u32) -> u32 {
  {{ on_word("atomicMax", ", value") }}
}
fn atomic_add_{{ X }}(i: u32, value: u32) -> u32 {
  {{ on_word("atomicAdd", ", value") }}
}
