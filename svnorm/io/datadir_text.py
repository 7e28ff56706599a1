"""A Kaldi data directory as the text of its lists, in byte order and as Kaldi's validate_data_dir.sh wants them."""

from collections import defaultdict
from collections.abc import Mapping

from svnorm.io.datadir import DataDir, Segment


def data_dir_texts(data: DataDir) -> dict[str, str]:
    """The text of each list by its file name, without the lists that would be empty."""
    spk2utt = defaultdict(list)
    for utterance in sorted(data.utt2spk):
        spk2utt[data.utt2spk[utterance]].append(utterance)
    # Kaldi accepts genders for all the speakers or for none.
    has_genders = spk2utt.keys() <= data.spk2gender.keys()
    contents: dict[str, Mapping[str, object]] = {
        "wav.scp": data.wav_scp,
        "segments": {name: _segment_text(segment) for name, segment in data.segments.items()},
        "utt2spk": data.utt2spk,
        "spk2utt": {speaker: " ".join(own) for speaker, own in spk2utt.items()},
        "spk2gender": {speaker: data.spk2gender[speaker] for speaker in spk2utt} if has_genders else {},
        "reco2channel": data.reco2channel,
        "model2utt": {model: " ".join(own) for model, own in data.model2utt.items()},
    }
    return {name: _sorted_lines(entries) for name, entries in contents.items() if entries}


def _segment_text(segment: Segment) -> str:
    text = f"{segment.recording} {segment.start} {-1 if segment.end is None else segment.end}"
    return f"{text} {segment.channel - 1}" if segment.channel else text


def _sorted_lines(entries: Mapping[str, object]) -> str:
    return "".join(f"{key} {entries[key]}\n" for key in sorted(entries))
