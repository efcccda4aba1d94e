"""The name model: DistilBERT, trained on CoNLL-2003, on onnxruntime. It is fetched and converted on first use."""

import functools
import hashlib
import json
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gatewright.errors import SetupError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

REPOSITORY = "dslim/distilbert-NER"
REVISION = "dfa2838a127384aabb82ed7719e16dab84c42a2a"
"""The commit of the model that is used. Another might find other names, and so change what is redacted."""
FILES = ("config.json", "tokenizer.json", "model.safetensors")
FOLDER_VARIABLE = "GATEWRIGHT_NAME_MODEL"
GRAPH_VERSION = 1
"""The version of `onnx_export`'s output. Raising it has cached graphs built again."""


class Word(NamedTuple):
    """A word of a text, as the model tagged it."""

    start: int
    end: int
    label: str
    """The likeliest label: PER (a person), LOC (a place), ORG (an organisation), MISC, or O (no name)."""
    person_chance: float
    """The chance that the word is a person's name."""


class NameModel:
    """Tags the words of a text as names of people, places and organisations."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._folder = folder
        self._config = json.loads((folder / "config.json").read_bytes())
        self._labels = [label.rpartition("-")[2] for _, label in sorted(self._config["id2label"].items())]
        tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
        encode = Tokenizer.from_str(tokenizer).compile().encode
        self._token_ids = functools.lru_cache(100_000)(lambda word: list(encode(word).ids)[1:-1])
        self.vocabulary: dict[str, int] = json.loads(tokenizer)["model"]["vocab"]

    def start(self) -> None:
        """Load the weights, so that threads which then call `tag` do not each load them."""
        _ = self._session

    def tag(self, text: str) -> list[Word]:
        """Tag the words of one text. In a batch, the 8-bit scales would make the answer depend on the other texts."""
        import numpy as np

        ids = [self.vocabulary["[CLS]"]]
        first_tokens = []  # Each word, with the index of the token whose label it takes.
        for word in re.finditer(r"[^\W_]+|\S", text):
            if token_ids := self._token_ids(word[0]):
                first_tokens.append((word, len(ids)))
                ids += token_ids
        ids.append(self.vocabulary["[SEP]"])
        inputs = {"ids": np.array([ids], np.int64), "places": np.arange(len(ids), dtype=np.int64)[None]}
        odds = np.exp(self._session.run(None, inputs)[0][0])
        likeliest = odds.argmax(axis=1).tolist()
        is_person = [label == "PER" for label in self._labels]
        chances = (odds[:, is_person].sum(axis=1) / odds.sum(axis=1)).tolist()
        return [Word(*word.span(), self._labels[likeliest[index]], chances[index]) for word, index in first_tokens]

    @functools.cached_property
    def _session(self) -> "InferenceSession":
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead.
        try:
            return onnxruntime.InferenceSession(self._graph_file(), options, ["CPUExecutionProvider"])
        except Exception as error:
            raise _unavailable(error) from None

    def _graph_file(self) -> Path:
        """Return the cached ONNX file of the weights, and build it first if there is none."""
        weights = (self._folder / "model.safetensors").resolve()
        stamp = f"{GRAPH_VERSION} {weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gatewright"
        path = cache / f"names-{hashlib.sha256(stamp.encode()).hexdigest()[:16]}.onnx"
        if not path.exists():
            from gatewright.privacy.onnx_export import build_graph

            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as temporary:
                draft = Path(temporary) / path.name
                draft.write_bytes(build_graph(weights, self._config))
                draft.replace(path)
        return path


def load_model(folder: str | None) -> NameModel:
    """Load the model from the folder that the environment names, or else from `folder`, or else from Hugging Face."""
    return _load(os.environ.get(FOLDER_VARIABLE) or folder)


@functools.cache
def _load(folder: str | None) -> NameModel:
    try:
        return NameModel(Path(folder) if folder else fetch_model())
    except Exception as error:
        raise _unavailable(error) from None


def fetch_model() -> Path:
    """Return the folder of the pinned revision in Hugging Face's cache. Only files that it lacks are downloaded."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for name in FILES:
        cached = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
        path = cached if isinstance(cached, str) else hf_hub_download(REPOSITORY, name, revision=REVISION)
    return Path(path).parent


def _unavailable(error: Exception) -> SetupError:
    return SetupError(
        f"The model that finds names could not be loaded ({type(error).__name__}), so nothing was written. "
        f"Download {', '.join(FILES)} of {REPOSITORY} (revision {REVISION}) from Hugging Face, "
        f"and name their folder in {FOLDER_VARIABLE} or in `privacy.model`."
    )
