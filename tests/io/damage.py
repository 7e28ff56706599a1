"""What a failing disk does to a file."""

import os


def flip_bit(path, offset, bit=0):
    """The file keeps its size and its time."""
    status = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(offset)
        (byte,) = file.read(1)
        file.seek(offset)
        file.write(bytes([byte ^ 1 << bit]))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
