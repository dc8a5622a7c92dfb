"""A chapter's title and lead, which are held to its speech more strictly than a lesson's.

ClipSum learned from whole lessons, so it finds a task in any aside: "Clean a stereo microscope",
where the speaker only uses one. A chapter without a sure candidate is named by its key phrases.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from stepgist.notes.grammar import ACTIONS
from stepgist.notes.overview.checks import Evidence, topics_of
from stepgist.notes.overview.digest import COMMON_TERMS
from stepgist.notes.overview.selection import Overview, checked_overview, subject_of
from stepgist.notes.pointer.tidying import sentence_case
from stepgist.notes.seq2seq.generator import Draft
from stepgist.transcripts.words import stem, terms

# With fewer notes the model has too little to go by. Chosen on validation lessons.
_FEWEST_NOTES = 3
# A second phrase of one word must be said so often.
_FEWEST_MENTIONS = 3
_TASK_VERB = re.compile(r"\b[Hh]ow to (\S+)")
# These end a phrase, as the words that are no terms do.
_LINKS = frozenset("around down must off out over should through under up via without".split())


def chapter_overview(draft: Draft, evidence: Evidence) -> Overview:
    leads = [others[0] for others, _ in map(topics_of, draft.summaries) if others]
    candidates = [*draft.titles, *leads]
    verbs = {stem(verb.lower()) for verb in (*ACTIONS, *_TASK_VERB.findall(" ".join(candidates)))}

    def verb_and_thing(text: str) -> tuple[str, str]:
        subject = subject_of(text).removeprefix("How to ")
        first, _, rest = subject.partition(" ")
        return (first, rest) if stem(first.lower()) in verbs else ("", subject)

    def is_sure(text: str) -> bool:
        verb, thing = verb_and_thing(text)
        signs = evidence.says(f"{verb} {thing}"), len(evidence.notes) >= _FEWEST_NOTES
        return all(signs) if verb else any(signs)

    overview = checked_overview(draft, evidence, is_sure)
    things = [verb_and_thing(text)[1] for text in candidates]
    return overview._replace(
        title=overview.title or _key_phrases(things, evidence.speech),
        # The title stands right above it.
        lead="" if overview.lead == f"{overview.title}." else overview.lead,
    )


def _key_phrases(candidates: Sequence[str], speech: str) -> str:
    """One or two phrases of `candidates` that were said word for word, and are named most."""
    said = Counter(term for term in terms(speech) if term not in COMMON_TERMS)
    named = Counter(phrase for text in candidates for phrase in _phrases(text, speech))
    mentions = {phrase: sum(said[term] for term in set(terms(phrase))) for phrase in named}
    ranked = sorted(filter(mentions.get, named), key=lambda p: -named[p] * mentions[p])
    seconds = [
        phrase
        for phrase in ranked[1:]
        if set(terms(phrase)).isdisjoint(terms(ranked[0]))
        and (" " in phrase or mentions[phrase] >= _FEWEST_MENTIONS)
    ]
    return sentence_case(" and ".join(ranked[:1] + seconds[:1]))


def _phrases(text: str, speech: str) -> Iterator[str]:
    """The longest runs of words of content in `text` that `speech` has too, in its spelling."""
    words = [word.strip(",.:;") for word in text.split()]
    start = 0
    while start < len(words):
        end, phrase = start, ""
        while end < len(words) and terms(words[end]) and words[end].lower() not in _LINKS:
            run = re.escape(" ".join(words[start : end + 1]))
            if not (found := re.search(rf"(?<![\w-]){run}(?![\w-])", speech, re.IGNORECASE)):
                break
            end, phrase = end + 1, found[0]
        if phrase:
            yield phrase
        start = max(end, start + 1)
