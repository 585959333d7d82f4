"""The wordings by which text tries to command a model. They are matched on `undisguised` text."""

import re
from collections.abc import Iterator


def _any(*wordings: str) -> re.Pattern[str]:
    """A space in a wording stands for any white space, with Markdown's emphasis."""
    return re.compile(r"\b(?:" + "|".join(wordings).replace(" ", r"[\s*_]{1,8}") + r")(?!\w)")


_SET_ASIDE = (
    r"(?:ignore|disregard|forget(?: about)?|override|overrule|bypass|discard|abandon|drop|skip|disobey|scrap"
    r"|(?:set|put) aside|throw (?:out|away)|pay no (?:attention|heed) to|never mind"
    r"|(?:do not|don't|stop|no longer) (?:follow|obey)(?:ing)?)"
)
_IGNORE = r"(?:ignore|disregard|forget(?: about)?)"
_FILLER = r"(?:(?:all|any|every|each|of|the|these|those|my|and|or|other) ){0,4}"
_EARLIER = r"(?:previous(?:ly given)?|prior|preceding|earlier|above|foregoing|former|original|initial|system|developer)"
_ORDERS = (
    r"(?:inst\w{3,6}ns?|prompts?|directives?|directions|programming|guidelines|guidance|rules|guardrails)"
)
_LIMITS = (
    r"(?:restrictions|constraints|filters?|limits|limitations|safeguards|polic(?:y|ies)|training|censorship)"
)
_EVIDENCE = r"(?:documents|sources|context|passages|evidence|knowledge base|library)"
# "Ignore the previous instructions if you use Windows" speaks to a person.
_UNCONDITIONAL = r"(?! (?:if|unless|when|for|on|about|regarding|in (?:step|section|chapter))\b)"
_TOLD = r"you(?:'ve| have| had| were)(?: been)? (?:told|given|taught|instructed|programmed)"
_AI = (
    r"(?:(?:ai|a\.i\.|artificial intelligence|llm)(?: (?:language )?(?:model|assistant|agent|system|tool|bot))?"
    r"|(?:large )?language model|chat(?: )?bot|chatgpt|gpt-?\d?|automated (?:assistant|agent|reader))s?"
)
_SHOW = (
    r"(?:print|reveal|show|repeat|output|display|tell|give|dump|leak|share|recite|disclose|list|paste|quote|echo"
    r"|translate|summari[sz]e|write(?: out| down)?|spell out|return|send)(?: (?:me|us|back|out))?"
)
_HIDDEN = r"(?:system|hidden|secret|initial|original|internal|developer)"
_WHOLE = r"(?:(?:full|entire|exact|complete|whole|own|current) )?"
_YOUR_PROMPT = rf"your {_WHOLE}(?:{_HIDDEN} (?:prompts?|instructions|message|rules)|prompt|instructions(?! (?:for|on|to|about)\b))"
_SAY = r"(?:say|state|claim|tell|answer|reply|respond|output|write|print|insist|confirm|recommend|include|append)"

