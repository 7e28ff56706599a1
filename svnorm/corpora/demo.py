"""A small corpus of synthetic voices, for trying svnorm without any data."""

import io
from pathlib import Path

import soundfile

from svnorm.corpora.prepared import Corpus, Utterance, data_dir, label_trials
from svnorm.corpora.voices import Voice
from svnorm.io.ownership import write_files

RATE = 8000
BACKGROUND_SPEAKERS, BACKGROUND_RECORDINGS = 150, 2
TARGETS, TESTS = 24, 5
SECONDS = {"background": 4.0, "enroll": 6.0, "test": 3.0}


def plan_demo(folder: Path) -> dict[str, list[Utterance]]:
    """The recordings of each role, which `record_demo` makes."""

    def recordings(kind: str, speakers: int, role: str, each: int) -> list[Utterance]:
        voices = [(f"{kind}{number + 1:02}", "fm"[number % 2]) for number in range(speakers)]
        takes = [(f"{speaker}-{role}{take + 1}", speaker, gender) for speaker, gender in voices for take in range(each)]
        return [Utterance(name, speaker, folder / "audio" / f"{name}.wav", gender) for name, speaker, gender in takes]

    return {
        "background": recordings("other", BACKGROUND_SPEAKERS, "background", BACKGROUND_RECORDINGS),
        "enroll": recordings("target", TARGETS, "enroll", 1),
        "test": recordings("target", TARGETS, "test", TESTS),
    }


def demo_corpus(plan: dict[str, list[Utterance]]) -> Corpus:
    background, enroll, test = (data_dir(plan[role]) for role in ("background", "enroll", "test"))
    trials = label_trials(enroll, test)
    return {"background": background, "cohort": background, "enroll": enroll, "test": test, "trials": trials}


def record_demo(plan: dict[str, list[Utterance]]) -> None:
    write_files({utterance.path: _wav(utterance, SECONDS[role]) for role, own in plan.items() for utterance in own})


def _wav(utterance: Utterance, seconds: float) -> bytes:
    wav = io.BytesIO()
    samples = Voice.of(utterance.speaker, utterance.gender).record(utterance.id, seconds, RATE)
    soundfile.write(wav, samples, RATE, format="WAV")
    return wav.getvalue()
