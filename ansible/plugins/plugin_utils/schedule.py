# SPDX-License-Identifier: GPL-2.0-only
"""A round-robin tournament: every pair meets once, and no node is in two pairs of a round.

With an odd number of seats m, seats i and j meet in round (i + j) mod m. That
leaves one seat a round to meet itself: it idles, or meets the last node if the
number of nodes is even. So a node finds its peer without the whole schedule.
"""

from typing import Iterable, Iterator, Mapping, Sequence, TypedDict

from .records import Round


class Match(TypedDict):
    """side is "client", "server" or "idle". An idle node is its own peer."""
    side: str
    peer: str
    checks: list[str]


def round_count(hosts: Sequence[str]) -> int:
    if len(hosts) < 2:
        return 0
    return len(hosts) if len(hosts) % 2 else len(hosts) - 1


def is_client(seat: int, peer: int) -> bool:
    """Alternate, so that each node is the sender in about half of its pairs."""
    return (seat < peer) == ((seat + peer) % 2 == 1)


def sample(hosts: Sequence[str], most: int) -> list[int]:
    """The indexes of so many rounds, or of all for 0. They are spread, and so are the peers."""
    count = round_count(hosts)
    most = min(most or count, count)
    return [step * count // most for step in range(most)]


def _peer(hosts: Sequence[str], seat: int, index: int) -> int:
    seats = round_count(hosts)
    if seat == seats:
        # The seat that meets itself: (seats + 1) / 2 is the inverse of 2.
        return index * (seats + 1) // 2 % seats
    peer = (index - seat) % seats
    return seats if peer == seat and seats < len(hosts) else peer


def pairs(hosts: Sequence[str], index: int) -> Iterator[tuple[int, int]]:
    """The seats of the client and the server of each pair of a round."""
    for seat in range(len(hosts)):
        peer = _peer(hosts, seat, index)
        if peer != seat and is_client(seat, peer):
            yield seat, peer


def match(this: Round, host: str, seating: Mapping[str, Sequence[str]]) -> Match:
    """What a node does in a round, given the nodes of each rail."""
    hosts = seating[this["rail"]]
    for client, server, checks in this.get("pairs", []):
        if host in (client, server):
            side, peer = ("client", server) if host == client else ("server", client)
            return {"side": side, "peer": peer, "checks": checks}
    if "index" in this and host in hosts:
        seat = hosts.index(host)
        if (far := _peer(hosts, seat, this["index"])) != seat:
            return {"side": "client" if is_client(seat, far) else "server", "peer": hosts[far],
                    "checks": this["checks"]}
    return {"side": "idle", "peer": host, "checks": []}


def pack(rail: str, wanted: Iterable[tuple[str, str, list[str]]]) -> list[Round]:
    """Put each pair in the first round in which both of its nodes are free."""
    rounds: list[Round] = []
    busy: dict[str, set[int]] = {}
    for pair in wanted:
        taken = [busy.setdefault(host, set()) for host in pair[:2]]
        number = min(set(range(len(rounds) + 1)).difference(*taken))
        if number == len(rounds):
            rounds.append({"title": f"Repeat {number + 1}, {rail}", "rail": rail, "pairs": []})
        rounds[number]["pairs"].append(pair)
        for each in taken:
            each.add(number)
    return rounds
