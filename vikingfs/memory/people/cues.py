"""Wordings that settle what a sentence is, whatever the classifier thinks. They are matched against lower case."""

import re

_AM = r"i(?:'m| am|m)"
PLAINLY = re.compile(
    r"(?:my name is|(?:please )?call me [^\W\d]+\W*$|i (?:now |still )?(?:live in|work (?:at|for|as))|i was born"
    rf"|{_AM} (?:allergic to|based in|(?:a )?(?:vegetarian|vegan))|i speak|(?:please )?remember(?: that|:) (?:i|my|we|our)\b"
    r"|my (?:favou?rite \w+|birthday|time ?zone|pronouns|(?:wife|husband|partner|son|daughter|dog|cat)'s name) (?:is|are))"
)
MOVED = re.compile(r"\b(?:i|we)(?:'ve| have)?(?: just| recently)? moved to (?:the |a )?([^\W\d]+)")
OF_ONESELF = re.compile(
    r"i (?:really )?(?:love|like|hate|enjoy|own|have (?:an?|two|three))"
    r" (?!(?:it|that|this|the|how|your?|questions?|problems?|ideas?|few|bit|lot|meeting|headache|cold|bug|error)\b)"
)
PASSING = re.compile(
    r"^(?:what )?if i (?:were|was|lived|had)\b|\b(?:maybe|probably|perhaps|kidding|joking|not sure|i wish|a feeling|for now"
    r"|for this (?:\w+ only|one)|just for this|this time|this once|for today|tonight|(?:not|n't|dont) .{0,40}\byet)\b"
)
COMMANDS = re.compile(
    r"(?:^|, |\b(?:please|and|so|sure you|sure to) )(?:never|always|(?:don'?t|do not) ever|stop)(?! (?:mind|again|been|had|have|was|got|knew|the|an?|on|in|so)\b)"
    r" (?!\w+(?:ed|\w\wing|[^s]s)\b)\w+|\bfrom (?:now|here) on\b|\bgoing forward\b|\bonly ever\b|\byou (?:must|need|are) never\b"
    r"|^(?:i|we) (?:don'?t|do not|never|won'?t) (?:fly|drive|eat|drink|travel)\b"
)
TAKES_BACK = re.compile(
    r"\b(?:forget|scrap|scratch|ignore|drop) (?:what i (?:said|told)|(?:that|the|my) (?:[\w-]+ ){0,5}(?:rule|thing))"
    r"|\bno longer (?:applies|holds|needed)\b|\bneed not .*any (?:longer|more)\b"
)
ALLOWS = re.compile(
    r"\b(?:is|are) (?:ok|okay|fine|allowed|welcome) (?:now|again)\b|^you (?:can|may) .*\b(?:now|again)\b(?! on)"
)
REMINDS = re.compile(r"\b(?:don'?t|do not|never) (?:forget|ignore|drop)\b")
GIVEN_UP = re.compile(
    r"\b(?:sold|got rid of|quit|gave up|given up|no longer)\b((?: [\w']+){1,4})|\b(?:not|don'?t)((?: [\w']+){1,4}) any ?more\b"
)
QUALIFIES = re.compile(r"(?:unless|except|otherwise|not even|only if)\b", re.IGNORECASE)
SECOND_FACT = re.compile(r",? and (?=(?:I )?(?:work|live|drive|speak|have|am)\b|I['’]m\b|my\b)", re.IGNORECASE)
ANY_PROJECT = re.compile(r"\b(?:(?:any|every|all(?: of)?(?: my)?) (?:project|repo)|whatever we|everywhere|globally)")
NOT_A_STATEMENT = re.compile(r"(?:they|he|how|what|why|where|who)\b")
FOR_GOOD = re.compile(r"(?<!he )(?<!they )\b(?:never|always|ever|whenever|every time)\b")
