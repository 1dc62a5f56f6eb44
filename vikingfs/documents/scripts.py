"""Exponents and subscripts in plain text, so that 10³ does not read as 103."""

_SIGNS = "0123456789+-−=()"
_RAISED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_ORDINALS = ("st", "nd", "rd", "th")


def as_script(text: str, *, is_raised: bool) -> str:
    core = text.strip()
    if core and not core.strip(_SIGNS):
        return text.translate(_RAISED if is_raised else _LOWERED)
    if core in _ORDINALS or core.startswith("[") or not any(map(str.isalnum, core)):  # 1st, a citation, ® or †
        return text
    return text.replace(core, f"{'^' if is_raised else '_'}({core})", 1)
