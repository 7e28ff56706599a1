"""Made-up embeddings, with the lists that the embeddings recipe reads."""

from itertools import product

import numpy as np

from tests.corpora.trees import write_lines


def embedded_corpus(root, targets=10, pool=30, takes=4):
    """Writes embeddings.npz, data/cohort, data/enroll, data/trials, data/pairs and data/utt2spk."""
    rng = np.random.default_rng(0)
    clients, others = [f"id{number}" for number in range(targets)], [f"other{number}" for number in range(pool)]
    voices = {speaker: rng.normal(0.5, 1, 24) for speaker in clients + others}
    vectors = {
        f"{speaker}/{take}.wav": (voice + rng.normal(0, 1.2, 24)).astype(np.float32)
        for (speaker, voice), take in product(voices.items(), range(takes))
    }
    np.savez(root / "embeddings.npz", **vectors)
    owner = {name: name.split("/")[0] for name in vectors}
    enrolled = [f"{speaker}/0.wav" for speaker in clients]
    tests = [name for name in vectors if owner[name] in clients and name not in enrolled]
    pooled = [name for name in vectors if owner[name] in others]
    for path, names in {"utt2spk": vectors, "cohort/utt2spk": pooled, "enroll/utt2spk": enrolled}.items():
        write_lines(root / "data" / path, [f"{name} {owner[name]}" for name in names])
    trials = [(first, test, owner[first] == owner[test]) for first, test in product(enrolled, tests)]
    write_lines(root / "data/pairs", [f"{int(same)} {first} {test}" for first, test, same in trials])
    labelled = [f"{owner[first]} {test} {'target' if same else 'nontarget'}" for first, test, same in trials]
    write_lines(root / "data/trials", labelled)
    return vectors
