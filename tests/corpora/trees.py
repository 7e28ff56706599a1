"""Fake corpora in the real layouts and codings, filled with synthetic voices. Every size is a parameter.

The real sizes are `ntimit_tree(root, speakers=630, seconds=3)` and
`sre02_tree(root, men=139, women=191, tests=11, train_seconds=120, seconds=30)`.
"""

from dataclasses import dataclass
from itertools import count, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import soundfile

from svnorm.corpora.voices import Voice
from tests.io.codings import by_ffmpeg

CODINGS = {
    "wav": ("WAV", "PCM_16"),
    "flac": ("FLAC", "PCM_16"),
    "sphere": ("NIST", "PCM_16"),
    "ulaw": ("NIST", "ULAW"),
}


def write_audio(path, samples, rate=8000, coding="wav"):
    """`coding` is one of CODINGS, or m4a."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if coding == "m4a":
        path.write_bytes(by_ffmpeg(samples, "ipod", "aac", rate))
    else:
        container, subtype = CODINGS[coding]
        quickest = {"compression_level": 0} if coding == "flac" else {}
        soundfile.write(path, samples, rate, subtype, format=container, **quickest)
    return path


def speech(speaker, session, seconds, gender="f", rate=8000, wideband=False):
    return Voice.of(speaker, gender).record(f"{speaker} {session}", seconds, rate, wideband)


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _letters(length):
    return map("".join, product(ascii_lowercase, repeat=length))


def ntimit_tree(root, speakers=24, seconds=1.0, variant="flac"):
    """`variant` is flac (LDC's download), sphere (named .wav) or upper (SPHERE .WAV, and .WAV.wav copies).

    As in the corpus, 27% of the speakers are under test/, and the sx numbers sort differently as text.
    """
    for number, initials in zip(range(speakers), _letters(3), strict=False):
        speaker = f"{'mfm'[number % 3]}{initials}0"
        part = "train" if number < round(speakers * 462 / 630) else "test"
        sx = [f"sx{3 + number % 7 + 90 * step}" for step in range(5)]
        for sentence in ["sa1", "sa2", *(f"si{453 + number + 630 * step}" for step in range(3)), *sx]:
            name = f"{part}/dr{1 + number % 8}/{speaker}/{sentence}.{'flac' if variant == 'flac' else 'wav'}"
            path = root / (name.upper() if variant == "upper" else name)
            samples = speech(speaker, sentence, seconds, speaker[0], 16000)
            write_audio(path, samples, 16000, "flac" if variant == "flac" else "sphere")
            if variant == "upper":
                write_audio(path.with_name(f"{path.name}.wav"), samples, 16000)
        write_lines(path.with_suffix(".txt"), ["0 16000 A transcript."])
    return root


@dataclass(frozen=True)
class Sre02:
    root: Path
    key: Path  # under root, where it is found without --key
    trials: Path  # the same trials as a ready list, for --trials
    speakers: dict[str, str]  # by test segment


def sre02_tree(root, men=18, women=18, tests=3, train_seconds=6.0, seconds=2.0, models_per_test=11):
    """Each target has `tests` segments, and so has one stranger of each gender."""
    rng, ids, segments = np.random.default_rng(0), count(4001), _letters(4)
    speakers, key, trials = {}, [], []
    for folder, size in (("male", men), ("female", women)):
        *models, stranger = (str(next(ids)) for _ in range(size + 1))
        index = []
        for model in models:
            samples = speech(f"sre02 {model}", "train", train_seconds, folder[0])
            write_audio(root / "train" / folder / f"{model}.sph", samples, coding="ulaw")
        for speaker, _ in product([*models, stranger], range(tests)):
            segment = next(segments)
            samples = speech(f"sre02 {speaker}", segment, seconds, folder[0])
            write_audio(root / "test" / folder / f"{segment}.sph", samples, coding="ulaw")
            tried = sorted(sorted(rng.permutation(models).tolist(), key=speaker.__ne__)[:models_per_test])
            speakers[segment] = speaker
            index.append(" ".join([segment, *tried]))
            key.append(f"{segment} {folder[0]} cell {seconds} {speaker}")
            trials += [f"{model} {segment} {'target' if model == speaker else 'nontarget'}" for model in tried]
        write_lines(root / "test" / folder / "detect1.ndx", index)
    return Sre02(root, write_lines(root / "doc/key.txt", key), write_lines(root / "doc/ready.txt", trials), speakers)


@dataclass(frozen=True)
class Sre04:
    root: Path
    key: Path
    model_map: Path
    pins: dict[str, str]  # by model and by segment


def sre04_tree(root, women=16, men=2, tests=3, seconds=2.0, suffix="", two_channels=False):
    """Each speaker has two 1side models, and an 8sides model that shares their recordings.

    Model ids are other speakers' PINs, and half the calls are side B. `suffix` follows each segment in the index
    files: ".sph", or ".sph:{side}". With `two_channels`, a file holds another voice on the call's other side.
    """
    people = {str(4001 + number): "female" if number < women else "male" for number in range(women + men)}
    model_ids, segments, discs = map(str, count(4002)), _letters(4), count()
    key, model_map, pins, lists, models, probes = ["# segment language call side type PIN"], [], {}, {}, [], []

    def record(pin, part):
        segment, number, sex = next(segments), next(discs), people[pin][0]
        samples, side = speech(pin, segment, seconds, sex), "AB"[number % 2]
        if two_channels:
            samples = np.stack([samples, speech("caller", segment, seconds)][:: 1 if side == "A" else -1], axis=1)
        disc = 1 + number % 6
        write_audio(root / f"r93_{disc}_1/sp04-0{disc}/{part}/data/{segment}.sph", samples, coding="ulaw")
        key.append(f"{segment} ENG {10000 + number} {side} 1side {pin} {sex.upper()} {seconds}")
        pins[segment] = pin
        return segment, side

    for pin, folder in people.items():
        files = [f"{record(pin, 'train')[0]}.sph" for _ in range(8)]
        for condition, own in (("1side", files[:1]), ("1side", files[1:2]), ("8sides", files)):
            model = next(model_ids)
            pins[model] = pin
            models.append((model, condition, folder))
            model_map.append(f"{model} {pin} USE {folder[0]} {condition}")
            lists.setdefault(f"train/{folder}/{condition}.trn", []).append(f"{model} {','.join(own)}")
        probes += [(*record(pin, "test"), folder) for _ in range(tests)]
    for (model, condition, folder), (segment, side, its_folder) in product(models, probes):
        if folder == its_folder:
            line = f"{model} {folder[0]} {segment}{suffix.format(side=side)}"
            lists.setdefault(f"trials/{condition}-1side.ndx", []).append(line)
    for name, lines in lists.items():
        write_lines(root / "r93_6_1/sp04-06" / name, lines)
    key_path = write_lines(root / "keys/sre04_key-v2.txt", key)
    return Sre04(root, key_path, write_lines(root / "keys/model_speaker-map-v2.txt", model_map), pins)


def folder_tree(root, speakers=30, sessions=2, recordings=2, seconds=2.0, coding="wav", rate=8000, prefix="speaker"):
    """`recordings` files in each of `sessions` subfolders, or with `sessions=0` in the speaker's own folder.

    The speech is wideband if `rate` allows.
    """
    for number, session, take in product(range(speakers), range(max(sessions, 1)), range(recordings)):
        speaker = f"{prefix}{number + 1:02}"
        folder = root / speaker / f"day{session + 1}" if sessions else root / speaker
        samples = speech(speaker, f"{session} {take}", seconds, "fm"[number % 2], rate, wideband=rate > 8000)
        write_audio(folder / f"take{take + 1}.{coding if coding in ('flac', 'm4a') else 'wav'}", samples, rate, coding)
    return root
