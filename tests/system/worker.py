"""One of the processes of test_many_processes.py. It prints each change before and after making it."""

import json
import random
import sys

from svnorm import api
from svnorm.system import census

TEST = "audio/s0-test0.wav"


def main(folder, own, seed):
    census.FEWEST_PACKED, census.MOST_LOOSE = 4, 1
    system, rng = api.System(folder), random.Random(seed)
    while True:
        name, choice = f"{own}{rng.randrange(3)}", rng.random()
        if choice < 0.1:
            api.adapt_system(system, f"heap{rng.randrange(2)}")
        elif choice < 0.5:
            say("ratios", [ratio for _, ratio in api.identify(system, [TEST], best=99)[0]])
            say("ratios", api.verify(system, "s1", [TEST]))
        else:
            say("changing", name)
            is_enrolled = name in api.list_speakers(system)
            if is_enrolled and choice < 0.75:
                api.remove_speaker(system, name)
            else:
                api.enroll(system, name, ["audio/s1-enroll0.wav"], add=is_enrolled)
            say("removed" if is_enrolled and choice < 0.75 else "enrolled", name)


def say(*event):
    print(json.dumps(event), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
