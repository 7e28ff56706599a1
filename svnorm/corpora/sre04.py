"""NIST SRE 2004 (LDC2006S44): its women, split by PIN into a cohort and clients, as the CWCS paper does."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svnorm.corpora.files import find_files
from svnorm.corpora.nist import (
    AudioFiles,
    CallSide,
    channel_number,
    get_directory_gender,
    read_columns,
    read_index,
    require,
)
from svnorm.corpora.prepared import Corpus, Utterance, data_dir, label_trials
from svnorm.corpora.sre02 import find_train_folder, read_training
from svnorm.errors import InputError, some
from svnorm.io.datadir import DataDir
from svnorm.io.text import read_lines

CONDITIONS = ("1side", "8sides")
SUMMED_SIDES = ("x1", "x2")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release:
    """The discs and the two key files. Model ids are not PINs, although both have four digits."""

    files: list[Path]
    audio: AudioFiles
    key_path: Path
    key: dict[str, dict[int | None, str]]  # For each segment, the PIN on each side of the call.
    summed: set[str]  # The segments whose two sides are added into one channel.
    map_path: Path
    pins: dict[str, str]  # The PIN of each model.
    women: set[str]  # The models of women.

    @classmethod
    def read(cls, root: Path, key_path: Path, map_path: Path) -> "Release":
        key: dict[str, dict[int | None, str]] = defaultdict(dict)
        summed = set()
        for name, side, pin in read_columns(key_path, (1, 4, 6), "'segment language call side type PIN ...'"):
            segment = CallSide.parse(name).segment
            key[segment][channel_number(side)] = pin
            if side in SUMMED_SIDES:
                summed.add(segment)
        models = list(read_columns(map_path, (1, 2, 4), "'model PIN dialect sex ...'"))
        women = {model for model, _, sex in models if sex in ("f", "female")}
        if not women:
            raise InputError(f"{map_path} has no model with f in column 4. Is it model_speaker-map-v2.txt?")
        files = find_files(root.absolute())
        pins = {model: pin for model, pin, _ in models}
        return cls(files, AudioFiles(files, root), key_path, key, summed, map_path, pins, women)

    def lists(self, name: str) -> list[Path]:
        found = [path for path in self.files if path.name.lower() == name and get_directory_gender(path.parent) != "m"]
        if not found:
            raise InputError(f"{self.audio.root} has no {name} for women. Are all the discs there?")
        return found

    def training(self, condition: str) -> dict[str, list[CallSide]]:
        models = {}
        for path in self.lists(f"{condition}.trn"):
            for number, line in read_lines(path):
                model, *sides = line.lower().replace(",", " ").split()
                if not sides:
                    raise InputError(f"{path}, line {number}: expected 'model file,file,...', found {line[:200]!r}")
                models[model] = list(map(CallSide.parse, sides))
        require(models, self.pins, f"{condition} models", self.map_path, "Is it the map of this release?")
        return {model: sides for model, sides in models.items() if model in self.women}

    def pairs(self, condition: str) -> list[tuple[str, CallSide]]:
        pairs = [pair for path in self.lists(f"{condition}-1side.ndx") for pair in read_index(path)]
        require((model for model, _ in pairs), self.pins, "models", self.map_path, "Is it the map of this release?")
        pairs = [(model, test) for model, test in pairs if model in self.women]
        require((test.segment for _, test in pairs), self.key, "tests", self.key_path, "Is it sre04_key-v2.txt?")
        return pairs

    def speaker_of(self, test: CallSide) -> str | None:
        """None for a summed recording, in which both sides speak."""
        if test.segment in self.summed:
            return None
        pins = self.key[test.segment]
        if len(pins) == 1:
            return next(iter(pins.values()))
        self.audio.require([test])
        return pins.get(test.channel) if self.audio.has_two_channels(test.segment) else None

    def utterance(self, side: CallSide, pin: str) -> Utterance:
        channels_in_key = [channel for channel, speaker in self.key.get(side.segment, {}).items() if speaker == pin]
        channel = side.channel or next(iter(channels_in_key), None)
        if channel is None and self.audio.has_two_channels(side.segment):
            raise InputError(f"{self.audio.path(side.segment)} has two channels, and no list says which is PIN {pin}")
        return self.audio.utterance(CallSide(side.segment, channel), pin, "f")


def sre04_corpus(release: Release, sre02_root: Path, seed: int) -> Corpus:
    training = {condition: release.training(condition) for condition in CONDITIONS}
    pins_by_condition = [{release.pins[model] for model in models} for models in training.values()]
    cohort, clients = _split(pins_by_condition, seed)
    log.info("seed %d splits the women into %d cohort speakers and %d clients", seed, len(cohort), len(clients))
    corpus: Corpus = {"background": _sre02_women(sre02_root)}
    for condition, models in training.items():
        pairs = release.pairs(condition)
        require((model for model, _ in pairs), models, "models", f"{condition}.trn", "Are all the discs there?")
        enrolled = _enrolments(release, models)
        enroll = _models(enrolled, clients)
        pairs = [(model, side) for model, side in pairs if model in enroll.model2utt]
        tests = _tests(release, (side for _, side in pairs), clients)
        test = data_dir(tests.values())
        kept_pairs = [(model, tests[side].id) for model, side in pairs if side in tests]
        corpus |= {
            f"{condition}/cohort": _models(enrolled, cohort),
            f"{condition}/enroll": enroll,
            f"{condition}/test": test,
            f"{condition}/trials": label_trials(enroll, test, kept_pairs),
        }
    return corpus


def _sre02_women(root: Path) -> DataDir:
    advice = "Give the one-speaker cellular task's folder named female as --sre02."
    is_named = get_directory_gender(root.absolute()) == "f"
    folder = root if is_named else find_train_folder(find_files(root.absolute()), "female", advice)
    # The prefix keeps these four-digit names apart from SRE 2004's PINs.
    women = read_training([folder]).values()
    return data_dir(replace(one, id=f"sre02-{one.id}", speaker=f"sre02-{one.id}") for one in women)


def _split(pins_by_condition: list[set[str]], seed: int) -> tuple[set[str], set[str]]:
    """Random halves, dealt out so that each condition's speakers are halved too."""
    pins: list[str] = np.random.default_rng(seed).permutation(sorted(set().union(*pins_by_condition))).tolist()
    pins.sort(key=lambda pin: [pin in present for present in pins_by_condition])
    return set(pins[0::2]), set(pins[1::2])


