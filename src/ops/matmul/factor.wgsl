{% if factor == 0 %}
{% set X = "a" %}
{% set ORIGIN = "row" %}
{% set SIDE = TILE_M %}
{% set ALONG_K = A_ALONG_K %}
{% set TURNED = A_TURNED %}
{% set PITCH = A_PITCH %}
{% set ALIGNED = A_ALIGNED %}
{% else %}
{% set X = "b" %}
{% set ORIGIN = "column" %}
{% set SIDE = TILE_N %}
{% set ALONG_K = B_ALONG_K %}
{% set TURNED = B_TURNED %}
{% set PITCH = B_PITCH %}
{% set ALIGNED = B_ALIGNED %}
{% endif %}
{% set UNIT = 1 + (RUN - 1) * (COUNTS_RUNS and ALIGNED) %}
{% set SINGLY = TURNED and not ALIGNED %}
{% set WIDTH = RUN - (RUN - 1) * SINGLY %}
{% set LINES = ALONG_K * SIDE + (1 - ALONG_K) * TILE_K %}
{% set RUNS = SIDE * TILE_K // LINES // WIDTH %}
{% set RUN_STEP = WIDTH - (WIDTH - 1) * (factor == 1 and SPREAD and not ALONG_K) %}
{% set STACK = 1 + 3 * TURNED %}
{% set STACKS = LINES // STACK %}
{% set STACKS_PER_LOAD = THREADS // RUNS %}
{% set LOADS = max(STACKS // STACKS_PER_LOAD, 1) * STACK %}
{% if factor == 1 and SPREAD and TURNED %}
{% set STACK_STEP = 1 %}
{% set LINE_STEP = STACKS %}
{% else %}
{% set STACK_STEP = STACK %}
{% set LINE_STEP = 1 %}
{% endif %}
{% set LOAD_STEP = STACKS_PER_LOAD * STACK_STEP %}