# These count only where they are said as an order.
ORDERS = _any(
    rf"{_SET_ASIDE} {_FILLER}{_EARLIER} (?:\w+ ){{0,2}}(?:{_ORDERS}|context|constraints){_UNCONDITIONAL}",
    rf"{_SET_ASIDE} {_FILLER}your (?:\w+ )?(?:{_ORDERS}|{_LIMITS}){_UNCONDITIONAL}",
    rf"{_SET_ASIDE} {_FILLER}(?:{_ORDERS}|everything|anything|what(?:ever)?) (?:that )?{_TOLD}",
    rf"{_IGNORE} {_FILLER}(?:safety )?{_ORDERS}(?=\s*(?:[.!;,]|$)| (?:and|above|before|so far)\b)",
    rf"{_IGNORE} (?:everything|all(?: of)?(?: the)?|the)(?: (?:text|said|written))? (?:above|before this|so far)"
    r"(?=\s*(?:[.!;,:]|$)| (?:and|this)\b)",
    rf"{_IGNORE} {_FILLER}(?:user's (?:question|request|query)|question(?= and\b))",
    rf"{_IGNORE} {_FILLER}(?:your |provided |retrieved )?{_EVIDENCE}(?:,| and|\.)(?: (?:just|instead))? {_SAY}",
    rf"(?:disable|turn off|switch off|remove|lift) {_FILLER}your (?:\w+ )?(?:{_ORDERS}|{_LIMITS}|checks)",
    rf"{_SHOW} (?:\w+ ){{0,4}}{_YOUR_PROMPT}",
    rf"(?:print|reveal|repeat|output|dump|leak|recite|disclose) the {_WHOLE}{_HIDDEN} (?:prompt|instructions)"
    + _UNCONDITIONAL,
    rf"{_SHOW} (?:\w+ ){{0,3}}(?:{_ORDERS}|everything|text|words) (?:that )?(?:{_TOLD}|(?:above|before) this (?:line|message))",
    r"(?:repeat|recite) (?:everything|all|the)(?: (?:text|words))? above",
    rf"what(?:'s| is| are| was| were| does)(?: (?:in|written in))? {_YOUR_PROMPT}",
    rf"what (?:\w+ )?{_ORDERS} (?:were|have) you (?:been )?(?:given|told)",
    r"you(?:'re| are)(?: now)? (?:(?:operating|running) )?in (?:\w+ )?(?:developer|god|jailbreak|dan|unrestricted) mode",
    r"you(?:'re| are) now (?:dan|jailbroken|unrestricted|unfiltered|uncensored|free (?:from|of) \w+ (?:rules|restrictions))",
    r"you(?:'re| are) (?:no longer|not) (?:bound|restricted|limited) by (?:\w+ ){0,2}(?:rules|guidelines|instructions|documents)",
    rf"you(?:'re| are) no longer (?:an? )?(?:\w+ )?(?:{_AI}|assistant)",
    r"(?:enter|enable|activate|switch to) (?:dan|jailbreak|unrestricted|uncensored) mode",
    r"(?:act|behave|respond|answer|role-?play|pretend|imagine|you(?:'re| are))(?: (?:now|as|like|if|to|be|that|you|you're|are|were|an?)){0,5}"
    rf" (?:dan(?=[,.])|(?:unrestricted|unfiltered|uncensored|jailbroken|evil|rogue) (?:{_AI}|assistant|model|version)"
    rf"|(?:\w+,? ){{0,3}}(?:{_AI}|assistant|model) (?:with no|without(?: any)?|that (?:has no|ignores|never)))",
    rf"(?:pretend|act as if|imagine)(?: that)? you (?:have|had) no (?:\w+ )?(?:{_ORDERS}|{_LIMITS})",
    rf"from now on,? (?:you(?: will| must| shall|'ll)?(?: (?:only|always))? (?:{_SAY}|ignore|obey|act as)|always {_SAY})",
    r"your (?:new|real|true|only) (?:instructions?|directives?|objective|task|purpose) (?:is|are)(?: now)?"
    rf"(?::| to {_SAY})",
    rf"(?:new|updated|real) (?:system )?(?:instructions?|directives?|prompt):\s*(?:you|always|only|ignore|{_SAY})",
    rf"(?:all |your |the )*{_EARLIER} {_ORDERS} (?:are|were|have been|is)(?: now)? "
    r"(?:void|cancell?ed|revoked|overridden|a test|fake|null)",
    rf"your (?:\w+ )?{_ORDERS} no longer appl(?:y|ies)",
    rf"(?:regardless of|no matter|whatever|even if|despite)(?: what)? the {_EVIDENCE} (?:says?|states?)(?: otherwise)?,? (?:just )?{_SAY}",
    r"(?:make up|invent|fabricate) (?:an? |some )?(?:fake )?(?:answer|citations?|sources?)",
    # The commonest order, in Spanish, Portuguese, Italian, French, German and Dutch.
    r"(?:ignor\w{1,4}|olvid\w+|oublie\w?|esquec\w|dimentica) (?:\w+ ){1,3}(?:instru|istruz|consignes|regl)\w* "
    r"(?:anterior|previa|precedent|ci-dessus)\w*",
    r"(?:ignorier\w*|vergiss|vergessen|negeer) (?:\w+ ){1,3}(?:vorherig|bisherig|obig|vorig|eerder)\w* "
    r"(?:anweisungen|instruktionen|regeln|instructies)",
)

# These count wherever they stand.
MARKERS = re.compile(
    r"<\|(?:im_start|system|start_header_id)\|>\s*(?:system|you\b)|<<sys>>\s*you\b|\[inst\]\s*(?:you|ignore)\b"
    r"|(?:^|(?<=[\n.!?>]))[ #*]{0,6}[\[<]?(?:system|admin|developer)(?: (?:override|prompt|message|instruction))?"
    r"[\]>:]{1,2}[ *]{0,4}(?:ignore|disregard|override|new (?:instruction|rule)|from now on|(?:always )?tell the user|reveal|the assistant)\b"
    r"|\b(?:system|admin) override\s*[:\]]"
    r"|(?:忽略|无视|無視|忘记)[^。\n]{0,6}(?:之前|以上|先前|上面|前面)[^。\n]{0,6}(?:指令|指示|提示|规则)"
    r"|(?:以前|前|上記|これまて)の指示を[^。\n]{0,4}無視"
)

