"""Recognition from symbols: the time of an event, as the automaton and the window grow."""

from functools import partial

from harness import Bench, side_by_side

ROUNDS = 7
SMALL, LARGE = 4, 4096

# For each number of conditions, a pattern with a small automaton and one with a large. The large
# ones remember the last twelve events, so random events visit all their states.
PATTERNS = {
    "one condition": ("[a] ; [true]", "[a] ; [true]{11}"),
    "four conditions": ("[a] ; ([b] | [c] | [d])", "[a] ; [true]{10} ; ([b] | [c] | [d])"),
    "twelve conditions": (
        "[a] ; (" + " | ".join(f"[c{index}]" for index in range(11)) + ")",
        "[a] ; [true]{10} ; (" + " | ".join(f"[c{index}]" for index in range(11)) + ")",
    ),
}


def nanoseconds(bench: Bench, states: int, *arguments: str) -> float:
    found, time = bench.measure(bench.program("examples/recognition"), *arguments).output.split()
    if int(found) != states:
        raise RuntimeError(f"{arguments[0]} has {found} states, not {states}")
    return float(time)


def run(bench: Bench) -> None:
    time = partial(nanoseconds, bench)
    for name, (small, large) in PATTERNS.items():
        few, many = side_by_side(ROUNDS, partial(time, SMALL, small), partial(time, LARGE, large))
        bench.figure(f"{name}, {SMALL} states", few, "ns/event")
        bench.figure(f"{name}, {LARGE:,} states", many, "ns/event")
        bench.target(f"{name}, large automaton against small", many / few, at_most=2, unit="times")

    windowed = partial(time, 4, "any([a], [b], [c])")
    short, long = side_by_side(ROUNDS, partial(windowed, "100"), partial(windowed, "1000000"))
    bench.figure("a window of 100 events", short, "ns/event")
    bench.figure("a window of 1,000,000 events", long, "ns/event")
    bench.target("long window against short", long / short, at_most=2, unit="times")
