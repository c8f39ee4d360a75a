import sys
from pathlib import Path

# For onnx_node. It goes last, so that no other module there hides one of the tests'.
sys.path.append(str(Path(__file__).parents[3] / "bench/peers"))
