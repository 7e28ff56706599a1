"""Systems of the default model: strangers, and very many speakers."""

import shutil
import statistics
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm import api
from svnorm.system import searching
from svnorm.system.extracting import checked_take_of
from svnorm.system.recordings import listen
from tests.bench.timing import check, run
from tests.support import MODEL
from tests.system.test_real_speech import recordings

MANY = 100_000
OPEN_SETS = {
    "learners": ("learners/enroll", "learners/test", "learners/cohort"),
    "libritel": ("libritel/enroll_1side", "libritel/test_cross", "libritel/cohort"),
}


def enrolled(bench, folder, name):
    shutil.rmtree(name, ignore_errors=True)
    system = api.new_system(name, MODEL)
    for speaker, paths in recordings(bench.data.parent / folder).items():
        api.enroll(system, speaker, paths)
    return system


def labelled(bench, folder, most=8):
    return [(speaker, path) for speaker, own in recordings(bench.data.parent / folder).items() for path in own[:most]]


def open_set(bench):
    for corpus, (enrolments, tests, strangers) in OPEN_SETS.items():
        system, shares = enrolled(bench, enrolments, "open_set"), []
        for folder in (tests, strangers):
            speakers, paths = zip(*labelled(bench, folder), strict=True)
            answers = [identity.error or identity.speaker for identity in api.identify_each(system, paths, threads=2)]
            shares.append(np.mean(np.array(answers) == (speakers if folder == tests else None)))
        print(f"{corpus}: {shares[0]:.1%} of the enrolled are named, and {shares[1]:.1%} of the strangers unknown")


def crowded(bench, count):
    """Real speakers among made-up ones, whose embeddings have the mean and covariance of real ones."""
    name = f"crowd{count}"
    if Path(name, "pack.h5").exists():
        return api.System(name)
    system, rng = enrolled(bench, "libritel/enroll_1side", name), np.random.default_rng(0)
    api.adapt_system(system, bench.data.parent / "libritel/audio", threads=2)
    with system.changing() as snapshot:
        like, pool = snapshot.read_speaker(snapshot.speaker_paths()[0]), snapshot.subsystems[0].pool.vectors
        vectors = rng.multivariate_normal(pool.mean(axis=0), np.cov(pool.T), count - len(snapshot.speaker_paths()))
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
        speakers = []
        for number, vector in enumerate(vectors):
            quality = np.array([rng.uniform(150, 3000), rng.choice([4000, 8000]), rng.uniform(15, 40), 1])
            model = replace(like.models[0], parameters=vector, speech=vector[None], quality=quality)
            speakers.append(replace(like, name=f"made up {number}", models=[model]))
        snapshot.write_speakers(speakers)
        snapshot.census.renew()
    return system


def seconds(call):
    return statistics.median(timeit.repeat(call, number=1, repeat=9))


def many_speakers(bench):
    system, tests = crowded(bench, MANY), [path for _, path in labelled(bench, "libritel/test_same", 1)][:24]
    test, folder = tests[0], system.folder
    calls = [f"identify {folder} '{test}'", f"verify {folder} {test.parent.name} '{test}'", f"list-speakers {folder}"]
    calls += [f"enroll {folder} new '{test}'", f"remove-speaker {folder} new"]
    for call, done in zip(calls, bench.race(*(f"svnorm {call}" for call in calls)), strict=True):
        print(f"{call.split()[0]}, {MANY:,} speakers: {done}")
    run("sleep 3")  # A folder that has just changed is listed again for each query.
    snapshot = system.current()
    extraction = seconds(lambda: checked_take_of(snapshot, listen("", test, None, snapshot.speech_rules)))
    warm = seconds(lambda: api.identify(system, [test]))
    print(f"warm: {1000 * warm:.0f} ms, {warm / extraction:.2f} x the extraction")

    found, searching.FEWEST_OF_A_KIND = api.identify(system, tests), MANY
    everyone = api.identify(system, tests)
    others = [
        (ours[0][0] != full[0][0], dict(ours).keys() != dict(full).keys())
        for ours, full in zip(found, everyone, strict=True)
    ]
    check(f"share of {len(tests)} tests whose best speaker is not a full search's", np.mean(others, axis=0)[0], 0.02)
    print(f"the best five differ for {np.mean(others, axis=0)[1]:.1%}")
