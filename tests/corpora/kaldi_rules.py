"""What Kaldi's `utils/validate_data_dir.sh --no-feats --no-text` requires of the lists that svnorm writes."""


def assert_kaldi_accepts(directory):
    """Bytes compare as they do in the C locale."""
    names = ("utt2spk", "spk2utt", "wav.scp", "segments", "spk2gender")
    texts = {name: (directory / name).read_bytes() for name in names if (directory / name).exists()}
    lists = {name: [line.split() for line in text.splitlines()] for name, text in texts.items()}
    keys = {name: [row[0] for row in rows] for name, rows in lists.items()}
    for name, text in texts.items():
        assert text.endswith(b"\n") and keys[name] == sorted(set(keys[name])), f"{directory / name} is not sorted"
    utt2spk = lists["utt2spk"]
    assert all(len(row) == 2 for row in utt2spk)
    assert utt2spk == sorted(utt2spk, key=lambda row: row[::-1]), f"{directory}/utt2spk is not sorted by speaker"
    assert utt2spk == [[utterance, speaker] for speaker, *own in lists["spk2utt"] for utterance in own]
    assert not any(row[1].startswith(b"~") for row in lists["wav.scp"])
    if "segments" in lists:
        assert all(len(row) == 4 and float(row[3]) > float(row[2]) for row in lists["segments"]), "bad segments"
        assert keys["segments"] == keys["utt2spk"]
        assert keys["wav.scp"] == sorted({row[1] for row in lists["segments"]})
    else:
        assert keys["wav.scp"] == keys["utt2spk"]
    if "spk2gender" in lists:
        assert all(row[1:] in ([b"m"], [b"f"]) for row in lists["spk2gender"])
        assert keys["spk2gender"] == keys["spk2utt"], f"{directory}/spk2gender has other speakers"
