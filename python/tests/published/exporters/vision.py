"""PyTorch's exports: ResNet-18 with its weights, and small seeded networks of other kinds."""

import sys
from pathlib import Path

import skimage.data
import torch
import transformers as t
from huggingface_hub import hf_hub_download
from PIL import Image
from torch import nn

RESNET18 = "microsoft/resnet-18"
PICTURE, SOUND = (1, 3, 64, 64), (1, 1600)
ENCODER = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
STAGES = {"hidden_sizes": [8, 16, 24, 32], "depths": [1, 1, 1, 1]}
ALL_STAGES = {"out_indices": [1, 2, 3, 4]}


class MobileNetV3(nn.Module):
    """Its stem and one block, since transformers lacks it."""

    def __init__(self):
        super().__init__()

        def layer(before, after, kernel, **settings):
            conv = nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=False, **settings)
            return nn.Sequential(conv, nn.BatchNorm2d(after), nn.Hardswish())

        self.stem = layer(3, 16, 3, stride=2)
        self.expand = nn.Sequential(layer(16, 72, 1), layer(72, 72, 5, groups=72))
        squeeze = [nn.AdaptiveAvgPool2d(1), nn.Conv2d(72, 24, 1), nn.ReLU()]
        self.gate = nn.Sequential(*squeeze, nn.Conv2d(24, 72, 1), nn.Hardsigmoid())
        self.project = layer(72, 16, 1)[:2]

    def forward(self, x):
        x = self.stem(x)
        wide = self.expand(x)
        return (x + self.project(wide * self.gate(wide)),)


def networks():
    """Each with its input's shape."""
    yield MobileNetV3(), PICTURE
    yield t.MobileNetV2Model(t.MobileNetV2Config(depth_multiplier=0.25)), PICTURE
    yield t.ConvNextV2Model(t.ConvNextV2Config(**STAGES)), PICTURE
    swin = t.SwinConfig(embed_dim=16, depths=[2, 2], num_heads=[1, 2], window_size=3)
    yield t.SwinModel(swin), PICTURE
    segformer = t.SegformerConfig(**STAGES, num_attention_heads=[1] * 4, decoder_hidden_size=16)
    yield t.SegformerForSemanticSegmentation(segformer), PICTURE
    dino = t.Dinov2Config(
        **ENCODER, **ALL_STAGES, num_hidden_layers=4, image_size=42, reshape_hidden_states=False
    )
    depth = t.DepthAnythingConfig(
        backbone_config=dino,
        reassemble_hidden_size=32,
        neck_hidden_sizes=STAGES["hidden_sizes"],
        fusion_hidden_size=16,
        head_hidden_size=8,
    )
    depth_anything = t.DepthAnythingForDepthEstimation(depth)
    depth_anything.head.activation2 = nn.Identity()  # With seeded weights, it leaves only zeros.
    yield depth_anything, (1, 3, 56, 56)
    detr = t.DetrConfig(
        backbone_config=t.ResNetConfig(**STAGES, **ALL_STAGES, embedding_size=8),
        d_model=32,
        num_queries=5,
        **{f"{part}_layers": 1 for part in ("encoder", "decoder")},
        **{f"{part}_ffn_dim": 64 for part in ("encoder", "decoder")},
    )
    yield t.DetrForObjectDetection(detr), PICTURE
    wav2vec2 = t.Wav2Vec2Config(
        **ENCODER, num_hidden_layers=2, conv_dim=[16] * 7, num_conv_pos_embeddings=16
    )
    yield t.Wav2Vec2ForCTC(wav2vec2), SOUND


class FirstOutput(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x)[0]


def export(network, shape, file, names=("x", "y"), *, dynamo=False):
    """The older exporter, which Optimum uses, leaves the batch free."""
    ports = {"input_names": names[:1], "output_names": names[1:]}
    free = {} if dynamo else {"dynamic_axes": {name: {0: "batch"} for name in names}}
    example = (torch.randn(shape),)
    torch.onnx.export(FirstOutput(network).eval(), example, file, dynamo=dynamo, **ports, **free)


def seeded(network, shape):
    """With weights that keep the input's effect alive in every layer."""
    network.eval().requires_grad_(False)
    for weight in network.parameters():
        if weight.ndim == 1:
            weight += 0.2 * torch.randn_like(weight)
        else:
            weight.normal_(0, weight[0].numel() ** -0.5)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum, layer.training = 1, True
    network(torch.randn(4, *shape[1:]))
    return network


def main(folder):
    resnet = t.ResNetForImageClassification.from_pretrained(RESNET18)
    resnet.config.save_pretrained(folder / "resnet18")
    hf_hub_download(RESNET18, "preprocessor_config.json", local_dir=folder / "resnet18")
    names = ("pixel_values", "logits")
    export(resnet, (1, 3, 224, 224), folder / "resnet18/model.onnx", names, dynamo=True)
    Image.fromarray(skimage.data.coffee()).save(folder / "coffee.png")

    torch.manual_seed(0)
    for network, shape in networks():
        export(seeded(network, shape), shape, folder / f"{type(network).__name__}.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
