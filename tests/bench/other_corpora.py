"""`best` on three corpora, and each corpus's system on the speakers of the others."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from svnorm import api
from svnorm.io.datadir import read_data_dir
from svnorm.system import suitability
from svnorm.system.manifest import commit_manifest, read_manifest
from tests.bench.back_ends import CORPORA
from tests.bench.recipes import TWO_CORES
from tests.bench.timing import run
from tests.system.test_real_speech import recordings

USED_ON = {"libritel": list(CORPORA), "libriwide": ["libriwide", "learners"], "learners": ["learners", "libriwide"]}
GROUPS = 1000


def compare(bench):
    for name, (background, enroll, test, trials) in CORPORA.items():
        corpus = bench.data.parent / name
        roles = {"background": background, "cohort": "cohort", "enroll": enroll, "test": test, "trials": trials}
        lists = " ".join(f"--{role} {corpus / own}" for role, own in roles.items())
        options = f"--audio-root {corpus} --methods 'none t best' --sweep false --skip-bad"
        print(name, run(f"{TWO_CORES} svnorm recipe custom {lists} {options} exp_{name}").output, sep="\n")
        for other in USED_ON[name]:
            print(f"{name} on {other}: {on_another(Path(f'exp_{name}/system'), bench.data.parent / other)}", flush=True)


def on_another(folder, corpus):
    """The false accepts without the check of added speakers, and how often that check refuses a group."""
    _, enroll, test, trials = CORPORA[corpus.name]
    shutil.rmtree("another", ignore_errors=True)
    copy = shutil.copytree(folder, Path("another"))
    manifest = read_manifest(copy)
    commit_manifest(copy, replace(manifest, target_likeness=None))
    system, speakers = api.System(copy), recordings(corpus / enroll)
    for speaker, paths in speakers.items():
        api.enroll(system, f"new {speaker}", paths)
    paths = {name: corpus / path for name, path in read_data_dir(corpus / test).wav_scp.items()}
    answers = api.identify_each(system, list(paths.values()), best=1000, threads=2)
    ratios = {
        name: {one.speaker: one.ratio for one in answer.candidates}
        for name, answer in zip(paths, answers, strict=True)
        if not answer.error
    }
    lines = map(str.split, (corpus / trials).read_text().splitlines())
    impostors = [ratios[name][f"new {model}"] for model, name, label in lines if label != "target" and name in ratios]

    snapshot, genders = system.current(), read_data_dir(corpus / enroll).roster()
    part, gender_of = snapshot.subsystems[0], dict(zip(genders.speakers, genders.genders, strict=True))
    added = {one.name[4:]: one for one in snapshot.usable_speakers(snapshot.speaker_paths()) if not one.from_recipe}
    rng, refused = np.random.default_rng(0), []
    for size in (6, 12, 24):
        # Half of the groups have one gender.
        pools = [[name for name in added if gender_of[name] in wanted] for wanted in ("mf", "m", "mf", "f")]
        groups = (rng.permutation(pools[number % 4])[:size] for number in range(GROUPS))
        found = [
            suitability.measure_likeness([part], [[added[name].models[0].parameters] for name in own])[0][0]
            for own in groups
        ]
        limit = suitability._highest_likeness(manifest.target_likeness[0], size, len(manifest.targets))
        refused.append(f"{np.mean(np.array(found) > limit):.1%}")
    return f"false accepts {np.mean(np.array(impostors) >= api.Costs().bayes_threshold):.1%}; refused {refused}"
