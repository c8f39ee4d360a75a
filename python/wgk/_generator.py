from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator

from wgk import _core
from wgk._errors import ArgumentError
from wgk._model import Model


def _whole(name: str, value: int) -> int:
    number = operator.index(value)
    if abs(number) >= 2**63:
        raise ArgumentError(f"{name} is {number}; expected a number that fits 64 bits")
    return number


class Generator:
    """One conversation with a language model, in token ids.

    `model` is a decoder as ONNX Runtime GenAI's builder or Optimum exports it. `context` is the
    most tokens in the conversation: by default 4,096, or the model's own limit if that is lower.
    """

    def __init__(self, model: Model, context: int | None = None) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"model is a {type(model).__name__}; expected a wgk.Model")
        limit = None if context is None else _whole("context", context)
        self._core = _core.Generator.open(model._core, limit)
        self._turn = object()

    @property
    def tokens(self) -> list[int]:
        """The prompts and replies so far."""
        return self._core.tokens()

    @property
    def context(self) -> int:
        return self._core.context()

    def generate(
        self,
        prompt: Iterable[int] = (),
        *,
        max_tokens: int | None = None,
        stop: Iterable[int] = (),
        temperature: float = 0.0,
        top_k: int = 0,
        top_p: float = 1.0,
        seed: int = 0,
    ) -> Iterator[int]:
        """Adds `prompt` to the conversation, and yields the reply, which joins it token by token.

        A token of `stop` is the reply's last. To cancel, stop iterating. A temperature of 0 always
        takes the likeliest token. Otherwise it draws from the `top_k` likeliest, or all for 0, and
        of those from the fewest whose probabilities add up to `top_p`.
        """
        if isinstance(prompt, (str, bytes)):
            raise TypeError("prompt is text; expected the token ids that a tokenizer gives")
        sampling = _core.Sampling(
            None if max_tokens is None else _whole("max_tokens", max_tokens),
            [_whole("a stop token", token) for token in stop],
            float(temperature),
            _whole("top_k", top_k),
            float(top_p),
            operator.index(seed) % 2**64,
        )
        self._core.start([_whole("a token", token) for token in prompt], sampling)
        self._turn = object()
        return self._reply(self._turn)

    def rewind(self, length: int) -> None:
        """Ends any reply, and keeps only the first `length` tokens, which are not read again."""
        self._core.rewind(_whole("length", length))

    def _reply(self, turn: object) -> Iterator[int]:
        while turn is self._turn and (token := self._core.next()) is not None:
            yield token
