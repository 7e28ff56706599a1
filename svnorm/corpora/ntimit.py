"""NTIMIT (LDC93S2): `train|test/drN/SPEAKER/SENTENCE`, in either case, as FLAC or SPHERE."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from svnorm.corpora.files import base_name, find_files
from svnorm.corpora.prepared import Corpus, Utterance, data_dir, label_trials
from svnorm.errors import InputError, some
from svnorm.io.audio import is_audio

SENTENCES = 10

log = logging.getLogger(__name__)


def ntimit_corpus(root: Path, disjoint: bool, num_test: int) -> Corpus:
    sentences = _find_sentences(root)
    enrol, tests = {}, {}
    for speaker, own in sentences.items():
        enrol[speaker], tests[speaker] = _split(speaker, own, num_test)
    if incomplete := [speaker for speaker, own in sentences.items() if len(own) != SENTENCES]:
        log.warning("%d speakers do not have %d sentences: %s", len(incomplete), SENTENCES, some(incomplete))
    log.info("testing on each speaker's last %d sx sentences, and enrolling on the others", num_test)
    if disjoint:
        log.info("disjoint speakers: the UBM and the pool come from train, and the targets from test")
        pool = _speakers_under("train", sentences, root)
        targets = _speakers_under("test", sentences, root)
        background = _joined(enrol[speaker] + tests[speaker] for speaker in pool)
    else:
        log.info("closed set: the enrolment speech is also the UBM's and the pool's, which flatters the results")
        pool = targets = list(sentences)
        background = _joined(enrol.values())
    enroll = data_dir(_joined(enrol[speaker] for speaker in targets))
    test = data_dir(_joined(tests[speaker] for speaker in targets))
    return {
        "background": data_dir(background),
        "cohort": data_dir(_joined(enrol[speaker] for speaker in pool)),
        "enroll": enroll,
        "test": test,
        "trials": label_trials(enroll, test),
    }


def _find_sentences(root: Path) -> dict[str, dict[str, Path]]:
    """Each speaker's files, by sentence. Of `SA1.WAV` and `SA1.WAV.wav`, the first."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in filter(is_audio, find_files(root.absolute())):
        speaker, sentence = path.parent.name.lower(), base_name(path.name)
        if re.fullmatch(r"[mf][a-z]{3}\d", speaker) and re.fullmatch(r"s[aix]\d+", sentence):
            first = found[speaker].setdefault(sentence, path)
            if first.parent != path.parent:
                raise InputError(f"{root} holds two copies of the corpus: {first} and {path}. Name the folder of one.")
    if not found:
        raise InputError(f"{root} is not NTIMIT: it has no file such as train/dr1/fcjf0/sa1.flac")
    return dict(sorted(found.items()))


def _split(speaker: str, own: dict[str, Path], num_test: int) -> tuple[list[Utterance], list[Utterance]]:
    ordered = sorted(own, key=lambda sentence: (sentence[:2], int(sentence[2:])))  # The order is sa, si, sx.
    if len(own) <= num_test or not ordered[-num_test].startswith("sx"):
        raise InputError(
            f"{own[ordered[0]].parent} has only {', '.join(ordered)}. A speaker needs {num_test} sx sentences to "
            "test on and another to enrol on. Is the copy complete?"
        )
    utterances = [Utterance(f"{speaker}-{sentence}", speaker, own[sentence], speaker[0]) for sentence in ordered]
    return utterances[:-num_test], utterances[-num_test:]


def _speakers_under(part: str, sentences: dict[str, dict[str, Path]], root: Path) -> list[str]:
    speakers = [name for name, own in sentences.items() if min(own.values()).parent.parent.parent.name.lower() == part]
    if not speakers:
        raise InputError(f"{root} has no speakers under {part}/drN, which --protocol disjoint needs")
    return speakers


def _joined(groups: Iterable[list[Utterance]]) -> list[Utterance]:
    return [utterance for group in groups for utterance in group]
