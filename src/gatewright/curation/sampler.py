"""Picks the runs that are worth a curator's time, from a stream of any length."""

import heapq
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatewright.datasets.duplicates import originals, words_of
from gatewright.runs import Call, Case, Json, Run, digest

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

VIOLATION, ERROR, FEEDBACK, EFFORT, SPREAD = range(5)
"""The ranks of runs. A run of a lower rank is kept before any of a higher one."""
SMALL_TALK = frozenset(
    """a afternoon again all alright appreciate are awesome bye cheers cool day else evening fine for good goodbye got
    great have hello help hey hi how is it its just later lot morning much nice night no nope nothing ok okay perfect
    see so sounds sure thank thanks that thats the there thx too very welcome yeah yep yes you your 👍 🙏
    hallo danke tschüss ja nein bonjour merci salut oui hola
    gracias adiós sí ciao grazie olá obrigado привет спасибо""".split()  # noqa: SIM905
)
UNSPACED_SMALL_TALK = ("你好", "谢谢", "再见", "こんにちは", "ありがとう", "ありがとうございます")
MAX_SMALL_TALK_LENGTH = 60
MIN_POOL = 3000
"""Each rank holds at least this many runs to choose from, if the stream has them."""
FEATURES = 2048
"""The length of the vector into which a question's words are hashed."""


class Pick(NamedTuple):
    """A run that may be worth a curator's time, and the reason."""

    run: Run
    rank: int
    why: str
    clause: str | None = None
    """The gravest clause that the run violated."""


def is_small_talk(run: Run) -> bool:
    """Say whether a run is a mere greeting or thanks. One with a tool call never is: most writes follow a "yes"."""
    query = run.query or ""
    if run.calls or len(query) >= MAX_SMALL_TALK_LENGTH:
        return False
    words = words_of(query)
    return SMALL_TALK.issuperset(words) or "".join(words) in UNSPACED_SMALL_TALK


def ranked(run: Run, violated: Sequence[str]) -> Pick:
    """Give a run its rank and the reason for it. `violated` holds the clauses that it failed, gravest first."""
    if violated:
        return Pick(run, VIOLATION, f"It violated {', '.join(violated)}.", violated[0])
    if run.error is not None:
        return Pick(run, ERROR, "It ended in an error.")
    if any(_is_bad_feedback(name, value) for name, value in run.scores.items()):
        return Pick(run, FEEDBACK, "The user's feedback was bad.")
    calls = run.calls or []
    failed = sum(call.ok is False for call in calls)
    if failed or len(calls) >= 10 or _has_call_made_thrice(calls):
        return Pick(run, EFFORT, f"It took unusual effort: {len(calls)} tool calls, of which {failed} failed.")
    return Pick(run, SPREAD, "It widens the kinds of question.")


def _has_call_made_thrice(calls: Sequence[Call]) -> bool:
    return len(calls) >= 3 and max(Counter(digest([call.name, call.args]) for call in calls).values()) >= 3


def _is_bad_feedback(name: str, value: Json) -> bool:
    """Say whether a score of a run is a user's feedback, and is bad: two stars or fewer, or a thumb down."""
    is_rating = re.search("rating|stars|csat", name, re.IGNORECASE)
    if not (is_rating or re.search("feedback|thumb", name, re.IGNORECASE)):
        return False
    if isinstance(value, int | float):
        return value <= (2 if is_rating else 0)
    return re.search("down|negative|bad|dislike|false|fail", str(value), re.IGNORECASE) is not None


class Sampler:
    """Holds a bounded, even sample of the distinct runs of each rank, and counts what it lets go."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._pool_size = max(MIN_POOL, 5 * limit)
        self._pools: list[dict[int, Pick]] = [{} for _ in range(SPREAD + 1)]
        """The picks of each rank, by hash. Keeping the lowest hashes gives an even sample of the whole stream."""
        self.dropped: Counter[str] = Counter()

    def offer(self, pick: Pick) -> None:
        """Add a pick to the pool of its rank, unless it repeats one. A pool that is a quarter too big is cut back."""
        pool = self._pools[pick.rank]
        case = _as_comparable_case(pick)
        key = int(digest([words_of(case.query or ""), case.context])[:15], 16)
        if pool.setdefault(key, pick) is not pick:
            self.dropped["duplicate"] += 1
        elif len(pool) >= self._pool_size * 5 // 4:
            for surplus in heapq.nlargest(len(pool) - self._pool_size, pool):
                del pool[surplus]
                self.dropped["over_limit"] += 1

    def chosen(self, known: Sequence[str]) -> list[Pick]:
        """Choose by rank, and within a rank what is least like the `known` questions and those chosen before."""
        picks = [pick for pool in self._pools for pick in pool.values()]
        repeated = originals([_as_comparable_case(pick) for pick in picks])
        distinct = [pick for pick, original in zip(picks, repeated, strict=True) if original is None]
        chosen = distinct if len(distinct) <= self._limit else _farthest_first(distinct, known, self._limit)
        self.dropped.update(duplicate=len(picks) - len(distinct), over_limit=len(distinct) - len(chosen))
        return chosen


def _as_comparable_case(pick: Pick) -> Case:
    """Make the case by which a pick's duplicates are found. It has context, since "yes" means what was asked before."""
    run = pick.run
    last_reply = next((message.text for message in reversed(run.history) if message.role == "assistant"), None)
    earlier_questions = _user_texts(run)[:-1]
    return Case(query=run.query, context=[pick.rank, pick.clause, last_reply, earlier_questions, _tool_names(run)])


def _user_texts(run: Run) -> list[str]:
    return [message.text for message in run.messages if message.role == "user"]


def _tool_names(run: Run) -> list[str]:
    return [call.name for call in run.calls or ()]


def _farthest_first(picks: list[Pick], known: Sequence[str], limit: int) -> list[Pick]:
    """Take, `limit` times, the pick of the lowest rank that is least like all that is known or already taken."""
    import numpy as np

    texts = [" ".join([*_user_texts(pick.run), *_tool_names(pick.run)]) for pick in picks]
    vectors = _vectors([*texts, *known[-MIN_POOL:]])
    pick_vectors, known_vectors = vectors[: len(picks)], vectors[len(picks) :]
    ranks = np.array([pick.rank for pick in picks])
    likeness = (pick_vectors @ known_vectors.T).max(axis=1, initial=0)
    chosen = []
    for _ in range(limit):
        index = int((2 * ranks + likeness).argmin())  # Likeness is at most 1, so it never outweighs a rank.
        chosen.append(picks[index])
        likeness = np.maximum(likeness, pick_vectors @ pick_vectors[index])
        likeness[index] = np.inf
    return chosen


def _vectors(texts: list[str]) -> "NDArray[np.float32]":
    """Make a unit vector of each text, by TF-IDF over hashed word stems.

    Numbers, and words that occur once, are left out: they say nothing of the kind of question.
    """
    import numpy as np

    stems_of_texts = [{word[:6] for word in words_of(text) if not word[-1].isdigit()} for text in texts]
    counts = Counter(stem for stems in stems_of_texts for stem in stems)
    vectors = np.zeros((len(texts), FEATURES), np.float32)
    for row, stems in enumerate(stems_of_texts):
        for stem in stems:
            if counts[stem] > 1:
                column = zlib.crc32(stem.encode(errors="replace")) % FEATURES
                vectors[row, column] += np.log(len(texts) / counts[stem])
    vectors[:, 0] += 1e-3  # No vector may have the length zero.
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
