"""Audio as the bytes that libsndfile and FFmpeg write."""

import io

import av
import numpy as np
import soundfile


class Pipe(io.BytesIO):
    """A writer cannot go back here to fill in a length."""

    def seekable(self):
        return False


def by_sndfile(samples, container, subtype=None, rate=8000, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container, **options)
    return file.getvalue()


def by_ffmpeg(samples, container, codec, rate=8000, live=False, **options):
    """Mono audio. With `live`, as it is written to a pipe."""
    file = Pipe() if live else io.BytesIO()
    with av.open(file, "w", container, options) as output:
        track = output.add_stream(codec, rate, layout="mono")
        if codec == "wmav2":
            track.codec_context.bit_rate = 32000
        frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], "s16", "mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(track.encode(frame) + track.encode(None))
    return file.getvalue()


CODINGS = {
    "wav": lambda samples: by_sndfile(samples, "WAV"),
    "float wav": lambda samples: by_sndfile(samples / 32768, "WAV", "FLOAT"),
    "gsm wav": lambda samples: by_sndfile(samples, "WAV", "GSM610"),
    "big-endian wav": lambda samples: by_sndfile(samples, "WAV", endian="BIG"),
    "mp3 in wav": lambda samples: by_ffmpeg(samples, "wav", "libmp3lame"),
    "rf64": lambda samples: by_sndfile(samples, "RF64"),
    "w64": lambda samples: by_sndfile(samples, "W64"),
    "aiff": lambda samples: by_sndfile(samples, "AIFF"),
    "caf": lambda samples: by_sndfile(samples, "CAF"),
    "au": lambda samples: by_sndfile(samples, "AU"),
    "sphere": lambda samples: by_sndfile(samples, "NIST"),
    "flac": lambda samples: by_sndfile(samples, "FLAC"),
    "live flac": lambda samples: by_ffmpeg(samples, "flac", "flac", live=True),
    "vorbis": lambda samples: by_sndfile(samples, "OGG", "VORBIS"),
    "opus": lambda samples: by_sndfile(samples, "OGG", "OPUS"),
    "flac in ogg": lambda samples: by_ffmpeg(samples, "ogg", "flac"),
    "mp3": lambda samples: by_sndfile(samples, "MP3"),
    "tagged mp3": lambda samples: by_ffmpeg(samples, "mp3", "libmp3lame") + b"TAG" + bytes(125),
    "live mp3": lambda samples: by_ffmpeg(samples, "mp3", "libmp3lame", live=True),
    "aac": lambda samples: by_ffmpeg(samples, "adts", "aac"),
    "m4a": lambda samples: by_ffmpeg(samples, "ipod", "aac"),
    "live m4a": lambda samples: by_ffmpeg(samples, "mp4", "aac", movflags="empty_moov", frag_duration="500000"),
    "webm": lambda samples: by_ffmpeg(samples, "webm", "libopus"),
    "live webm": lambda samples: by_ffmpeg(samples, "webm", "libopus", live=True),
}


def encode_tracks(tracks, container, codec):
    """Encode each (samples, sample_rate) of `tracks` as a mono audio track of one file."""
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        streams = [output.add_stream(codec, sample_rate, layout="mono") for _, sample_rate in tracks]
        for stream, (samples, sample_rate) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], "s16", "mono")
            frame.sample_rate, frame.pts = sample_rate, 0
            output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()
