# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: run a command again and again, and end it at random moments after it says a word.

Prints the most seconds that it took to exit.
Usage: interrupt.py SEED COUNT WORD SECONDS COMMAND
"""

import random
import signal
import subprocess
import sys
import time


def interrupt(command, word, delay, number):
    with subprocess.Popen(["sh", "-c", command], stdout=subprocess.PIPE, text=True) as process:
        assert any(word in line for line in process.stdout), f"it never said {word!r}"
        time.sleep(delay)
        sent = time.monotonic()
        process.send_signal(number)
        process.wait()
        return time.monotonic() - sent


def main(seed, count, word, seconds, command):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng = random.Random(seed)
    print(max(interrupt(command, word, rng.uniform(0, float(seconds)),
                        (signal.SIGINT, signal.SIGKILL)[index % 2]) for index in range(int(count))))


main(*sys.argv[1:])
