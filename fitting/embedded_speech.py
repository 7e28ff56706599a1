"""The embeddings of data directories, as they are or in simulated places. They take long, so they are cached."""

import zlib
from contextlib import suppress
from dataclasses import asdict, fields, replace
from itertools import groupby

import numpy as np

from fitting.places import PLACES
from svnorm.errors import InputError
from svnorm.frontend.neural.embedder import Embedded
from svnorm.frontend.speech.detector import find_speech
from svnorm.io.audio import read_source
from svnorm.io.audio.sound import FULL_SCALE
from svnorm.io.datadir import read_data_dir

JOINED = 4
MOST_SIMULATED = 600  # of a directory's recordings


def embedded(directory, place, embedder, cache):
    """`place` is a name from `PLACES` and perhaps a number, "plain" or "joined"."""
    path = cache / f"{directory.parent.name}-{directory.name}-{place}.npz"
    if not path.exists():
        rows = list(_rows(directory, place, embedder))
        np.savez(path, **{name: np.array([row[name] for row in rows]) for name in rows[0]})
    columns = np.load(path)
    results = map(Embedded, *(columns[field.name] for field in fields(Embedded)))
    embeddings = embedder.gather(columns["ids"].tolist(), list(results))
    return replace(embeddings, roster=embeddings.roster.informed_by(read_data_dir(directory).roster(), "utterance"))


def _in_groups(names, utt2spk):
    """Short recordings are joined, or the fit would take a long recording for a sign of the other corpus."""
    by_speaker = [list(own) for _, own in groupby(names, utt2spk.get)]
    return [own[start : start + JOINED] for own in by_speaker for start in range(0, len(own), JOINED)]


def _rows(directory, place, embedder):
    data, simulate = read_data_dir(directory), PLACES.get(place.rstrip("0123456789"))
    rng = np.random.default_rng(zlib.crc32(f"{directory.name} {place}".encode()))
    names = sorted(data.utt2spk)
    if simulate:
        names = sorted(rng.permutation(names)[:MOST_SIMULATED])
    groups = _in_groups(names, data.utt2spk) if place == "joined" else [[name] for name in names]
    for name, *more in groups:
        pieces = [read_source(data.wav_scp[its], directory.parent, None, False) for its in (name, *more)]
        samples, rate = np.concatenate([piece.samples for piece in pieces]), pieces[0].rate
        if simulate:
            samples, rate = simulate(rng, samples / FULL_SCALE, rate)
            samples = (samples * FULL_SCALE).astype(np.float32)
        with suppress(InputError):  # A cut may hold no speech.
            yield {"ids": name, **asdict(embedder.embed(samples, rate, find_speech(samples, rate)))}
