"""Usage: pack_wasm.py MODULE.wasm

Replaces an Emscripten module with MODULE.wasm.lzma, which is a fifth smaller than gzip makes it.
web/src/lzma.ts unpacks it.
"""

import lzma
import sys
from pathlib import Path

# Wasm has no alignment, so a byte's position tells nothing about it.
FILTER = {"id": lzma.FILTER_LZMA1, "lc": 3, "lp": 0, "pb": 0}
SIZE_FIELD = slice(5, 13)


def pack(module: Path) -> None:
    plain = module.read_bytes()
    packed = bytearray(lzma.compress(plain, lzma.FORMAT_ALONE, filters=[FILTER]))
    packed[SIZE_FIELD] = len(plain).to_bytes(8, "little")
    target = module.with_suffix(".wasm.lzma")
    target.write_bytes(packed)
    module.unlink()
    # Bundlers take every file that the module's JavaScript names.
    loader = module.with_suffix(".js")
    script = loader.read_text("utf-8").replace(f'"{module.name}"', f'"{target.name}"')
    loader.write_text(script, "utf-8")


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
