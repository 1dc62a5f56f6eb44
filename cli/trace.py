"""Draws the walk of a search."""

import shutil
from collections import Counter

from vikingfs.results import Found, Step
from vikingfs.uri import ancestors_of, depth_of, name_of, to_path, to_uri

from .browse import branches
from .output import one_line, paint, paint_node, shortened

_MOST_ROWS = 18


def print_trace(found: Found, is_full: bool) -> None:
    """The steps come in visiting order. Here each is drawn below its directory, and a link after its source."""
    top, *steps = found.trace if is_full else _on_the_way(found)
    order = {to_path(step.uri): position for position, step in reversed(list(enumerate(steps)))}
    base = depth_of(to_path(top.uri))

    def lineage(step: Step) -> list[int]:
        path = to_path(step.uri)
        return [order.get(above, len(steps)) for above in (*ancestors_of(path)[base + 1 :], path)]

    def print_step(step: Step, opening: str, name: str, why: str) -> None:
        passed, verdict = step.action == "passed", f"{step.action} {step.score:.2f}"
        why = one_line(why) if is_full else shortened(why, len(f"{opening}{name}  {verdict}  "))
        node = paint(name, "quiet") if passed else paint_node(name, step.is_dir)
        print(f"{opening}{node}  {paint(verdict, 'quiet' if passed else 'good')}  {paint(why, 'quiet')}".rstrip())

    def print_links(source: Step, indent: str) -> None:
        for link in steps:
            if link.action == "followed" and link.linked_from == source.uri:
                print_step(link, f"{indent}⇢ leads to ", link.uri, ", ".join(f"“{word}”" for word in link.words))

    print_step(top, "", top.uri, top.why)
    print_links(top, "")
    walked = sorted((step for step in steps if step.action != "followed"), key=lineage)
    for step, branch in zip(walked, branches([depth_of(to_path(step.uri)) - base for step in walked]), strict=True):
        print_step(step, branch, name_of(step.uri) + "/" * step.is_dir, step.why)
        print_links(step, branch.replace("├── ", "│     ").replace("└── ", "      "))
    if left := Counter(step.action for step in found.trace[1:] if step not in steps):
        counts = ", ".join(f"{count} {action}" for action, count in left.items())
        print(paint(f"… and {counts}; --full-trace draws them", "quiet"))


def _on_the_way(found: Found) -> list[Step]:
    """To the best hits, for as many as fit on a screen."""
    by_uri, rows = {step.uri: step for step in found.trace}, min(shutil.get_terminal_size().lines - 4, _MOST_ROWS)
    kept = {found.trace[0].uri}
    for hit in found.hits:
        step = by_uri.get(hit.uri)
        walked = step.linked_from if step and step.action == "followed" else hit.uri
        way = {hit.uri, walked, *map(to_uri, ancestors_of(to_path(walked)))} & by_uri.keys()
        if len(kept | way) <= rows or len(kept) == 1:
            kept |= way
    return [step for step in found.trace if step.uri in kept]
