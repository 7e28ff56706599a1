"""The tutorials' commands, run as they are written."""

import re
import shutil

import numpy as np
import pytest

from tests.corpora.trees import folder_tree
from tests.recipes.embedded import embedded_corpus
from tests.recipes.running import GMM_METHODS, SCORE_METHODS, assert_same_scores, recipe, results, scores
from tests.support import ENVIRONMENT, MODEL, ROOT, spawn, svnorm
from tests.system.test_real_speech import recordings


def follow(page, **variables):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.M | re.S)
    return spawn("bash", "-euo", "pipefail", "-c", "".join(blocks), env=ENVIRONMENT | variables).stdout


def test_own_recordings(here, shared):
    enrolled = list(recordings(shared / "learners/test").items())[:7]
    copies = {f"recordings/{speaker}/{path.name}": path for speaker, paths in enrolled[:6] for path in paths[:4]}
    copies |= {
        f"new/{name}.wav": path for name, path in zip(("monday", "tuesday", "call"), enrolled[6][1], strict=False)
    }
    copies |= {f"last_week/{paths[0].name}": paths[0] for paths in recordings(shared / "learners/cohort").values()}
    for copy, original in copies.items():
        (here / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, here / copy)
    printed = follow("own-recordings.md", SVNORM_MODEL=str(MODEL))
    assert re.search(r"\taccept\tnew/call.wav\nguest\t", printed) and "of 6 speakers" in printed
    assert printed.split()[-6:] == [speaker for speaker, _ in enrolled[:6]]


def test_the_folder_recipe_without_a_model(here):
    """Thirty speakers, of whom six have m4a files."""
    size = {"recordings": 2, "seconds": 1.5}
    folder_tree(here / "recordings", 24, **size)
    folder_tree(here / "recordings", 6, coding="m4a", prefix="caller", **size)
    folder_tree(here / "other_people", 12, prefix="other", **size)
    recipe("folder", "--sweep=false", "recordings", "exp/mine")
    rows = results(here / "exp/mine")
    assert list(rows) == [*GMM_METHODS.split(), "best"]
    assert rows["best"]["num_target"] == "34" and float(rows["best"]["eer_percent"]) < 30
    assert len(svnorm("list-speakers exp/mine/system").split()) == 30
    recipe("folder", "--background", "other_people", "--methods", "best", "recordings", "exp/more")
    more = results(here / "exp/more")
    assert list(more) == ["best"] and more["best"]["num_target"] == "60"


def test_embeddings(here):
    vectors = embedded_corpus(here)
    follow("embeddings.md")
    assert list(results(here / "exp/vectors")) == [*SCORE_METHODS.split(), "ad"]
    assert_same_scores(scores(here / "s.h5"), scores(here / "exp/vectors/cosine/norm/s.h5"))

    assert list(results(here / "exp/plda")) == ["none", "as"] and list(results(here / "exp/given")) == ["none", "t"]
    assert list(results(here / "exp/pairs")) == ["none", "as"]
    mean = np.mean([vector for name, vector in vectors.items() if name.startswith("other")], axis=0)
    centred = {name: (vector - mean) / np.linalg.norm(vector - mean) for name, vector in vectors.items()}
    found = scores(here / "exp/pairs/cosine/raw.h5")
    assert_same_scores(found, {(first, second): centred[first] @ centred[second] for first, second in found})


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / name if name else page).read_text(encoding="utf-8")
        headings = [
            re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings, name


def test_by_hand(here):
    rates = [float(rate) for rate in re.findall(r"(?m)^EER %\s+(\S+)", follow("by-hand.md"))]
    assert len(rates) == 2 and max(rates) < 25
    assert_same_scores(scores(here / "smc-t-again.h5"), scores(here / "smc-t.h5"), 2e-3)
    assert scores(here / "tc.h5").keys() == scores(here / "as.h5").keys() == scores(here / "raw.h5").keys()


def test_own_methods(here):
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/choosing.md").read_text(encoding="utf-8"))
    (here / "mine.py").write_text(code)
    embedded_corpus(here)
    follow("choosing.md")
    rows = results(here / "exp/own")
    assert list(rows) == ["none", "t", "rivals", "robust"]
    assert rows["rivals"]["eer_vs_t"] and rows["robust"]["eer_vs_none"]
    assert "\trivals\t" in (here / "exp/own/sweeps.tsv").read_text()

    raw, t_scores, found = (scores(here / f"exp/own/cosine/{name}.h5") for name in ("raw", "t", "norm/robust"))
    model, test = next(iter(raw))
    low, median, high = np.percentile([score for pair, score in t_scores.items() if pair[1] == test], [25, 50, 75])
    assert found[model, test] == pytest.approx((raw[model, test] - median) / (high - low), abs=1e-4)
