    {% for r in range(TO - FROM) %}
    {% set i = FROM + r %}
    {% for j in range(ACROSS) %}
    sums{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(x{{ i }}, y{{ j }}, sums{{ i }}_{{ j }});
    {% endfor %}
    {% endfor %}
