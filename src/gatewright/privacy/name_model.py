"""The name model: DistilBERT, trained on CoNLL-2003, on onnxruntime. It is fetched and converted on first use."""

import functools
import hashlib
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.errors import SetupError

REPOSITORY = "dslim/distilbert-NER"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
FOLDER_VARIABLE = "GATEWRIGHT_NAME_MODEL"
GRAPH_VERSION = 1


class Word(NamedTuple):
    start: int
    end: int
    label: str
    """PER, LOC, ORG, MISC or O."""
    person: float
    """The chance that it is a person's name."""


class NameModel:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._folder = folder
        self._config = json.loads((folder / "config.json").read_bytes())
        self._labels = [label.rpartition("-")[2] for _, label in sorted(self._config["id2label"].items())]
        tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
        encode = Tokenizer.from_str(tokenizer).compile().encode
        self._pieces = functools.lru_cache(100_000)(lambda word: list(encode(word).ids)[1:-1])
        self.vocabulary: dict[str, int] = json.loads(tokenizer)["model"]["vocab"]

    def tag(self, text: str) -> list[Word]:
        """One text at a time: in a batch, the 8-bit scales would make the answer depend on the other texts."""
        import numpy as np

        ids, firsts = [self.vocabulary["[CLS]"]], []
        for word in re.finditer(r"[^\W_]+|\S", text):
            if pieces := self._pieces(word[0]):
                firsts.append((word, len(ids)))
                ids += pieces
        ids.append(self.vocabulary["[SEP]"])
        feed = {"ids": np.array([ids], np.int64), "places": np.arange(len(ids), dtype=np.int64)[None]}
        odds = np.exp(self.session.run(None, feed)[0][0])
        best = odds.argmax(axis=1).tolist()
        person = (odds[:, [label == "PER" for label in self._labels]].sum(axis=1) / odds.sum(axis=1)).tolist()
        return [Word(*word.span(), self._labels[best[index]], person[index]) for word, index in firsts]

    @functools.cached_property
    def session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead.
        try:
            return onnxruntime.InferenceSession(self._graph(), options, ["CPUExecutionProvider"])
        except Exception as error:
            raise _unavailable(error) from None

    def _graph(self) -> Path:
        weights = (self._folder / "model.safetensors").resolve()
        stamp = f"{GRAPH_VERSION} {weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gatewright"
        path = cache / f"names-{hashlib.sha256(stamp.encode()).hexdigest()[:16]}.onnx"
        if not path.exists():
            from gatewright.privacy.onnx_export import build_graph

            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as temporary:
                (made := Path(temporary) / path.name).write_bytes(build_graph(weights, self._config))
                made.replace(path)
        return path


def load_model(folder: str | None) -> NameModel:
    return _load(os.environ.get(FOLDER_VARIABLE) or folder)


@functools.cache
def _load(folder: str | None) -> NameModel:
    try:
        return NameModel(Path(folder) if folder else _fetched())
    except Exception as error:
        raise _unavailable(error) from None


def _fetched() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = {name: try_to_load_from_cache(REPOSITORY, name) for name in FILES}
    paths = [path if isinstance(path, str) else hf_hub_download(REPOSITORY, name) for name, path in cached.items()]
    return Path(paths[0]).parent


def _unavailable(error: Exception) -> SetupError:
    return SetupError(
        f"The model that finds names could not be loaded ({type(error).__name__}), so nothing was written. "
        f"Download {', '.join(FILES)} of {REPOSITORY} from Hugging Face, and name their folder in "
        f"{FOLDER_VARIABLE} or in `privacy.model`."
    )
