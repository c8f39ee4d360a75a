"""The distinct convolutions of three networks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class Layer(NamedTuple):
    """Pictures and kernels are square, and odd kernels are padded to keep the size."""

    batch: int
    size: int
    inputs: int
    outputs: int
    kernel: int = 1
    stride: int = 1
    groups: int = 1
    transposed: bool = False

    @property
    def name(self) -> str:
        kind = "t" if self.transposed else "d" if self.groups > 1 else "k"
        sizes = f"{self.batch}x{self.inputs}x{self.size}_to_{self.outputs}"
        return f"{sizes}_{kind}{self.kernel}s{self.stride}"

    @property
    def padding(self) -> int:
        return (self.kernel - 1) // 2

    @property
    def pictures(self) -> list[int]:
        return [self.batch, self.inputs, self.size, self.size]

    @property
    def weights(self) -> list[int]:
        """The shape in ONNX and in PyTorch."""
        channels = [self.outputs, self.inputs // self.groups]
        return [*(channels[::-1] if self.transposed else channels), self.kernel, self.kernel]


def resnet50(batch: int) -> Iterator[Layer]:
    yield Layer(batch, 224, 3, 64, 7, 2)
    size, channels = 56, 64
    for width, stride in ((64, 1), (128, 2), (256, 2), (512, 2)):
        yield Layer(batch, size, channels, width)
        yield Layer(batch, size, width, width, 3, stride)
        yield Layer(batch, size, channels, 4 * width, 1, stride)
        size, channels = size // stride, 4 * width
        yield Layer(batch, size, width, channels)
        yield Layer(batch, size, channels, width)
        yield Layer(batch, size, width, width, 3)


def mobilenet_v2(batch: int) -> Iterator[Layer]:
    yield Layer(batch, 224, 3, 32, 3, 2)
    size, channels = 112, 32
    # Each stage's channels, blocks and stride.
    stages = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for outputs, blocks, first_stride in stages:
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = channels if outputs == 16 else 6 * channels
            if wide != channels:
                yield Layer(batch, size, channels, wide)
            yield Layer(batch, size, wide, wide, 3, stride, groups=wide)
            size, channels = size // stride, outputs
            yield Layer(batch, size, wide, outputs)
    yield Layer(batch, size, channels, 1280)


def unet(batch: int) -> Iterator[Layer]:
    """With 64 to 1,024 channels, on a picture of 256 by 256."""
    for level in range(5):
        size, width = 256 >> level, 64 << level
        yield Layer(batch, size, width // 2 if level else 3, width, 3)
        yield Layer(batch, size, width, width, 3)
        if level < 4:
            yield Layer(batch, size // 2, 2 * width, width, 2, 2, transposed=True)
            yield Layer(batch, size, 2 * width, width, 3)
    yield Layer(batch, 256, 64, 2)


NETWORKS = {
    title: list(dict.fromkeys(layers))
    for title, layers in {
        "ResNet-50, 1 picture": resnet50(1),
        "ResNet-50, 16": resnet50(16),
        "MobileNetV2, 1": mobilenet_v2(1),
        "MobileNetV2, 16": mobilenet_v2(16),
        "U-Net, 1": unet(1),
    }.items()
}
