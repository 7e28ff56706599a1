import logging
from pathlib import Path

import click

from svnorm.cli.base import Command
from svnorm.cli.options import COUNT, FOLDER, INPUT, channel_option, num_threads_option, seed_option
from svnorm.cli.validate_data import cache_dir_option
from svnorm.corpora.demo import demo_corpus, plan_demo, record_demo
from svnorm.corpora.earlier_split import read_earlier_split, record_options
from svnorm.corpora.files import find_files
from svnorm.corpora.fingerprints import Fingerprinter
from svnorm.corpora.folder import folder_corpus
from svnorm.corpora.nist import GENDER_FOLDERS
from svnorm.corpora.ntimit import ntimit_corpus
from svnorm.corpora.sources import Sources
from svnorm.corpora.sre02 import (
    find_indexes,
    find_key,
    find_train_folder,
    key_from_index,
    key_from_trials,
    read_training,
    sre02_corpus,
)
from svnorm.corpora.sre04 import Release, sre04_corpus
from svnorm.corpora.voxceleb import LISTS, audio_in, find_lists, voxceleb_corpus
from svnorm.corpora.writing import check_corpus, write_corpus
from svnorm.io.archive import Archive

log = logging.getLogger(__name__)

out_dir_argument = click.argument("out_dir", type=FOLDER)


@click.group()
def prepare_data() -> None:
    """Turn a corpus into data directories and labelled trials.

    Each corpus gives background (for the UBM), cohort (the pool), enroll, test and trials. Audio is listed by
    absolute path and is not copied. The same input always gives the same lists.

    \b
    Example:
      svnorm prepare-data demo exp/data
    """


@prepare_data.command(cls=Command)
@out_dir_argument
def demo(out_dir: Path) -> None:
    """Make a small corpus of synthetic voices.

    Writes 8 kHz WAV files to OUT_DIR/audio, and background, cohort, enroll, test and trials to OUT_DIR. Audio
    that is already there and the same is left untouched.

    \b
    Example:
      svnorm prepare-data demo exp/data
    """
    plan = plan_demo(out_dir)
    corpus = demo_corpus(plan)
    check_corpus(out_dir, corpus)
    log.info("these voices are synthetic: error rates on them say nothing about real speech")
    record_demo(plan)
    write_corpus(out_dir, corpus)


@prepare_data.command(cls=Command)
@click.option("--background", type=FOLDER, help="Another such tree, or a flat folder, for the UBM and the pool.")
@seed_option
@channel_option
@cache_dir_option
@num_threads_option
@click.argument("audio_dir", type=FOLDER)
@out_dir_argument
def folder(
    background: Path | None,
    seed: int,
    channel: int | None,
    cache_dir: Path | None,
    threads: int,
    audio_dir: Path,
    out_dir: Path,
) -> None:
    """Split any tree of SPEAKER/.../audio files.

    About half the speakers of AUDIO_DIR become targets, or with --background all of them. The others train the
    UBM and make up the pool. A target is tested on other subfolders than it is enrolled on, if it has any. One
    copy of the same speech is kept, and a recording under two speakers is refused. Writes background, cohort,
    enroll, test and trials to OUT_DIR, and speakers for make-system. Run again with the same seed, it keeps the roles
    and ids that are there.

    \b
    Example:
      svnorm prepare-data folder LibriSpeech/dev-clean exp/data
    """
    options = f"seed={seed} background={'yes' if background else 'no'}"
    fingerprinter = Fingerprinter(Sources(channel=channel), threads, cache_dir)
    corpus = folder_corpus(audio_dir, background, seed, fingerprinter, read_earlier_split(out_dir, options))
    write_corpus(out_dir, corpus)
    record_options(out_dir, options)


@prepare_data.command(cls=Command)
@click.option(
    "--protocol",
    type=click.Choice(["closed", "disjoint"]),
    default="closed",
    help="closed: everyone is a target and in the pool. disjoint: the pool from train, the targets from test.",
)
@click.option("--num-test", type=click.IntRange(1, 5), default=2, help="Test on this many of the last sx sentences.")
@click.argument("ntimit_dir", type=FOLDER)
@out_dir_argument
def ntimit(protocol: str, num_test: int, ntimit_dir: Path, out_dir: Path) -> None:
    """Prepare NTIMIT (LDC93S2).

    Reads FLAC or SPHERE files named in either case. Writes background, cohort, enroll, test and trials (every
    model against every test) to OUT_DIR. This has not been run on the LDC data.

    \b
    Example:
      svnorm prepare-data ntimit corpora/LDC93S2 exp/data
    """
    write_corpus(out_dir, ntimit_corpus(ntimit_dir, protocol == "disjoint", num_test))


