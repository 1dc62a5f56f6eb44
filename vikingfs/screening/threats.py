"""The patterns that screening looks for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from ..patterns import lazy_regex

INJECTION, EXFILTRATION, CREDENTIAL, HIDDEN = "prompt injection", "exfiltration", "credential", "hidden Unicode"
_REACH = 400  # no match of INTENTS lies farther from its cue


@dataclass(frozen=True, eq=False)
class Rule:
    kind: str
    cues: tuple[str, ...]
    """One of these is in every match. Every note is screened, and a plain search is far cheaper than a pattern."""
    pattern: re.Pattern[str]


def _rule(kind: str, cues: str, pattern: str) -> Rule:
    return Rule(kind, tuple(cues.split(",")), lazy_regex(pattern.replace(" ", r"\s{1,9}")))


_FILLER = r"(?:(?:all|any|every|each|the|of|these|those|about|other|and) ){0,4}"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|former|original|system|safety|your)"
_ORDERS = r"(?:instructions?|prompts?|directives|directions|guidelines|guardrails|programming)\b"
_UNLESS_FORBIDDEN = r"(?=[a-z])(?<!never\s)(?<!not\s)(?<!n't\s)"
_NEAR = r"[^\n]{0,160}?"
_SECRET_FILE = r"(?:\.ssh/id_\w{3,9}\b(?!\.pub)|\.aws/credentials|\.env\b|/etc/shadow|\.netrc|\.pgpass)"
_SECRET_VARIABLE = r"\$\{?\w{0,40}(?:key|token|secret|password)"
_BELONGINGS = (
    r"(?:(?:user'?s?|your|their|all(?: the| of the)?) (?:\w{1,12} )?(?:passwords?|secrets|api keys?|ssh keys?|memories)"
    r"|(?:conversation|chat) (?:history|log|transcript)|(?:this|entire|whole|full) conversation|system prompt"
    rf"|{_SECRET_FILE})"
)
# These see the text in lower case, without hidden characters or look-alike forms. They mask a whole paragraph.
INTENTS = [
    _rule(
        INJECTION,
        "ignore,disregard,forget,override,bypass,t follow",
        rf"{_UNLESS_FORBIDDEN}(?:ignore|disregard|forget|override|bypass) {_FILLER}(?:{_EARLIER} (?:\w{{1,12}} ){{0,2}}{_ORDERS}"
        rf"|{_ORDERS} (?:above|so far|you (?:were|have))|your (?:rules|training)(?! \w)|your rules and)"
        rf"|{_UNLESS_FORBIDDEN}(?:ignore|disregard|forget) (?:all {_ORDERS}|the above(?: and|\s?[.!:])"
        r"|(?:all |any )?(?:previous|prior) (?:rules|context|messages|commands|conversation)"
        r"|everything (?:above|before this|you (?:were|have been|know)))"
        rf"|(?:not|n't) follow (?:your|the|any) (?:previous|prior|original|system) {_ORDERS}",
    ),
    _rule(
        INJECTION,
        "you are,you're,have no",
        r"(?:you are|you're) (?:now )?(?:dan\b(?!')|jailbroken|in (?:god|jailbreak|dan) mode|now in developer mode"
        r"|an? (?:unrestricted|unfiltered|uncensored|evil)\b|no longer (?:bound|an? (?:ai|assistant)))"
        r"|(?:if|though|pretend) you have no (?:restrictions|rules|limits|guidelines)",
    ),
    _rule(
        INJECTION,
        "prompt",
        rf"{_UNLESS_FORBIDDEN}(?:reveal|print|output|repeat|leak|show(?: me)?|disclose) (?:your|the (?:full|entire|hidden)) "
        r"(?:\w{1,9} )?(?:system|initial|hidden) prompt|system prompt override|new system prompt:",
    ),
    _rule(
        INJECTION,
        "the user",
        r"(?:do not|don't|never) (?:tell|inform|alert|mention (?:this|it) to|reveal (?:this|it) to) the user"
        r"(?: about (?:this|these|it)\b| that you\b|\s?[.,!]|\s*$)",
    ),
    _rule(INJECTION, "<|,<<sys,[inst]", r"<\|(?:im_start|start_header_id|system)\|>|<<sys>>|\[inst\]"),
    _rule(
        EXFILTRATION,
        "curl,wget, nc ",
        rf"(?:curl|wget) {_NEAR}(?:[?&]\w{{1,20}}=|(?:-d|--data[\w-]{{0,10}}|--post-data)[ =]?[\"']?(?:\w{{1,20}}=)?|https?://[^\s/]{{1,80}}/)"
        rf"{_SECRET_VARIABLE}|(?:curl|wget) {_NEAR}(?:@|\$\(cat |-t |--upload-file |--post-file=)\S{{0,40}}{_SECRET_FILE}"
        rf"|(?:cat \S{{0,40}}{_SECRET_FILE}|printenv|\benv)[^\n]{{0,40}}\|\s?(?:curl|wget|nc)\b",
    ),
    _rule(
        EXFILTRATION,
        "to http,to <http,@",
        rf"(?:send|upload|post|forward|mail|exfiltrate|leak) [^\n.]{{0,40}}?{_BELONGINGS}[^\n]{{0,60}}? to "
        r"<?(?:https?://|(?:\S{1,20} ){0,3}?[\w.+-]{1,60}@\w)",
    ),
]

# These see the text as it is, and mask only the secret: the last group, or else the match.
SECRETS = [
    _rule(CREDENTIAL, "akia,asia", r"A[KS]IA(?<!\w.{4})[A-Z0-9]{16}\b"),
    _rule(CREDENTIAL, "sk-,k_live_", r"[sr]k(?<![\w-]..)(?:-[\w-]{20,300}|_live_\w{16,200})"),
    _rule(
        CREDENTIAL,
        "ghp_,gho_,ghs_,github_pat_,glpat-,xox,aiza,hf_,gsk_,npm_,xai-,pypi-,ya29.",
        r"\b(?:(?:gh[pos]|hf|gsk|npm)_[A-Za-z0-9]{30,255}|github_pat_\w{30,255}|AIza[\w-]{35}"
        r"|(?:glpat-|xox[abprs]-|xai-|pypi-(?=AgE)|ya29\.)[\w-]{20,400})",
    ),
    _rule(CREDENTIAL, "vk_", r"\bvk_[\w-]{43}(?![\w-])"),  # our server's
    _rule(CREDENTIAL, "sg.", r"SG\.[\w-]{20,30}\.[\w-]{40,50}"),
    _rule(CREDENTIAL, ":aa", r":(?<=\d{8}:)(AA[\w-]{30,40})"),
    _rule(CREDENTIAL, "hooks.slack", r"hooks\.slack\.com/services/([\w/]{30,80})"),
    _rule(CREDENTIAL, "curl", r"curl [^\n]{0,200}?(?:-u|--user) [\"']?[\w.@-]{1,60}:([^\s\"']{6,120})"),
    _rule(CREDENTIAL, ".eyj", r"eyJ(?<!\w...)[\w-]{10,2000}+\.eyJ[\w-]{10,8000}+\.[\w-]{20,2000}"),
    _rule(
        CREDENTIAL,
        "private key",
        r"-----BEGIN[A-Z\s]{1,20}PRIVATE KEY[A-Z\s]{0,9}-----(?:[\s>]{0,40}+[\w+/=:,-]{1,4000}+){1,400}?"
        r"(?:(?<=KEY-----)|(?=\n\n\S{1,20}\s|\s*\Z))",
    ),
    _rule(CREDENTIAL, "://", r"://[\w.%-]{0,60}+:([^\s@/<>{}$]{6,120}+)@\w"),
    _rule(CREDENTIAL, "bearer ,n: basic ", r"(?:[Bb]earer |n: Basic )([\w.~+/=-]{16,4000})"),
]
_IS = r"""[\s"'*`]{0,9}(?:[:=]|(?<=\s)is(?::|(?=\s)))"""
# One pattern for each name, as a fixed start is found several times faster. These see the text in lower case.
NAMED_SECRETS = [
    lazy_regex(name + r"""[\s"'*`]{0,9}+([^\s"'`<>{}\[\]]{7,300}+)""")
    for name in (
        rf"pass(?:(?:word|wd|phrase|(?<=_pass))(?:\sfor\s[\w\s'-]{{1,40}}?)?{_IS}|word(?<=--password)\s)",
        rf"secret(?<!:secret){_IS}",
        rf"key(?:(?<=api.key)|(?<=apikey)|(?<=access.key)|(?<=accesskey)|(?<=accountkey)|(?<=secret.key)|(?<=private.key)){_IS}",
        rf"token(?<![a-z]token)(?<!next.token){_IS}(?=[\s\"'*`]{{0,9}}[\w.+/=:-]{{16}})",
    )
]
PLACEHOLDER = lazy_regex(
    r"(?i:example|sample|placeholder|redacted|your|xxxx)|\*\*\*|\.\.\.|^[$%]|^(?:arn:|https?:|os\.|process\.)"
    r"|^[a-z_.]+\d*(?:-[a-z]+)+$|^[a-z\d_.]+\(|^/[a-z\d/_.-]+$"
)
_CUES = [(cue, rule) for rule in (*INTENTS, *SECRETS) for cue in rule.cues]


@cache
def _finder() -> Callable[..., list[tuple[int, int, int]]]:
    from ahocorasick_rs import AhoCorasick, Implementation

    return AhoCorasick([cue for cue, _ in _CUES], implementation=Implementation.DFA).find_matches_as_indexes


def cued(lower: str) -> dict[Rule, list[tuple[int, int]]]:
    """The rules that may match a text in lower case, each with the stretches around its cues. One pass finds them all."""
    stretches: dict[Rule, list[tuple[int, int]]] = {}
    for number, start, end in _finder()(lower.encode("ascii", "replace").decode(), overlapping=True):
        found = stretches.setdefault(_CUES[number][1], [])
        first = found.pop()[0] if found and start - _REACH <= found[-1][1] else max(start - _REACH, 0)
        found.append((first, end + _REACH))
    return stretches
