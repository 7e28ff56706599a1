"""A small synthetic experiment whose every score can be looked up by name, and the methods written out on it."""

import math
from dataclasses import dataclass
from statistics import fmean, pstdev

import numpy as np

from svnorm.cohorts.clustering import cluster_selection
from svnorm.cohorts.selection import Selection
from svnorm.methods.catalogue import find_cohort_method
from svnorm.tables.roster import Roster, digest
from svnorm.tables.scores import DenseScores


@dataclass
class World:
    """Target t00 is the speaker behind the pool models p00 and p01. Everyone else has one model."""

    seed: int = 0
    pool_size: int = 24
    target_count: int = 6

    def __post_init__(self):
        self.pool = [f"p{number:02}" for number in range(self.pool_size)]
        self.targets = [f"t{number:02}" for number in range(self.target_count)]
        self.speaker = {model: f"speaker-{model}" for model in self.pool + self.targets}
        self.speaker["p00"] = self.speaker["p01"] = self.speaker["t00"]
        self.speech = {model: [f"{model}/{k}" for k in range(1 + int(model[1:]) % 2)] for model in self.speaker}
        self.tests = [f"{model}/test{k}" for model in self.targets for k in range(2)]
        self.impostors, self.enrolments = self.speech_of(self.pool), self.speech_of(self.targets)
        utterances = self.impostors + self.enrolments + self.tests
        self.speaker |= {utterance: self.speaker[utterance.split("/")[0]] for utterance in utterances}
        self.frames = {utterance: 50 + digest(utterance) % 400 for utterance in utterances}
        self.vector = {name: self._draw(speaker) + 0.9 * self._draw(name) for name, speaker in self.speaker.items()}

    def _draw(self, name):
        return np.random.default_rng([self.seed, digest(name)]).normal(size=5)

    def speech_of(self, models):
        return [utterance for model in models for utterance in self.speech[model]]

    def score(self, model, utterance):
        own = self.vector[model]
        return float(np.float32(own @ self.vector[utterance] - own @ own / 2))

    def on_speech(self, model, of):
        own = self.speech[of]
        return fmean([self.score(model, u) for u in own], [self.frames[u] for u in own])

    def distance(self, a, b):
        return self.on_speech(a, a) - self.on_speech(b, a)

    def others(self, names, claimant):
        return [name for name in names if self.speaker[name] != self.speaker[claimant]]

    def roster(self, names):
        return Roster.of(
            names,
            speakers=[self.speaker[name] for name in names],
            genders=["mf"[digest(self.speaker[name]) % 2] for name in names],
            enrolment=["\n".join(self.speech.get(name, [])) for name in names],
            frames=[self.frames.get(name, 0) for name in names],
            digests=list(map(digest, names)),
        )

    def table(self, models, utterances, order=0):
        """With both sides shuffled, each in a way of its own."""
        generator = np.random.default_rng([order, digest(*models, *utterances)])
        models, utterances = (generator.permutation(names).tolist() for names in (models, utterances))
        values = np.array([[self.score(model, u) for model in models] for u in utterances], np.float32)
        return DenseScores(self.roster(models), self.roster(utterances), values)

    def vectors(self, roster):
        return np.array([self.vector[name] for name in roster.ids])

    def selection(self, targets=None, order=0, **settings):
        targets = targets or self.targets
        on_enrolment = self.table(self.pool + targets, self.speech_of(targets), order)
        z, zt = self.table(targets, self.impostors, order), self.table(self.pool, self.impostors, order)
        return Selection(
            self.roster(targets), self.roster(self.pool), [z], [zt], [on_enrolment], self.vectors, **settings
        )

    def clusters(self, count=6, representative="mean", joint=False, **settings):
        return cluster_selection(self.selection(**settings), self.vectors, joint, count, representative, self.seed)

    def cohorts(self, method, size, **settings):
        selection = self.selection(**settings)
        return selection.select(method, find_cohort_method(method).cohort.prepare(selection), size)

    def ranked_clusters(self, clusters, test):
        """Eq. 8, as sets of model ids."""
        ids = clusters.models.ids

        def merit(cluster):
            members = ids[clusters.clustered & (clusters.labels == cluster)]
            voices = members if clusters.representative == "mean" else [ids[clusters.nearest[cluster]]]
            return fmean(self.score(model, test) for model in voices)

        return [set(ids[clusters.labels == cluster]) for cluster in sorted(range(len(clusters)), key=merit)[::-1]]

    def offset_sign(self, clusters, model, test, percent=20):
        top = self.ranked_clusters(clusters, test)[: math.ceil(len(clusters) * percent / 100)]
        return 1 if model in set().union(*top) else -1


def members_of(cohorts):
    return {
        claimant: list(cohorts.pool.ids[row])
        for claimant, row in zip(cohorts.claimants.ids, cohorts.members, strict=True)
    }


def standardized(score, cohort_scores, top=None):
    kept = sorted(cohort_scores, reverse=True)[:top]
    return (score - fmean(kept)) / pstdev(kept)
