"""Operators of language models that neither oracle runs on a CPU, as the nodes they stand for."""

import numpy as np


def add_gemm_fast_gelu(graph, x, w, bias=""):
    y = graph.add("FusedMatMul", x, w, domain="com.microsoft")
    graph.add("Gelu", graph.add("Add", y, bias) if bias else y, approximate="tanh")


def add_gemma_rotation(graph, emb, q, q_rot, k, k_rot):
    angles = graph.add("Unsqueeze", emb, graph.feed(np.array([1])))
    cos, sin = graph.add("Cos", angles), graph.add("Sin", angles)
    both = [
        graph.add("Add", graph.add("Mul", x, cos), graph.add("Mul", swapped, sin))
        for x, swapped in ((q, q_rot), (k, k_rot))
    ]
    batches = graph.feed(np.array([len(graph.feeds[q])] * 2))
    graph.add("Split", graph.add("Concat", *both, axis=0), batches, count=2)


SPELLED_OUT = {"GemmFastGelu": add_gemm_fast_gelu, "GemmaRotaryEmbedding": add_gemma_rotation}
