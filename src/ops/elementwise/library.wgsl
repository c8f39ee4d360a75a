// Every function that the family's table calls. The compiler keeps only those in use.
{% include "elementwise/whole.wgsl" %}
{% include "elementwise/real.wgsl" %}
{% include "elementwise/exponential.wgsl" %}
{% include "elementwise/circular.wgsl" %}
{% include "elementwise/cast.wgsl" %}
