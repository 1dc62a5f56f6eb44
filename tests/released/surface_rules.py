"""Says in what ways a description of the public surface would break a program written against an older one."""

_POSITIONAL = ("positional_only", "positional_or_keyword")


def losses(old, new, where=""):
    """A mapping may gain keys, and a list members. Three keys have rules of their own."""
    if isinstance(old, list):
        return [f"{where}: {member} is gone" for member in old if member not in new]
    found = []
    for key, value in old.items():
        if key not in new:
            found.append(f"{where} {key} is gone".strip())
        elif key in _RULES:
            found += [f"{where}: {loss}" for loss in _RULES[key](value, new[key])]
        else:
            found += losses(value, new[key], f"{where} {key}".strip())
    return found


def _parameters(old, new):
    places = {parameter["name"]: place for place, parameter in enumerate(new)}
    for place, before in enumerate(old):
        if (name := before["name"]) not in places:
            yield f"{name} is gone"
            continue
        now = new[places[name]]
        if now["kind"] != before["kind"] and (now["kind"] != "positional_or_keyword" or "var" in before["kind"]):
            yield f"{name} is now {now['kind']}"
        elif before["kind"] in _POSITIONAL and places[name] != place:
            yield f"{name} has moved"
        if "default" in before and now.get("default") != before["default"]:
            yield f"{name} has lost its default"
    for now in new:
        is_new = all(now["name"] != before["name"] for before in old)
        if is_new and "default" not in now and "var" not in now["kind"]:
            yield f"{now['name']} is new and required"


def _input(before, now):
    if now["required"] and not before["required"]:
        yield "is now required"
    for key in "types", "enum":
        if key in now and not (key in before and set(before[key]) <= set(now[key])):
            yield f"takes only {now[key]}"
    for key in "default", "variable":
        if key in before and now.get(key) != before[key]:
            yield f"has lost its {key}"
    for key in now:
        loosest = min if key.startswith("min") else max if key.startswith("max") else None
        if loosest and (key not in before or loosest(before[key], now[key]) != now[key]):
            yield f"has a tighter {key}"


def _inputs(old, new):
    for name, before in old.items():
        yield from (f"{name} {loss}" for loss in (_input(before, new[name]) if name in new else ["is gone"]))
    for name, now in new.items():
        parent = name.rpartition(".")[0]
        if name not in old and now["required"] and (not parent or parent in old):
            yield f"{name} is new and required"


def _outputs(old, new):
    for name, types in old.items():
        if name not in new:
            yield f"the answer's {name} is gone"
        elif types and not (new[name] and set(new[name]) <= set(types)):
            yield f"the answer's {name} is now {new[name] or 'anything'}"


_RULES = {"parameters": _parameters, "inputs": _inputs, "outputs": _outputs}
