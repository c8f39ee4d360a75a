// Every function that the table of elementwise operators calls. The compiler keeps those in use.
{% include "shader/lib/whole.wgsl" %}
{% include "shader/lib/real.wgsl" %}
{% include "shader/lib/exponential.wgsl" %}
{% include "shader/lib/circular.wgsl" %}
{% include "shader/lib/cast.wgsl" %}
