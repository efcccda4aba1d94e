"""Picks the runs that are worth a curator's time, from a stream of any length."""

import heapq
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from gatewright.datasets.duplicates import originals, words_of
from gatewright.runs import Case, Run, digest

VIOLATION, ERROR, FEEDBACK, EFFORT, SPREAD = range(5)
"""Ranks, in the order in which they are kept."""
SMALL_TALK = frozenset(
    """a afternoon again all alright appreciate are awesome bye cheers cool day else evening fine for good goodbye got
    great have hello help hey hi how is it its just later lot morning much nice night no nope nothing ok okay perfect
    see so sounds sure thank thanks that thats the there thx too very welcome yeah yep yes you your 👍 🙏
    hallo danke tschüss ja nein bonjour merci salut oui hola
    gracias adiós sí ciao grazie olá obrigado привет спасибо""".split()  # noqa: SIM905
)
UNSPACED_SMALL_TALK = ("你好", "谢谢", "再见", "こんにちは", "ありがとう", "ありがとうございます")
MIN_POOL = 3000
FEATURES = 2048


class Pick(NamedTuple):
    run: Run
    rank: int
    why: str
    clause: str | None = None


def is_small_talk(run: Run) -> bool:
    """A turn with a tool call never is: most turns that write begin with "yes"."""
    words = words_of(run.query or "") if len(run.query or "") < 60 and not run.calls else None
    return words is not None and (SMALL_TALK.issuperset(words) or "".join(words) in UNSPACED_SMALL_TALK)


def ranked(run: Run, violated: Sequence[str]) -> Pick:
    """`violated` holds the clauses that it failed, gravest first."""
    calls = run.calls or []
    failed = sum(call.ok is False for call in calls)
    if violated:
        return Pick(run, VIOLATION, f"It violated {', '.join(violated)}.", violated[0])
    if run.error is not None:
        return Pick(run, ERROR, "It ended in an error.")
    if any(_is_bad_feedback(name, value) for name, value in run.scores.items()):
        return Pick(run, FEEDBACK, "The user's feedback was bad.")
    if (
        failed
        or len(calls) >= 10
        or (len(calls) > 2 and max(Counter(digest([c.name, c.args]) for c in calls).values()) > 2)
    ):
        return Pick(run, EFFORT, f"It took unusual effort: {len(calls)} tool calls, of which {failed} failed.")
    return Pick(run, SPREAD, "It widens the kinds of question.")


def _is_bad_feedback(name: str, value: Any) -> bool:
    if not re.search("feedback|thumb|rating|stars|csat", name, re.IGNORECASE):
        return False
    if isinstance(value, int | float):
        return value <= (2 if re.search("rating|stars|csat", name, re.IGNORECASE) else 0)
    return re.search("down|negative|bad|dislike|false|fail", str(value), re.IGNORECASE) is not None


class Sampler:
    """Holds a bounded, even sample of the distinct runs of each rank, and counts what it lets go."""

    def __init__(self, limit: int) -> None:
        self._limit, self._size = limit, max(MIN_POOL, 5 * limit)
        self._pools: list[dict[int, Pick]] = [{} for _ in range(SPREAD + 1)]
        self.dropped: Counter[str] = Counter()

    def offer(self, pick: Pick) -> None:
        pool = self._pools[pick.rank]
        case = _likeness(pick)
        key = int(digest([words_of(case.query or ""), case.context])[:15], 16)
        if pool.setdefault(key, pick) is not pick:
            self.dropped["duplicate"] += 1
        elif len(pool) >= self._size * 5 // 4:
            for extra in heapq.nlargest(len(pool) - self._size, pool):
                del pool[extra]
                self.dropped["over_limit"] += 1

    def chosen(self, known: Sequence[str]) -> list[Pick]:
        """By rank; and within one, what is least like the `known` questions and those chosen before."""
        picks = [pick for pool in self._pools for pick in pool.values()]
        distinct = [
            pick for pick, first in zip(picks, originals(list(map(_likeness, picks))), strict=True) if first is None
        ]
        chosen = distinct if len(distinct) <= self._limit else _farthest_first(distinct, known, self._limit)
        self.dropped.update(duplicate=len(picks) - len(distinct), over_limit=len(distinct) - len(chosen))
        return chosen


def _likeness(pick: Pick) -> Case:
    """A bare "yes" means what the message before it asked."""
    run = pick.run
    before = next((message.text for message in reversed(run.history) if message.role == "assistant"), None)
    earlier = [message.text for message in run.messages if message.role == "user"][:-1]
    return Case(
        query=run.query, context=[pick.rank, pick.clause, before, earlier, [call.name for call in run.calls or ()]]
    )


def _farthest_first(picks: list[Pick], known: Sequence[str], limit: int) -> list[Pick]:
    import numpy as np

    texts = [
        " ".join([*(m.text for m in p.run.messages if m.role == "user"), *(c.name for c in p.run.calls or ())])
        for p in picks
    ]
    vectors = _vectors([*texts, *known[-MIN_POOL:]])
    own, ranks = vectors[: len(picks)], np.array([pick.rank for pick in picks])
    likeness = (own @ vectors[len(picks) :].T).max(axis=1, initial=0)
    chosen = []
    for _ in range(limit):
        place = int((2 * ranks + likeness).argmin())
        chosen.append(picks[place])
        likeness = np.maximum(likeness, own @ own[place])
        likeness[place] = np.inf
    return chosen


def _vectors(texts: list[str]) -> Any:
    """TF-IDF over word stems, hashed. Numbers and words that occur once say nothing of the kind of question."""
    import numpy as np

    stems = [{word[:6] for word in words_of(text) if not word[-1].isdigit()} for text in texts]
    counts = Counter(stem for found in stems for stem in found)
    vectors = np.zeros((len(texts), FEATURES), np.float32)
    for row, found in enumerate(stems):
        for stem in found:
            vectors[row, zlib.crc32(stem.encode(errors="replace")) % FEATURES] += np.log(len(texts) / counts[stem]) * (
                counts[stem] > 1
            )
    vectors[:, 0] += 1e-3
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
