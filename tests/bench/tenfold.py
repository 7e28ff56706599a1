"""The commands for neural systems, PLDA, other systems' scores and recipes, at a usual size and at ten times that."""

import os
import shutil
from pathlib import Path

import numpy as np
import soundfile

from svnorm.io.ark_writing import kaldi_text
from tests.bench.extraction import wideband
from tests.bench.neural import crowded
from tests.bench.timing import check, run
from tests.corpora.trees import write_lines
from tests.support import MODEL
from tests.system.test_real_speech import recordings


def with_audio(bench, folder, scale):
    wide, people = wideband(bench, 4 * scale), folder / "people"
    samples = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in sorted(wide.glob("*.wav"))])
    soundfile.write(folder / "long.wav", samples[: 16000 * 60 * scale], 16000)
    for speaker, paths in list(recordings(bench.data.parent / "learners/test").items())[: 7 * scale]:
        (people / speaker).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, people / speaker)
    system, long, crowd = folder / "system", folder / "long.wav", crowded(bench, 10_000 * scale).folder
    shutil.copytree(crowd, folder / "crowd", copy_function=os.link)
    return {
        "extract-embeddings, 4 minutes": f"extract-embeddings --model '{MODEL}' {wide} {folder}/wide.h5",
        "compare, a minute each": f"compare --model '{MODEL}' {long} {long}",
        "new-system --background, 4 minutes": f"new-system --model '{MODEL}' --background {wide} {system}",
        "enroll --folder, 7 speakers": f"enroll --folder {system} {people}",
        "adapt-system, those": f"adapt-system {system} {people}",
        "calibrate-system, those": f"calibrate-system {system} {people}",
        "enroll, among 10,000": f"enroll --replace {crowd} new {next(people.glob('*/*'))}",
        "list-speakers, those": f"list-speakers {crowd}",
        "remove-speaker, those": f"remove-speaker {crowd} new",
        "set-threshold, those": f"set-threshold --false-accept-rate 1% {folder}/crowd",
    }


def with_embeddings(folder, scale):
    rng, count = np.random.default_rng(0), 30_000 * scale
    owners = np.arange(count) // 10
    vectors = rng.normal(size=(count // 10, 192))[owners] + 2 * rng.normal(size=(count, 192))
    ids = [f"s{owner:05}-{row:06}" for row, owner in enumerate(owners)]
    np.savez(folder / "all.npz", ids=ids, vectors=vectors.astype(np.float32))
    np.savez(folder / "pool.npz", ids=[f"pool{n}" for n in range(300)], vectors=rng.normal(size=(300, 192)))
    write_lines(folder / "utt2spk", [f"{name} {name[:6]}" for name in ids])
    write_lines(folder / "groups", [f"s{owner:05} group{owner % 4}" for owner in range(count // 10)])
    claims = (
        (name, owner, (owner + step) % (count // 10))
        for name, owner in zip(ids, owners, strict=True)
        for step in range(4)
    )
    write_lines(
        folder / "trials", [f"s{claim:05} {name} {'non' * int(claim != owner)}target" for name, owner, claim in claims]
    )
    run(
        f"cd {folder}; svnorm import-embeddings --utt2spk utt2spk all.npz all.h5;"
        "svnorm import-embeddings pool.npz some.h5;"
        "svnorm enroll-embeddings some.h5 pool.h5; svnorm enroll-embeddings all.h5 targets.h5;"
        "svnorm score-trials --trials trials targets.h5 all.h5 raw.h5; svnorm dump raw.h5 > raw.txt;"
        "svnorm score-trials pool.h5 all.h5 t.h5; svnorm score-trials --test-models pool.h5 targets.h5 z.h5;"
        "svnorm score-trials --test-models pool.h5 pool.h5 zt.h5"
    )
    sides = "--t-scores t.h5 --z-scores z.h5"
    return {
        "train-plda, 30,000 embeddings": "train-plda all.h5 plda.h5",
        "adapt-plda, those": "adapt-plda plda.h5 all.h5 adapted.h5",
        "enroll-embeddings --plda, those": "enroll-embeddings --plda plda.h5 all.h5 models.h5",
        "export-embeddings, those": "export-embeddings all.h5 all.ark",
        "import-scores, 120,000 trials": "import-scores --trials trials raw.txt imported.h5",
        "learned, those": f"normalize-scores --method learned {sides} raw.h5 learned.h5",
        "ad, those": f"normalize-scores --method ad --top 50 {sides} --zt-scores zt.h5 raw.h5 ad.h5",
        "report --by, those": "report --by groups none=raw.h5 ad=ad.h5 report",
    }


def for_recipes(folder, scale):
    """It needs the files that `with_embeddings` leaves. A PLDA's size is that of its matrix."""
    rng, dimension = np.random.default_rng(0), round(300 * scale**0.5)
    parts = rng.normal(size=dimension), rng.normal(size=(dimension, dimension)), np.ones(dimension)
    (folder / "kaldi_plda").write_text(f"<Plda> {''.join(map(kaldi_text, parts))}</Plda> ")
    for number in range(200 * scale):
        write_lines(folder / f"log/job.{number}.log", ["done"])
    (folder / "given").mkdir()
    (folder / "cosine").mkdir()
    os.link(folder / "raw.h5", folder / "given/raw.h5")
    for name, link in (("targets", "targets"), ("pool", "pool"), ("all", "test")):
        os.link(folder / f"{name}.h5", folder / f"cosine/{link}.h5")
    write_lines(folder / "few", [f"pool{n}" for n in range(10)])
    (folder / "commands").write_text("3\0enroll-embeddings\0some.h5\0pool.h5\0" * 100 * scale)
    plan = "--back-end cosine --methods 'z t s' --max-cells 100000000 normalization . cosine=trials"
    return {
        "import-plda, 300 dimensions": "import-plda kaldi_plda imported_plda.h5",
        "list-needed, a pool of 10": "list-needed --pool few given needed",
        "plan-methods, 30,000 embeddings": f"plan-methods {plan}",
        "find-stale, 100 commands": "find-stale < commands",
        "own-files record, 200 logs": "own-files record log/*.log",
        "own-files clear, those": "own-files clear log/*.log",
    }


def each_command(bench):
    runs = {}
    for scale in (1, 10):
        folder = Path(f"times{scale}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        in_folder = with_embeddings(folder, scale) | for_recipes(folder, scale)
        for place, commands in ((".", with_audio(bench, folder, scale)), (folder, in_folder)):
            for name, command in commands.items():
                runs.setdefault(name, []).append(run(f"cd {place}; svnorm {command}"))
    for name, (usual, large) in runs.items():
        print(f"{name}: {usual}; at ten times: {large}")
    # A single run's time may be off by half, and a quadratic step would take a hundred times as long.
    check("largest growth in time", max(large.seconds / usual.seconds for usual, large in runs.values()), 15)
    check("largest growth in memory", max(large.megabytes / usual.megabytes for usual, large in runs.values()), 10)
