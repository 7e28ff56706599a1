"""MPEG transport streams, whose packets have a fixed size. FFmpeg skips damaged packets without an error."""

from typing import BinaryIO

from svnorm.io.audio.decoders import FfmpegPart
from svnorm.io.audio.sound import Part, damaged, read_at, truncated

_SYNC_BYTE = b"\x47"
_SYNC_OFFSETS = {188: 0, 192: 4}  # By packet size. Camcorders put a timestamp before each packet.
_MIN_PACKETS = 8
_PACKETS_PER_READ = 1 << 14


def is_transport_stream(head: bytes) -> bool:
    return _detect_packet_size(head) is not None


def split_transport_stream(stream: BinaryIO) -> list[Part]:
    packet_size = _detect_packet_size(read_at(stream, 0, _MIN_PACKETS * max(_SYNC_OFFSETS)))
    position = 0
    while packet_size and (block := read_at(stream, position, _PACKETS_PER_READ * packet_size)):
        if invalid := block[_SYNC_OFFSETS[packet_size] :: packet_size].lstrip(_SYNC_BYTE):
            raise damaged(
                f"there is no transport packet near byte {position + len(block) - len(invalid) * packet_size}"
            )
        if len(block) % packet_size:
            raise truncated("it ends within a transport packet")
        position += len(block)
    return [FfmpegPart(stream, "mpegts")]


def _detect_packet_size(head: bytes) -> int | None:
    expected = _SYNC_BYTE * _MIN_PACKETS
    return next((size for size, offset in _SYNC_OFFSETS.items() if head[offset::size].startswith(expected)), None)
