"""`wgk chat`: a conversation in the terminal, with Hugging Face's tokenizer and chat template."""

from __future__ import annotations

import argparse
import itertools
import json
import operator
import os
import secrets
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import wgk

# Where exporters put a decoder, the smallest first.
MODEL_NAMES = ("model_q4f16.onnx", "model_q4.onnx", "model.onnx", "decoder_model_merged.onnx")
SMALL_FILES = ["*.json", "*.jinja", "*.txt", "tokenizer.model"]


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("wgk chat", description="Talk to a language model.")
    add = parser.add_argument
    add("model", metavar="FOLDER", help="an exported model's folder, or its name on the Hub")
    add("--file", help="the .onnx file in it, if it has several")
    add("--system", help="a system message")
    add("--context", type=int, help="the most tokens in the conversation")
    add("--max-tokens", type=int, help="the most tokens in a reply")
    add("--temperature", type=float, default=0.0, help="0 always takes the likeliest token")
    add("--top-k", type=int, default=0)
    add("--top-p", type=float, default=1.0)
    add("--seed", type=int, default=secrets.randbits(63))
    add("--device", default="auto", help="auto, gpu, cpu or an index from `wgk devices`")
    return parser.parse_args(words)


def chosen_file(place: str, files: Iterable[str], asked: str | None) -> str:
    models = sorted(name for name in files if name.endswith(".onnx"))
    for wanted in [asked] if asked else MODEL_NAMES:
        found = [name for name in models if wanted in (name, PurePosixPath(name).name)]
        if len(found) == 1:
            return found[0]
    if len(models) == 1 and not asked:
        return models[0]
    if not models:
        raise wgk.ArgumentError(f"{place} has no .onnx file; export it with Optimum or GenAI")
    raise wgk.ArgumentError(f"choose one of the models in {place} with --file: {', '.join(models)}")


def locate(place: str, asked: str | None) -> tuple[Path, Path]:
    """The folder and the model's file, which are downloaded if `place` is no folder."""
    folder = Path(place)
    if folder.is_dir():
        files = (path.relative_to(folder).as_posix() for path in folder.rglob("*.onnx"))
        return folder, folder / chosen_file(place, files, asked)
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        file = chosen_file(place, list_repo_files(place), asked)
        folder = Path(snapshot_download(place, allow_patterns=[*SMALL_FILES, f"{file}*"]))
    except wgk.Error:
        raise
    except Exception as error:  # The Hub's errors and those of its HTTP library share no base.
        raise wgk.ArgumentError(f"{place} is no folder, and the Hub says: {error}") from error
    return folder, folder / file


def stop_tokens(folder: Path, tokenizer: Any) -> set[int]:
    """A chat model may end its turn with a token that only its configuration names."""
    found = [tokenizer.eos_token_id]
    for name in ("generation_config.json", "genai_config.json"):
        if (folder / name).exists():
            settings = json.loads((folder / name).read_bytes())
            ends = settings.get("model", settings).get("eos_token_id")
            found += ends if isinstance(ends, list) else [ends]
    return {token for token in found if token is not None}


class Chat:
    def __init__(self, options: argparse.Namespace) -> None:
        from transformers import AutoTokenizer

        folder, file = locate(options.model, options.file)
        self.options = options
        self.tokenizer = AutoTokenizer.from_pretrained(
            file.parent if (file.parent / "tokenizer_config.json").exists() else folder
        )
        if not self.tokenizer.chat_template:
            raise wgk.ArgumentError(f"{options.model} has no chat template; is it a base model?")
        self.stop = stop_tokens(folder, self.tokenizer)
        model = wgk.Model(file, wgk.Device(options.device))
        self.generator = wgk.Generator(model, options.context)
        self.opening = [{"role": "system", "content": options.system}] if options.system else []
        self.messages = list(self.opening)

    def answer(self, question: str) -> None:
        asked = [*self.messages, {"role": "user", "content": question}]
        tokens = self.tokenizer.apply_chat_template(
            asked, add_generation_prompt=True, return_dict=False
        )
        # The template may spell the past otherwise than the model did. Only the rest is read.
        same = map(operator.eq, tokens, self.generator.tokens)
        kept = sum(itertools.takewhile(bool, same))
        self.generator.rewind(kept)
        names = ("max_tokens", "temperature", "top_k", "top_p", "seed")
        settings = {name: getattr(self.options, name) for name in names}
        text = self.show(self.generator.generate(tokens[kept:], stop=self.stop, **settings))
        self.messages = [*asked, {"role": "assistant", "content": text}]

    def show(self, reply: Iterable[int]) -> str:
        """Prints the reply as it comes, until it ends or Ctrl-C cuts it short."""
        tokens: list[int] = []
        times = [time.perf_counter()]
        shown = text = ""
        try:
            for token in reply:
                times.append(time.perf_counter())
                tokens += [] if token in self.stop else [token]
                text = self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
                # A character may take several tokens.
                whole = text.rstrip("\N{REPLACEMENT CHARACTER}")
                print(whole[len(shown) :], end="", flush=True)
                shown = whole
        except KeyboardInterrupt:
            pass
        finally:
            print(text[len(shown) :])
        if len(times) > 2:
            rate = (len(times) - 2) / (times[-1] - times[1])
            first = f"the first after {times[1] - times[0]:.2f} s"
            print(f"[{len(times) - 1} tokens, {first}, then {rate:.1f} a second]", file=sys.stderr)
        return text

    def run(self) -> None:
        print("Type a message. /new starts afresh, and Ctrl-D leaves.", file=sys.stderr)
        while True:
            question = input("> " if sys.stdin.isatty() else "").strip()
            try:
                if question == "/new":
                    self.messages = list(self.opening)
                elif question:
                    self.answer(question)
            except wgk.UnsupportedError as error:
                print(f"wgk: {error}", file=sys.stderr)


def main(words: Sequence[str]) -> int:
    options = parse(words)
    # Otherwise transformers warns that PyTorch is missing.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        Chat(options).run()
    except (EOFError, KeyboardInterrupt):
        return 0
    except ImportError as error:
        print(f"wgk: chat needs wgk's extra [chat] to be installed ({error})", file=sys.stderr)
    except (wgk.Error, OSError, ValueError) as error:
        print(f"wgk: {error}", file=sys.stderr)
    return 2
