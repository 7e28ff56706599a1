"""NIST SRE 2002 (LDC2004S04), the one-speaker cellular task. Its layout is unconfirmed, so every part can be named."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from svnorm.corpora.files import base_name, find_files
from svnorm.corpora.nist import (
    GENDER_FOLDERS,
    AudioFiles,
    CallSide,
    get_directory_gender,
    read_columns,
    read_index,
    require,
)
from svnorm.corpora.prepared import Corpus, Utterance, data_dir, label_trials
from svnorm.errors import InputError, some
from svnorm.io.audio import is_audio
from svnorm.io.lists import parse_list

# The paper keeps the last 45 of 139 men and 65 of 191 women for the UBMs and the pool.
COHORT_SHARES = {"m": 45 / 139, "f": 65 / 191}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Key:
    pairs: list[tuple[str, CallSide]]  # Each is a model and a test.
    speakers: dict[CallSide, str]  # The speaker of each test. It is empty where it is not known.


def find_train_folder(files: Iterable[Path], name: str, advice: str) -> Path:
    """The one `train/male` or `train/female` folder. The discs hold other tasks too, so two are refused."""
    gender = GENDER_FOLDERS[name]
    folders = {path.parent for path in files if is_audio(path) and get_directory_gender(path.parent) == gender}
    return _only([folder for folder in folders if folder.parent.name.lower() == "train"], f"train/{name}", advice)


def find_indexes(files: Iterable[Path]) -> list[Path]:
    found = [path for path in files if path.name.lower() == "detect1.ndx"]
    if not found:
        raise InputError("the SRE 2002 folder has no detect1.ndx. Give --index, or --trials.")
    log.info("using %s", ", ".join(map(str, found)))
    return found


def find_key(files: Iterable[Path]) -> Path:
    found = [path for path in files if "key" in path.name.lower() and not is_audio(path)]
    return _only(found, "file with 'key' in its name", "Give --key, or --trials.")


def _only(found: list[Path], what: str, advice: str) -> Path:
    if len(found) != 1:
        seen = some(sorted(map(str, found))) or "none"
        raise InputError(f"expected one {what} in the SRE 2002 folder, found {seen}. {advice}")
    log.info("using %s", found[0])
    return found[0]


def read_training(folders: Sequence[Path]) -> dict[str, Utterance]:
    """A recording for each target, which is named after it."""
    models: dict[str, Utterance] = {}
    for folder in folders:
        files = list(filter(is_audio, find_files(folder.absolute())))
        if not files:
            raise InputError(f"{folder} holds no audio. --train takes a folder with a file for each target.")
        for path in files:
            gender = next(filter(None, map(get_directory_gender, path.parents)), None)
            if gender is None:
                raise InputError(f"the gender of {path} is unknown. Put it under a folder named male or female.")
            model = base_name(path.name)
            first = models.setdefault(model, Utterance(model, model, path, gender))
            if not first.path.samefile(path):
                raise InputError(f"{first.path} and {path} both train model {model!r}. Give --train for one task only.")
    return models


def key_from_index(indexes: Sequence[Path], key: Path, segment_column: int, speaker_column: int) -> Key:
    pairs = [pair for index in indexes for pair in read_index(index)]
    form = f"a segment in column {segment_column} (--key-segment-column) and its speaker in column {speaker_column}"
    speakers: dict[str, set[str]] = {}
    for segment, speaker in read_columns(key, (segment_column, speaker_column), f"{form} (--key-speaker-column)"):
        speakers.setdefault(CallSide.parse(segment).segment, set()).add(speaker)
    tests = {test for _, test in pairs}
    require((test.segment for test in tests), speakers, "test segments", key, "Check --key-segment-column.")
    found = Key(pairs, _one_speaker_each({test: speakers[test.segment] for test in tests}, key))
    if not any(found.speakers[test] == model for model, test in pairs):
        raise InputError(f"column {speaker_column} of {key} makes no trial a target. Check --key-speaker-column.")
    return found


def key_from_trials(path: Path) -> Key:
    """A test's speaker is known only if it has a target trial."""
    trials = parse_list(path, "trials").trials
    if trials is None or trials.is_target is None:
        raise InputError(f"{path} has no labels. Write lines of 'model test target|nontarget'.")
    models = [base_name(name) for name in trials.models.ids]
    tests = [CallSide.parse(name) for name in trials.tests.ids]
    pairs = [(models[model], tests[test]) for model, test in zip(trials.model_rows, trials.test_rows, strict=True)]
    speakers: dict[CallSide, set[str]] = {test: set() for test in tests}
    for (model, test), is_target in zip(pairs, trials.is_target, strict=True):
        if is_target:
            speakers[test].add(model)
    return Key(pairs, _one_speaker_each(speakers, path))


def _one_speaker_each(speakers: dict[CallSide, set[str]], source: Path) -> dict[CallSide, str]:
    if shared := sorted(test.segment for test, own in speakers.items() if len(own) > 1):
        raise InputError(f"{source} gives several speakers for {some(shared)}. Is it for the one-speaker task?")
    return {test: min(own, default="") for test, own in speakers.items()}


def sre02_corpus(training: dict[str, Utterance], test_audio: Path, key: Key) -> Corpus:
    require((model for model, _ in key.pairs), training, "models", "the training folders", "Check --train.")
    pools = {gender: _cohort_third(training, gender) for gender in COHORT_SHARES}
    pooled = {utterance.id for pool in pools.values() for utterance in pool}
    kept = [(model, test) for model, test in key.pairs if model not in pooled and key.speakers[test] not in pooled]
    log.info("dropped %d of %d trials, which involve the cohort third", len(key.pairs) - len(kept), len(key.pairs))
    audio = AudioFiles(find_files(test_audio.absolute()), test_audio)
    audio.require(test for _, test in kept)
    genders = {model: utterance.gender for model, utterance in training.items()}
    # Trials are within gender, so a speaker who is no target has that of the models.
    speaker_genders = {key.speakers[test] or test: genders[model] for model, test in kept}
    speaker_genders.update(genders.items())
    tests = {
        test: audio.utterance(test, key.speakers[test], speaker_genders[key.speakers[test] or test])
        for test in dict.fromkeys(test for _, test in kept)
    }

    def evaluation(pairs: list[tuple[str, CallSide]]) -> Corpus:
        enroll = data_dir(training[model] for model, _ in pairs)
        test = data_dir(tests[side] for _, side in pairs)
        trials = label_trials(enroll, test, ((model, tests[side].id) for model, side in pairs))
        return {"enroll": enroll, "test": test, "trials": trials}

    corpus: Corpus = {}
    for gender, pool in pools.items():
        own = evaluation([(model, test) for model, test in kept if genders[model] == gender])
        parts = {"background": data_dir(pool), "cohort": data_dir(pool), **own}
        corpus |= {f"{gender}/{name}": part for name, part in parts.items()}
    return corpus | {"trials": evaluation(kept)["trials"]}


def _cohort_third(training: dict[str, Utterance], gender: str) -> list[Utterance]:
    own = [one for one in training.values() if one.gender == gender]
    own.sort(key=lambda one: (len(one.id), one.id))  # The ids are numbers, so shorter ones come first.
    size = round(len(own) * COHORT_SHARES[gender])
    if size == 0:
        raise InputError(f"found {len(own)} targets of gender {gender}. Give --train for both male and female.")
    log.info("gender %s: the last %d of %d speakers are kept for the UBM and the pool", gender, size, len(own))
    return own[-size:]
