// Compiles only where the device really has the features that its adapter listed.
{% if F16 %}
enable f16;
{% endif %}
{% if SUBGROUPS %}
enable subgroups;
{% endif %}

@compute @workgroup_size(1)
fn main() {}
