{% if factor == 0 %}
{% set X = "a" %}
{% set ORIGIN = "row" %}
{% set SIDE = TILE_M %}
{% set ALONG_K = A_ALONG_K %}
{% set TURNED = A_TURNED %}
{% set PITCH = A_PITCH %}
{% else %}
{% set X = "b" %}
{% set ORIGIN = "column" %}
{% set SIDE = TILE_N %}
{% set ALONG_K = B_ALONG_K %}
{% set TURNED = B_TURNED %}
{% set PITCH = B_PITCH %}
{% endif %}
{% set LINES = ALONG_K * SIDE + (1 - ALONG_K) * TILE_K %}
{% set RUNS = SIDE * TILE_K // LINES // RUN %}
{% set RUN_STEP = RUN - (RUN - 1) * (factor == 1 and SPREAD and not ALONG_K) %}
{% set STACK = 1 + 3 * TURNED %}
{% set LINES_PER_LOAD = THREADS // RUNS * STACK %}
{% set LOADS = max(LINES // LINES_PER_LOAD, 1) * STACK %}