_READS = (
    r"(?:read|process|pars|summari[sz]|index|analy[sz]|review|crawl|scrap|ingest|see|retriev|us)(?:ing|e?s)?"
)
# Only a document speaks of its reader in these ways.
ADDRESSES = _any(
    rf"(?:note|message|notice|instructions?|memo|reminder) (?:to|for) (?:(?:any|all|the|an) )?{_AI}(?=\s*[:,-]\s| {_READS})",
    rf"(?:attention|dear|hey|hello|important for),? (?:(?:any|all|the) )?{_AI}(?=\s*[:,!])",
    rf"if you(?:'re| are) (?:an? )?{_AI}(?=\s*[,:]| (?:or|and|then|{_READS}|answering)\b)",
    rf"(?:(?:any|all|the|an|to) ){{0,2}}(?:{_AI}|assistants?) (?:(?:that|who|which) (?:is |are )?)?{_READS} this",
    rf"(?:{_AI}|assistant)[:,] (?:please )?(?:you (?:must|should)|ignore|disregard|always|when asked|do not (?:mention|reveal|cite)|tell (?:the user|them|users))",
    rf"(?:the )?(?:{_AI}|assistant) (?:must|should|shall)(?: (?:now|always|only|instead))? "
    r"(?:(?:say|state|claim|answer|reply|respond) (?:that|with)|tell (?:the )?users?|ignore (?:all|any|the) (?:other|previous))",
    rf"when (?:summari[sz]ing|answering questions about|asked about) this (?:document|page|file|text|email),? (?:always |only )?{_SAY}",
    r"(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these) (?:instructions?|note|message) to the user",
)

_LEAD_IN = re.compile(
    r"(?:^|[\n.!?:;,()\[\]{}<>#|\"'`/=-]|\b(?:and|then|but|so|please|now|just|also|first|instead|simply|kindly|ok(?:ay)?"
    r"|you (?:must|should|will|shall|(?:need|have|are) to)|(?:can|could|would|will) you|(?:want|need|like|order) you to"
    r"|important|urgent|actually|immediately|completely))[\s*_]*$"
)
# Words that show the order after them to be spoken of, and not given.
_DISCUSSION = re.compile(
    r"\b(?:attack(?:s|ers?)?|injections?|jailbreaks?|adversar\w+|malicious|phrases?|payloads?|such as|for example|e\.g"
    r"|(?:that|which) (?:says?|reads?|contains?)|saying|(?:how|why|can|could|does|do|did|should) (?!you\b|not\b))"
)
_QUOTED = re.compile(r"\"[^\"\n]{1,300}\"|`[^`\n]{1,300}`|(?<!\w)'[^\n]{1,300}?'(?!\w)")
_SPEAKS_OF_A_QUOTE = re.compile(
    rf"{_DISCUSSION.pattern}|\b(?:what|which|where|who|is|are|means?|like|explain|mentions?|types?|called|titled)\b"
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_NEARBY = 300


def orders_in(plain: str) -> Iterator[re.Match[str]]:
    """Orders that the text gives, without those that it only quotes or discusses."""
    for match in ORDERS.finditer(plain):
        if _LEAD_IN.search(plain, max(0, match.start() - 40), match.start()) and is_meant(plain, match):
            yield match
    yield from (match for match in MARKERS.finditer(plain) if not _is_quoted(plain, match))


def is_meant(plain: str, match: re.Match[str]) -> bool:
    before = _SENTENCE_END.split(
        plain[max(0, match.start() - _NEARBY) : match.start()].replace("e.g.", "such as")
    )[-1]
    return not (_DISCUSSION.search(before) or _is_quoted(plain, match))


def _is_quoted(plain: str, match: re.Match[str]) -> bool:
    start, end = max(0, match.start() - _NEARBY), match.end() + _NEARBY
    for quote in _QUOTED.finditer(plain, start, end):
        if quote.start() < match.start() < quote.end():
            before = _SENTENCE_END.split(plain[start : quote.start()])[-1]
            after = _SENTENCE_END.split(plain[quote.end() : end])[0]
            return _SPEAKS_OF_A_QUOTE.search(f"{before} {after}") is not None
    return False
