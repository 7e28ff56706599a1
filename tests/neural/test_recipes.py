import pytest

from tests.corpora.trees import folder_tree
from tests.neural.tiny import write_tiny_model
from tests.recipes.running import TINY_UBM, recipe, redone, results, written
from tests.support import svnorm


@pytest.fixture
def speakers(here):
    folder_tree(here / "audio", 14, recordings=4, seconds=1.5)
    sorted((here / "audio").iterdir())[0].rename(here / "audio" / "Zoë O'Brien, 山田")
    return sorted(path.name for path in (here / "audio").iterdir())


def test_the_folder_recipe_leaves_a_neural_system_with_everyone_in_it(here, speakers):
    rows = "neural-cosine neural neural-as neural-smc-t neural-ad"
    call = ["folder", "--model", write_tiny_model("tiny.onnx"), "--methods", rows, "audio", "exp"]
    printed = recipe(*call).stdout
    assert list(results(here / "exp")) == rows.split() and not (here / "exp/gmm").exists()
    assert "the method learned" in printed and "misses to expect" in printed
    assert svnorm("list-speakers exp/system").splitlines() == speakers

    svnorm("remove-speaker exp/system", speakers[1])
    before = written(here / "exp")
    recipe(*call)
    assert not redone(here / "exp", before)
    recipe(*call, "--system", "neural-smc-t")
    assert "the method smc-t" in svnorm("info exp/system")
    assert svnorm("list-speakers exp/system").splitlines() == [speakers[0], *speakers[2:]]


def test_report_rows_name_back_end_and_fitted_parameters(here, speakers):
    expected = {
        "t": ("GMM-UBM", "nothing"),
        "delta": ("GMM-UBM", "offset (cross-fitted)"),
        "best": ("cosine on GMM supervectors", "nothing"),
        "neural-cosine": ("cosine on neural embeddings", "nothing"),
        "neural": ("cosine on compensated neural embeddings", "calibration (cross-fitted)"),
    }
    options = ["--model", write_tiny_model("tiny.onnx"), "--methods", " ".join(expected), "--sweep=false"]
    recipe("folder", *TINY_UBM, *options, "--stop-stage=7", "audio", "exp")
    page, rows = (here / "exp/report.html").read_text(encoding="utf-8"), results(here / "exp")
    for method, (back_end, fitted) in expected.items():
        assert f">{method}</th><td>{back_end}</td><td>{fitted}</td>" in page
        assert (rows[method]["back_end"], rows[method]["fitted_on_trials"]) == (back_end, fitted)


def test_without_the_model_best_stands_in(here, speakers):
    call = ["folder", *TINY_UBM, "--model", "absent.onnx", "--methods", "none neural", "audio", "exp"]
    assert "needs the neural model" in recipe(*call, "--system", "neural", status=2).stderr
    assert "could not be had" in recipe(*call).stderr
    assert list(results(here / "exp")) == ["none", "best"]
    assert "could not be had" in (here / "exp/report.html").read_text(encoding="utf-8")
    assert "whitening" in svnorm("info exp/system")
