"""Cosine and PLDA on the neural model's embeddings of three corpora, under each normalization."""

from pathlib import Path

import soundfile

from svnorm.io.archive import Archive
from tests.bench.recipes import TWO_CORES
from tests.bench.timing import make, run
from tests.corpora.trees import write_lines
from tests.recipes.running import results
from tests.support import MODEL

# The folders of the training speech, the enrolments and the tests, and then the trials.
CORPORA = {
    "libritel": ("background", "enroll_1side", "test_cross", "trials_cross"),
    "libriwide": ("cohort", "enroll_1side", "test_cross", "trials_cross"),
    "learners": ("cohort", "enroll", "test", "trials"),
}
METHODS = "none z t zt s as at cwcs smc-t tc learned"
PIECE_SECONDS = 4


def write_pieces(corpus, source, folder):
    """Most of these speakers have one recording, so only its pieces can show how a voice varies."""
    paths, speakers = (
        dict(map(str.split, (source / name).read_text().splitlines())) for name in ("wav.scp", "utt2spk")
    )
    segments, owners = [], []
    for name, path in paths.items():
        seconds = soundfile.info(corpus / path).duration
        count = max(round(seconds / PIECE_SECONDS), 1)
        for piece in range(count):
            segments.append(
                f"{name}-{piece} {name} {seconds * piece / count:.2f} {seconds * (piece + 1) / count:.2f}\n"
            )
            owners.append(f"{name}-{piece} {speakers[name]}\n")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "wav.scp").write_text((source / "wav.scp").read_text())
    (folder / "segments").write_text("".join(segments))
    (folder / "utt2spk").write_text("".join(owners))


def write_speakers(embeddings, folder):
    """Of the utterances that were not skipped for want of speech."""
    roster = Archive(embeddings).roster("utterances")
    write_lines(
        folder / "utt2spk", [f"{name} {speaker}" for name, speaker in zip(roster.ids, roster.speakers, strict=True)]
    )


def compare(bench):
    for name, (train, enroll, test, trials) in CORPORA.items():
        corpus, work = bench.data.parent / name, Path("back_ends", name)
        write_pieces(corpus, corpus / train, work / "pieces")
        for folder in (work / "pieces", corpus / "cohort", corpus / enroll, corpus / test):
            extract = f"svnorm extract-embeddings --model {MODEL} --num-threads 2 --skip-bad --audio-root {corpus}"
            make(work / f"{folder.name}.h5", f"{extract} {folder}")
        for role, folder in (("train", "pieces"), ("pool", "cohort"), ("targets", enroll)):
            write_speakers(work / f"{folder}.h5", work / role)
        lists = f"--cohort {work}/pool --enroll {work}/targets --trials {corpus / trials} --skip-missing"
        recipe = f"{TWO_CORES} svnorm recipe embeddings --embeddings '{work}/*.h5' {lists} --sweep false --nj 2"
        trained, foreign = f"--train {work}/train", "--plda back_ends/libritel/plda/plda/plda.h5"
        back_ends = {"cosine": "", "plda": trained, "lda40": f"{trained} --lda-dim 40"}
        if name != "libritel":
            back_ends |= {"libritel": foreign, "kaldi": f"{foreign} --adapt kaldi", "coral": f"{foreign} --adapt coral"}
        for back_end, options in back_ends.items():
            methods = METHODS if back_end in ("cosine", "plda") else "none"
            run(f"{recipe} {options} --methods '{methods}' {work / back_end}")
            for method, row in results(work / back_end).items():
                figures = f"{float(row['eer_percent']):.2f} / {100 * float(row['min_dcf_raw']):.2f}"
                print(name, back_end, method, figures, row["eer_vs_none"], row["min_dcf_vs_none"], flush=True)
