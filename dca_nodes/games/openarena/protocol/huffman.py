"""The adaptive Huffman code (FGK) of the packet that asks to connect."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class _Node:
    rank: int
    """0 for the root. Weights never rise with it."""
    parent: "_Node | None" = None
    weight: int = 0
    children: list["_Node"] = field(default_factory=list)

    def path(self) -> str:
        return self.parent.path() + str(self.parent.children.index(self)) if self.parent else ""


def compress(plain: bytes) -> bytes:
    ranked = [_Node(0)]  # the last stands for all bytes not yet seen
    leaves: dict[int, _Node] = {}
    bits = ""
    for byte in plain:
        if byte in leaves:
            bits += leaves[byte].path()
        else:
            unseen = ranked[-1]
            bits += f"{unseen.path()}{byte:08b}"
            leaves[byte] = _Node(len(ranked), unseen)
            unseen.children = [_Node(len(ranked) + 1, unseen), leaves[byte]]
            ranked += reversed(unseen.children)
        _count(leaves[byte], ranked)
    return len(plain).to_bytes(2, "big") + int(bits[::-1] or "0", 2).to_bytes(len(bits) // 8 + 1, "little")


def _count(leaf: _Node, ranked: list[_Node]) -> None:
    node: _Node | None = leaf
    while node:
        leader = node
        while leader.rank and ranked[leader.rank - 1].weight == node.weight:
            leader = ranked[leader.rank - 1]
        if node.parent and leader.parent and leader is not node.parent:
            ours, theirs = node.parent.children.index(node), leader.parent.children.index(leader)
            node.parent.children[ours], leader.parent.children[theirs] = leader, node
            node.parent, leader.parent = leader.parent, node.parent
            node.rank, leader.rank = leader.rank, node.rank
            ranked[node.rank], ranked[leader.rank] = node, leader
        node.weight += 1
        node = node.parent
