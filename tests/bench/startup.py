"""What a process costs before it does any work, and what the machine can do at best."""

from tests.bench.timing import run

_MATRIX_SPEED = """
import timeit, numpy
a = numpy.ones((2000, 2000), 'f4')
print(16 / min(timeit.repeat(lambda: a @ a, number=1, repeat=20)))
"""


def start(bench):
    click, ours, numba = bench.race("python -c 'import click'", "svnorm --help", "python -c 'import numba'")
    print(f"svnorm --help: {ours.seconds:.3f} s, {ours.seconds / click.seconds:.1f} x importing click")
    print(f"importing numba: {numba.seconds:.2f} s")
    alone = float(run(f'python -c "{_MATRIX_SPEED}"').output)
    both = sum(map(float, run(f'python -c "{_MATRIX_SPEED}" & python -c "{_MATRIX_SPEED}"; wait').output.split()))
    print(f"float32 matrix product: {alone:.0f} GFLOP/s on one core, {both:.0f} on two at once")
