"""Fit the default model's channel directions and calibration, and measure them on speakers that they have not seen.

  python -m fitting.neural_calibration DATA MODEL.onnx CACHE

DATA holds libritel, libriwide and learners (see docs/results.md). The directions come from the pool's speakers alone.
The shipped weights come from all the trials, and each printed figure from weights of the other half of the speakers.
Everything is fitted on the network's float32 embeddings, and measured on the 8-bit ones that users get.
"""

import json
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

from fitting.embedded_speech import embedded
from fitting.neural_conditions import FOLDERS, FOREIGN_POOLS, REAL, SIMULATED, Scored, Speech
from svnorm.backends.compensation import ARRAYS, DIRECTIONS, Compensation
from svnorm.evaluation import shipped
from svnorm.evaluation.calibration import gather_inputs
from svnorm.evaluation.expected import shares_below
from svnorm.evaluation.metrics import DEFAULT_COSTS, evaluate
from svnorm.evaluation.regression import minimize, trial_weights
from svnorm.evaluation.terms import MEASURES, quality_terms
from svnorm.frontend.neural.embedder import Embedder
from svnorm.frontend.neural.network import CAMPPLUS, FLOATS, INTEGERS
from svnorm.io.datadir import read_data_dir
from svnorm.io.networks import read_network
from svnorm.norm.formulas import AD, AS
from svnorm.system.extractors.neural import NeuralExtractor
from svnorm.system.voices import distinct_voices

DIRECTION_COUNT = 32
DEGRADED = [Speech("libritel", "cohort")]
DEGRADED += [
    Speech(corpus, "cohort", place)
    for corpus in ("libriwide", "learners")
    for place in ("room", "room2", "call", "call2")
]
ALONE = (
    *quality_terms(MEASURES),
    *(f"score * {term}" for term in ("duration:worse", "bandwidth:better", "bandwidth:worse", "snr:worse")),
    *(f"bandwidth:better * {term}" for term in ("duration:worse", "snr:worse")),
)
TERMS = {"alone": ALONE, "pooled": (*ALONE, "z_mean", "t_mean")}
REAL_WEIGHT = 12  # against a simulated condition's 1
THRESHOLD = DEFAULT_COSTS.bayes_threshold
THRESHOLDS = np.sort(np.append(np.arange(-8, 14.5, 0.5), THRESHOLD))
BASIS = "{} conditions of read speech, most of them simulated; the intervals run from the easiest to the hardest"


def fit_compensation(embeddings_of, degraded):
    """From how each pool recording's embedding moves when the recording is degraded."""
    moves = []
    for speech in degraded:
        after = embeddings_of(speech)
        before = embeddings_of(Speech(speech.corpus.replace("libritel", "libriwide"), speech.folder))
        moves.append(_units(after.vectors) - _units(before.vectors)[before.roster.find(after.roster.ids)])
    moves = np.concatenate(moves).astype(np.float64)
    powers, axes = np.linalg.eigh(moves.T @ moves)
    powers = (powers / powers.mean()).round(3)
    directions, own_powers = axes.T[-DIRECTION_COUNT:].round(3), powers[-DIRECTION_COUNT:]
    other_power = round(float(powers[:-DIRECTION_COUNT].mean()), 3)
    return Compensation(directions.astype(np.float32), own_powers.astype(np.float32), other_power)


