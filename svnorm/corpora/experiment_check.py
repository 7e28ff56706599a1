"""All the checks of an experiment's data directories and trials, in one run."""

from collections.abc import Sequence
from pathlib import Path

from svnorm.corpora import validation
from svnorm.corpora.fingerprints import Fingerprinter, Recording
from svnorm.corpora.overlap import (
    Duplicate,
    duplicates_between,
    duplicates_by_audio,
    duplicates_by_vectors,
    recordings_of,
)
from svnorm.corpora.sources import Sources
from svnorm.corpora.trial_checks import trial_problems, utterances_in_trials
from svnorm.errors import InputError
from svnorm.io.datadir import DataDir
from svnorm.io.lists import parse_list
from svnorm.io.no_speech import read_no_speech
from svnorm.io.text import read_map
from svnorm.tables.trials import Trials


class ExperimentCheck:
    """Reads the lists. Then find the same speech in one of three ways, and call `check_roles`."""

    def __init__(
        self,
        background: Path | None,
        cohort: Path | None,
        enroll: Path | None,
        test: Path | None,
        trials: Path | None,
        others: Sequence[Path],
        needs_audio: bool,
    ) -> None:
        self.background, self.cohort, self.enroll, self.test, self.trials = background, cohort, enroll, test, trials
        self.problems: list[str] = []
        self.duplicates: list[Duplicate] = []
        named = [directory for directory in (background, cohort, enroll, test, *others) if directory]
        self.directories = validation.read_directories(named, needs_audio, self.problems)
        self.listed: Trials | None = None
        try:
            self.listed = parse_list(trials, "trials").trials if trials else None
        except InputError as error:
            self.problems.append(str(error))

    def check_audio(self, fingerprinter: Fingerprinter, compare: bool, must_decode: bool, skip_bad: bool) -> None:
        sources = fingerprinter.sources
        read = fingerprinter.decode if compare or must_decode else fingerprinter.without_decoding
        fingerprints = read(self._recordings(sources))
        for path, data in self.directories.items():
            self.problems += validation.audio_problems(
                path, data, sources, fingerprints if must_decode else None, skip_bad
            )
        self.duplicates += duplicates_by_audio(self.directories, sources, fingerprints)

    def compare_files(self, fingerprinter: Fingerprinter) -> None:
        fingerprints = fingerprinter.without_decoding(self._recordings(fingerprinter.sources))
        self.duplicates += duplicates_by_audio(self.directories, fingerprinter.sources, fingerprints)

    def compare_embeddings(self, files: Sequence[Path], utt2spk: Path | None) -> None:
        """Without a test directory, the trial list stands for it, and for the enrolment too if that is not given."""
        from svnorm.io.embeddings import import_embeddings

        embeddings = import_embeddings(files)
        if self.trials and self.listed and not self.test:
            speakers = read_map(utt2spk, "utterance speaker") if utt2spk else {}
            self.directories[self.trials] = utterances_in_trials(
                self.listed, embeddings.roster.extend(read_no_speech(files)), speakers, both_sides=not self.enroll
            )
            self.enroll = self.enroll or self.trials
            self.test = self.trials
        self.duplicates += duplicates_by_vectors(self.directories, embeddings)

    def check_roles(self, allow_shared_speakers: bool, skip_missing: bool) -> None:
        training = self._among(self.background, self.cohort)
        evaluation = self._among(self.enroll, self.test)
        self.problems += validation.speaker_problems(self.directories, self.duplicates)
        if not allow_shared_speakers:
            self.problems += validation.sharing_problems(training, evaluation, self.duplicates)
        if self.cohort in self.directories:
            validation.warn_of_missing_gender(self.cohort, self.directories[self.cohort], evaluation)
        self._check_enrolment_against_tests(skip_missing)

    def _check_enrolment_against_tests(self, skip_missing: bool) -> None:
        enroll = self.directories.get(self.enroll) if self.enroll else None
        test = self.directories.get(self.test) if self.test else None
        duplicates = []
        if self.enroll and self.test and test:
            duplicates = duplicates_between(self.duplicates, self.enroll, self.test, test)
            if not self.trials:
                self.problems += validation.enrolment_problems(self.enroll, self.test, duplicates)
        if self.trials and self.listed is not None:
            self.problems += trial_problems(self.trials, self.listed, enroll, test, duplicates, skip_missing)

    def raise_problems(self) -> None:
        """Raise one error that lists every problem, if there is any."""
        if self.problems:
            noun = "problem" if len(self.problems) == 1 else "problems"
            raise InputError("\n- ".join([f"found {len(self.problems)} {noun}:", *self.problems]))

    def _recordings(self, sources: Sources) -> list[Recording]:
        return [recording for data in self.directories.values() for recording in recordings_of(data, sources).values()]

    def _among(self, *wanted: Path | None) -> dict[Path, DataDir]:
        return {directory: data for directory, data in self.directories.items() if directory in wanted}
