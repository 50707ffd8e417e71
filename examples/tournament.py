"""Rates planner against two copies of reflex: planner stands clear, and the copies cannot be told apart.

    python examples/tournament.py [SEEDS]

It takes about a minute. Run it again, or with more seeds, and it plays only the games that it lacks.
"""

import itertools
import sys

from dca_nodes.evaluation.tournament import run_tournament

if __name__ == "__main__":
    standings = run_tournament(
        ["planner", "reflex", "reflex"],  # or "mine.toml", or a cams.Society
        "results/example-tournament",
        seeds=int(sys.argv[1]) if sys.argv[1:] else 10,
        minutes=0.5,
        maps=["courtyard"],
        progress=lambda what, done, total: print(f"{what} {done} of {total}", file=sys.stderr),
    )
    for it in standings.ratings:
        print(f"{it.name}: {it.rating:.0f} ({it.low:.0f} to {it.high:.0f}), won {it.wins} of {it.games}")
    for better, worse in itertools.combinations(standings.ratings, 2):
        print(better.name, "is clear of" if better.low > worse.high else "is not told apart from", worse.name)
    print(*standings.notes, "The plots are in results/example-tournament/report.html", sep="\n")