def _units(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fit_weights(conditions, half_of, half=None):
    """Without a pool and with one, from one half of the speakers or from all."""
    numbers = {"thresholds": [], "nontargets": 0, "basis": ""}
    for kind, terms in TERMS.items():
        rows, labels, weights = [], [], []
        for name, scored in conditions.items():
            if kind == "alone" and name in FOREIGN_POOLS:
                continue
            claimed, actual = _halves(scored.raw.trials, half_of)
            chosen = slice(None) if half is None else (claimed == half) & (actual == half)
            rows.append(gather_inputs([scored.with_statistics], False, None, terms)[chosen])
            labels.append(scored.raw.trials.labels[chosen])
            weights.append(trial_weights(labels[-1], 0.5) * (REAL_WEIGHT if name in REAL else 1))
        rows, labels, weights = map(np.concatenate, (rows, labels, weights))
        if kind == "pooled":  # The two sides get one weight, as they do for quality.
            rows[:, -2:] = rows[:, -2:].mean(axis=1, keepdims=True)
        design = np.column_stack([rows, np.ones(len(rows))])
        *slopes, offset = minimize(design, labels * 1.0, weights / weights.sum(), np.zeros(design.shape[1])).round(4)
        numbers[kind] = {"weights": dict(zip(("score", *terms), slopes, strict=True)), "offset": offset}
        numbers[kind] |= {"misses": [], "false_accepts": []}
    return numbers


def _halves(trials, half_of):
    models, tests = (np.array([half_of[name] for name in side.speakers]) for side in (trials.models, trials.tests))
    return models[trials.model_rows], tests[trials.test_rows]


def held_out_ratios(scored, fits, half_of, pool):
    """With the calibration of the other half than the claimant's."""
    scores = scored.normalized(pool=pool) if len(pool.roster) else scored.raw
    first, second = (shipped.calibration_from(numbers, len(pool.roster)).ratios([scores]) for numbers in fits)
    return np.where(_halves(scores.trials, half_of)[0] == 0, second, first)


def expected_errors(conditions, fits, half_of, kind):
    errors = {"misses": [], "false_accepts": []}
    for scored in conditions:
        ratios = held_out_ratios(scored, fits, half_of, scored.pool if kind == "pooled" else scored.pool[:0])
        labels = scored.raw.trials.labels
        errors["misses"].append(shares_below(ratios[labels], THRESHOLDS))
        errors["false_accepts"].append(1 - shares_below(ratios[~labels], THRESHOLDS))
    return {
        name: np.round([np.mean(rows, 0), np.min(rows, 0), np.max(rows, 0)], 6).tolist()
        for name, rows in errors.items()
    }


def show(title, scored, values, are_ratios=True):
    labels = scored.raw.trials.labels
    metrics = evaluate(values, labels)
    line = f"{title:66} EER {metrics.eer_percent:5.2f}  minDCF {100 * metrics.min_dcf_raw:.3f}"
    if are_ratios:
        false_accepts, misses = np.mean(values[~labels] >= THRESHOLD), np.mean(values[labels] < THRESHOLD)
        line += f"  FA {false_accepts:6.2%}  miss {misses:5.1%}  Cllr {metrics.cllr:.3f} / {metrics.min_cllr:.3f}"
    print(line, flush=True)


def report(conditions, fits, half_of):
    for name, scored in conditions.items():
        pools = {"no pool": scored.pool[:0], "pool": scored.pool}
        if name in REAL:
            plain = Scored(scored.condition, scored.embeddings_of, None)
            show(f"{name}: cosine", plain, plain.raw.values, False)
            for formula, top in [(AS, 10), (AS, 25), (AS, 50), (AS, 100), (AS, 150), (AD, 50)]:
                show(f"{name}: {formula.name}, top {top}", plain, plain.normalized(formula, top=top).values, False)
            show(f"{name}: compensated cosine", scored, scored.raw.values, False)
            pools["pool of 10"] = scored.pool[:10]
            some_tests = scored.tests[:: 1 + len(scored.tests) // 150]
            pools["150 of the tests as the heap"] = distinct_voices(scored.pool, some_tests, NeuralExtractor.same_voice)
        for kind, pool in pools.items():
            show(f"{name}: {kind}", scored, held_out_ratios(scored, fits, half_of, pool))


def report_left_out(conditions, half_of, embeddings_of, measured_of):
    """With every condition that shares a real one's corpus or channel left out, of the directions too."""
    for name in REAL:
        corpus = REAL[name].tests.corpus

        def is_left_out(speech, corpus=corpus):
            return speech.corpus == corpus and (corpus != "libriwide" or speech.place == "plain")

        degraded = [speech for speech in DEGRADED if not is_left_out(speech)]
        compensation = fit_compensation(embeddings_of, degraded)
        again = {its: Scored(scored.condition, embeddings_of, compensation) for its, scored in conditions.items()}
        others = {its: scored for its, scored in again.items() if not is_left_out(scored.condition.tests)}
        fits = [fit_weights(others, half_of, half) for half in (0, 1)]
        scored = Scored(REAL[name], measured_of, compensation)
        for kind, pool in {"no pool": scored.pool[:0], "pool": scored.pool}.items():
            show(f"{name}, left out of the fit: {kind}", scored, held_out_ratios(scored, fits, half_of, pool))


def reader_of_embeddings(data, model, precision, cache_folder):
    embedder = Embedder(read_network(model, precision=precision))
    (cache_folder / precision).mkdir(parents=True, exist_ok=True)
    read = cache(partial(embedded, embedder=embedder, cache=cache_folder / precision))
    return lambda speech: read(data / speech.corpus / speech.folder, speech.place)


def main(data, model, cache_folder):
    embeddings_of, measured_of = (reader_of_embeddings(data, model, own, cache_folder) for own in (FLOATS, INTEGERS))
    half_of = {}
    for corpus, (folder, _) in FOLDERS.items():
        speakers = sorted(set(read_data_dir(data / corpus / folder).utt2spk.values()))
        half_of |= {speaker: number % 2 for number, speaker in enumerate(speakers)}
    compensation = fit_compensation(embeddings_of, DEGRADED)
    named = REAL | SIMULATED | FOREIGN_POOLS
    conditions = {name: Scored(condition, embeddings_of, compensation) for name, condition in named.items()}
    fits = [fit_weights(conditions, half_of, half) for half in (0, 1)]

    numbers, usual = fit_weights(conditions, half_of), [conditions[name] for name in REAL | SIMULATED]
    for kind in TERMS:
        numbers[kind] |= expected_errors(usual, fits, half_of, kind)
    numbers |= {"space": usual[0].targets.space, "thresholds": THRESHOLDS.tolist(), "basis": BASIS.format(len(usual))}
    numbers["nontargets"] = min(int((~conditions[name].raw.trials.labels).sum()) for name in REAL)
    _write(shipped.NUMBERS, numbers)
    arrays = {name: getattr(compensation, name).astype(float).round(3).tolist() for name in ARRAYS}
    _write(DIRECTIONS, {"origin": CAMPPLUS, "other_power": compensation.other_power, **arrays})
    report({name: Scored(condition, measured_of, compensation) for name, condition in named.items()}, fits, half_of)
    report_left_out(conditions, half_of, embeddings_of, measured_of)


def _write(path, numbers):
    """Each row of numbers stays on one line."""
    text = json.dumps(numbers).replace("], ", "],\n").replace(', "', ',\n"')
    Path(str(path)).write_text(text + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