def _enrolments(release: Release, models: dict[str, list[CallSide]]) -> dict[str, list[Utterance]]:
    if summed := [model for model, own in models.items() if any(side.segment in release.summed for side in own)]:
        log.warning("left out %d models that are enrolled on both sides of a call: %s", len(summed), some(summed))
    models = {model: own for model, own in models.items() if model not in summed}
    release.audio.require(side for sides in models.values() for side in sides)
    enrolled = {model: [release.utterance(side, release.pins[model]) for side in own] for model, own in models.items()}
    return _without_shared_recordings(enrolled)


def _without_shared_recordings(enrolled: dict[str, list[Utterance]]) -> dict[str, list[Utterance]]:
    """Where the lists give one recording to two PINs, neither can be trusted."""
    pins = defaultdict(set)
    for own in enrolled.values():
        for utterance in own:
            pins[utterance.path, utterance.channel].add(utterance.speaker)
    disputed = [model for model, own in enrolled.items() if any(len(pins[one.path, one.channel]) > 1 for one in own)]
    if disputed:
        log.warning("left out %d models that share a recording with another PIN: %s", len(disputed), some(disputed))
    return {model: own for model, own in enrolled.items() if model not in disputed}


def _models(enrolled: dict[str, list[Utterance]], pins: set[str]) -> DataDir:
    chosen = {model: own for model, own in enrolled.items() if own[0].speaker in pins}
    model2utt = {model: sorted({utterance.id for utterance in own}) for model, own in chosen.items()}
    return data_dir((utterance for own in chosen.values() for utterance in own), model2utt)


def _tests(release: Release, sides: Iterable[CallSide], clients: set[str]) -> dict[CallSide, Utterance]:
    speakers = {side: release.speaker_of(side) for side in dict.fromkeys(sides)}
    if summed := [side.segment for side, pin in speakers.items() if pin is None]:
        log.warning("left out %d tests that hold both sides of a call: %s", len(summed), some(summed))
    kept = {side: pin for side, pin in speakers.items() if pin is not None and pin in clients}
    release.audio.require(kept)
    return {side: release.utterance(side, pin) for side, pin in kept.items()}
