"""An extractor, a back end and a method that svnorm does not have. Run as a script, it makes a system of the three."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svnorm.backends.base import StoredModels
from svnorm.backends.cosine import Embeddings, ProductScorer, vector_digests
from svnorm.backends.registry import BACK_ENDS
from svnorm.backends.vectors import VectorModels
from svnorm.io.features import read_embeddings
from svnorm.methods.catalogue import CATALOGUE
from svnorm.methods.method import Method
from svnorm.norm.formulas import Formula, Normalized
from svnorm.planning.jobs import STEPS
from svnorm.system.description import Part
from svnorm.system.extractors.base import Extracted
from svnorm.system.extractors.registry import EXTRACTORS
from svnorm.tables.roster import Roster
from tests.support import svnorm


class MeanSpectrum:
    files, enrolment_file, same_voice = (), "enroll.h5", 0.99

    @classmethod
    def of_system(cls, settings, folder):
        return cls()

    @classmethod
    def of_model(cls, model):
        return cls() if model.suffix == ".spectrum" else None

    @staticmethod
    def part_behind(ubm, origin):
        return Part("spectrum") if origin == "spectrum" else None

    @staticmethod
    def frame_seconds(settings):
        return 0.008

    def extract(self, audio, speech):
        frames = audio.samples[: len(audio.samples) // 64 * 64].reshape(-1, 64)
        levels = np.log(np.abs(np.fft.rfft(frames)).mean(axis=0))
        return Extracted(np.diff(levels)[None].astype(np.float32), len(frames))

    def gather(self, ids, extracted):
        vectors = np.concatenate([one.rows for one in extracted])
        roster = Roster.of(ids, digests=vector_digests(vectors), frames=[one.frames for one in extracted])
        return Embeddings(roster, vectors, origin="spectrum")

    @staticmethod
    def stored_in(path):
        embeddings = read_embeddings([path])
        return embeddings.roster, lambda row: embeddings.vectors[row : row + 1]


@dataclass(frozen=True, eq=False)
class ProductModels(VectorModels):
    origin: str
    kind = space = "product"

    @classmethod
    def made_from(cls, embeddings, enrolment, background):
        sums = np.add.reduceat(embeddings.vectors[enrolment.utterances], enrolment.starts)
        return cls(enrolment.models, sums, embeddings.origin)

    def enrol(self, inputs, enrolment):
        return self.made_from(inputs, enrolment, None)

    def stored(self):
        return StoredModels(self.roster, {"vectors": self.vectors}, {}, {"origin": self.origin})

    @classmethod
    def from_stored(cls, stored):
        return cls(stored.roster, stored.own["vectors"][:], stored.details["origin"])

    def means(self, rows):
        return self.vectors[rows]

    def supervectors(self):
        return self.vectors

    points = supervectors

    def averaged(self, groups, roster):
        return replace(self, roster=roster, vectors=np.stack([self.vectors[group].mean(axis=0) for group in groups]))

    def scorer(self, tests, top_c, threads):
        return ProductScorer(self.vectors, tests.vectors, threads)


def over_length(raw, inputs):
    rows = inputs.targets.models.locate(raw.models, "model", inputs.targets.source)
    return Normalized(raw.values / inputs.targets.values[rows][raw.trials.model_rows])


def lengths(models):
    return np.linalg.norm(models.supervectors(), axis=1)


if __name__ == "__main__":
    EXTRACTORS["spectrum"] = MeanSpectrum
    BACK_ENDS["product"] = ProductModels
    CATALOGUE["length"] = Method("length", "", "", Formula("length", over_length, ("targets",), of_targets=lengths))

    Path("plain.spectrum").touch()
    for role in ("cohort", "enroll", "test"):
        svnorm(f"extract-embeddings --model plain.spectrum data/{role} new/{role}.h5")
    svnorm("enroll-embeddings --back-end product new/cohort.h5 new/pool.h5")
    svnorm("enroll-embeddings --back-end product new/enroll.h5 new/targets.h5")
    plan = "plan-methods --back-end product --methods 'length smc-t' --cohort-size 3 --num-clusters 3 --no-sweep"
    for step in (*STEPS, "system"):
        for command in svnorm(plan, "--system length", step, ". new=data/trials").splitlines():
            svnorm(command.removeprefix("svnorm "))
    svnorm("apply-calibration calibration.h5 new/norm/length.h5 llr.h5")
    svnorm("enroll system twin audio/s0-enroll0.wav")
    print(svnorm("verify system twin audio/s0-test1.wav"))