@prepare_data.command(cls=Command)
@click.option(
    "--train",
    type=FOLDER,
    multiple=True,
    help="Targets' recordings, under a folder named male or female. Repeatable. [default: train/male, train/female]",
)
@click.option("--test-audio", type=FOLDER, help="Holds the test segments, at any depth. [default: SRE02_DIR]")
@click.option(
    "--index", type=INPUT, multiple=True, help="Lines of 'segment model ...'. Repeatable. [default: each detect1.ndx]"
)
@click.option("--key", type=INPUT, help="A row for each test segment. [default: the file with 'key' in its name]")
@click.option("--key-segment-column", type=COUNT, default=1, help="The key's column of segments.")
@click.option("--key-speaker-column", type=COUNT, default=5, help="The key's column of true speakers.")
@click.option("--trials", type=INPUT, help="A labelled trial list, in place of --index and --key.")
@click.argument("sre02_dirs", metavar="[SRE02_DIR]", type=FOLDER, nargs=-1)
@out_dir_argument
def sre02(
    train: tuple[Path, ...],
    test_audio: Path | None,
    index: tuple[Path, ...],
    key: Path | None,
    key_segment_column: int,
    key_speaker_column: int,
    trials: Path | None,
    sre02_dirs: tuple[Path, ...],
    out_dir: Path,
) -> None:
    """Prepare NIST SRE 2002 (LDC2004S04).

    The last third of each gender's speakers trains the UBM and makes up the pool. Writes background, cohort,
    enroll, test and trials to OUT_DIR/m and OUT_DIR/f, and the trials of both to OUT_DIR/trials. The layout is
    unconfirmed and this has not been run on the LDC data: name any part that is not found under SRE02_DIR.

    \b
    Example:
      svnorm prepare-data sre02 --key sre02_key.txt corpora/LDC2004S04 exp/data
    """
    if trials and (index or key):
        raise click.UsageError("give either --trials, or --index and --key")
    names_every_part = train and test_audio and (trials or (index and key))
    if len(sre02_dirs) > 1 or not (sre02_dirs or names_every_part):
        raise click.UsageError("give one SRE02_DIR, or else --train, --test-audio, and --trials or --index and --key")
    files = find_files(sre02_dirs[0].absolute()) if sre02_dirs else []
    training = read_training(train or [find_train_folder(files, name, "Give --train.") for name in GENDER_FOLDERS])
    if trials:
        answers = key_from_trials(trials)
    else:
        columns = key_segment_column, key_speaker_column
        answers = key_from_index(index or find_indexes(files), key or find_key(files), *columns)
    corpus = sre02_corpus(training, test_audio or sre02_dirs[0], answers)
    write_corpus(out_dir, corpus, [path for path in (trials, key, *index) if path])


@prepare_data.command(cls=Command)
@click.option("--sre02", "sre02_dir", type=FOLDER, required=True, help="SRE 2002, or its train/female, for the UBM.")
@click.option("--key", type=INPUT, required=True, help="sre04_key-v2.txt, of OpenSLR resource 10.")
@click.option("--model-map", type=INPUT, required=True, help="model_speaker-map-v2.txt, of OpenSLR resource 10.")
@seed_option
@click.argument("sre04_dir", type=FOLDER)
@out_dir_argument
def sre04(sre02_dir: Path, key: Path, model_map: Path, seed: int, sre04_dir: Path, out_dir: Path) -> None:
    """Prepare the women of NIST SRE 2004 (LDC2006S44).

    Splits them by PIN into a cohort and clients. Writes OUT_DIR/background, and cohort, enroll, test and trials
    to OUT_DIR/1side and OUT_DIR/8sides. This has not been run on the LDC data.

    \b
    Example:
      svnorm prepare-data sre04 --sre02 corpora/LDC2004S04 --key sre04_key-v2.txt \\
        --model-map model_speaker-map-v2.txt corpora/LDC2006S44 exp/data
    """
    release = Release.read(sre04_dir, key, model_map)
    write_corpus(out_dir, sre04_corpus(release, sre02_dir, seed), inputs=[key, model_map])


@prepare_data.command(cls=Command)
@click.option("--audio", type=FOLDER, multiple=True, help="A tree of SPEAKER/VIDEO/NUMBER files. Can be repeated.")
@click.option("--embeddings", type=INPUT, help="An archive whose ids stand in for the audio.")
@click.option("--only", default="", help="Some of O, E and H. [default: those that are there]")
@click.option("--pool-recordings", type=COUNT, help="The most for a pool speaker. [default: 10 of audio, or else all]")
@click.argument("lists_dir", type=FOLDER)
@out_dir_argument
def voxceleb(
    audio: tuple[Path, ...],
    embeddings: Path | None,
    only: str,
    pool_recordings: int | None,
    lists_dir: Path,
    out_dir: Path,
) -> None:
    """Prepare VoxCeleb1's lists, and print the names of those that it took.

    Writes test, cohort, trials_O, trials_E and trials_H to OUT_DIR. The cohort is everyone whom no list names.

    \b
    Example:
      svnorm prepare-data voxceleb --audio vox1 --audio vox2/dev vox1 exp/data
    """
    wanted = only.upper().replace(",", " ").split()
    if bool(audio) == bool(embeddings) or not set(wanted) <= set(LISTS):
        raise click.UsageError("give either --audio or --embeddings, and for --only some of O, E and H")
    lists, paths = find_lists(lists_dir, wanted), audio_in(audio)
    ids = list(Archive(embeddings, "embeddings").read("utterances/ids") if embeddings else paths)
    write_corpus(out_dir, voxceleb_corpus(lists, ids, paths, pool_recordings or (10 if audio else None)))
    click.echo(" ".join(lists))
