"""The deterministic checks that a solution passes before any reviewer sees it."""

import ast
import json
import re
import shlex
import tomllib
import warnings
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any

import yaml

from knowledge_navigator.solving.python_names import full_names, unknown_names
from knowledge_navigator.solving.result import Check, CheckName, Finding, Language
from knowledge_navigator.solving.rules import Rule

MAX_CODE_CHARACTERS = 50_000
_MAX_PROBLEMS = 10

_SHELL_KEYWORDS = frozenset("! { } do done elif else fi if then time until while sudo".split())
# The shell's own commands, and the POSIX tools that scripts lean on.
_SHELL_STANDARD = frozenset(
    """: . [ [[ awk basename break cat cd chmod continue cp cut date diff dirname echo exit export false
    find for grep head local ls mkdir mv printf pwd read return rm sed set shift sleep sort source
    tail tar tee test touch tr trap true uniq unset wait wc xargs""".split()
)


def _parse_python(code: str) -> ast.AST:
    with warnings.catch_warnings(action="ignore"):
        compile(code, "solution", "exec", dont_inherit=True)  # finds more than parsing does, and runs nothing
        return ast.parse(code)


def _parse_shell(code: str) -> list[list[str]]:
    """Each command's words. This finds unclosed quotes, but is no full grammar."""
    lines = (line for line in code.replace("\\\n", " ").splitlines() if not line.lstrip().startswith("#"))
    lexer = shlex.shlex("\n".join(lines).replace("\n", " \n;"), posix=True, punctuation_chars=";&|()")
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    for word in lexer:
        if word and not word.strip(";&|()") and not (commands[-1] and commands[-1][-1].endswith(">")):
            commands.append([])
        elif commands[-1] or not (word in _SHELL_KEYWORDS or re.match(r"\w+=", word)):
            commands[-1].append(word)
    return [command for command in commands if command]


_PARSERS: dict[Language, Callable[[str], Any]] = {
    "python": _parse_python,
    "shell": _parse_shell,
    "json": json.loads,
    "yaml": yaml.safe_load,
    "toml": tomllib.loads,
}


def run_checks(
    language: Language, code: str, cited: Sequence[int], findings: Sequence[Finding], rules: Sequence[Rule]
) -> list[Check]:
    """Where the code does not parse, that is the only check."""
    if not code.strip() or len(code) > MAX_CODE_CHARACTERS:
        return [verdict("syntax", [f"The code must have 1 to {MAX_CODE_CHARACTERS:,} characters."])]
    try:
        parsed = _PARSERS[language](code)
        text = "\n".join([ast.unparse(parsed), *full_names(parsed)]) if language == "python" else code
    except (SyntaxError, ValueError, yaml.YAMLError, RecursionError, MemoryError) as error:
        return [verdict("syntax", [f"The code does not parse as {language}: {' '.join(str(error).split())}"])]

    def unknown(among: Sequence[Finding]) -> list[str]:
        return list(dict.fromkeys(_unknown(language, parsed, _words(among))))

    invented = unknown(findings)
    uncited = [name for name in unknown([f for f in findings if f.index in cited]) if name not in invented]
    known = {finding.index for finding in findings}
    citations = [
        *([] if cited else ["The solution cites no finding."]),
        *(f"There is no finding {index}." for index in cited if index not in known),
        *(f"Cite the finding that documents {name}." for name in uncited),
    ]
    return [
        verdict("syntax", []),
        verdict(
            "names", [f"Neither the findings nor the standard library have {name}." for name in invented]
        ),
        verdict("citations", citations),
        verdict("rules", [each for rule in rules for each in _breaches(rule, language, text)]),
    ]


def verdict(name: CheckName, problems: Sequence[str]) -> Check:
    return Check(name=name, passed=not problems, problems=list(problems[:_MAX_PROBLEMS]))


def _words(findings: Sequence[Finding]) -> set[str]:
    text = " ".join(f"{finding.title} {finding.section} {finding.text}" for finding in findings)
    return {*re.findall(r"\w+", text), *re.findall(r"-*\w[\w-]*", text)}


def _unknown(language: Language, parsed: Any, documented: Set[str]) -> Iterator[str]:
    if language == "python":
        yield from unknown_names(parsed, documented)
    elif language == "shell":
        yield from _unknown_in_shell(parsed, documented)
    else:
        lacking = (key for key in _keys(parsed) if not all(w in documented for w in re.findall(r"\w+", key)))
        yield from (f"the key {key}" for key in lacking)


def _unknown_in_shell(commands: list[list[str]], documented: Set[str]) -> Iterator[str]:
    for program, *arguments in commands:
        if program in _SHELL_STANDARD:
            continue
        if not all(word in documented for word in re.findall(r"\w[\w-]*", program.rpartition("/")[2])):
            yield f"the command {program}"
        options = (word.partition("=")[0] for word in arguments if re.match(r"--\w", word))
        yield from (f"the option {option} of {program}" for option in options if option not in documented)


def _keys(data: Any) -> Iterator[str]:
    """YAML's aliases can make a value hold itself, so each is visited once."""
    waiting, seen = [data], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            yield from (key for key in value if isinstance(value, dict) and isinstance(key, str))
            waiting += value.values() if isinstance(value, dict) else value


def _breaches(rule: Rule, language: Language, code: str) -> Iterator[str]:
    if rule.language in (None, language):
        yield from (f"{rule.says} (The code has `{text}`.)" for text in rule.forbid if _has(code, text))
        yield from (
            f"{rule.says} (The code lacks `{text}`.)" for text in rule.require if not _has(code, text)
        )


def _has(code: str, text: str) -> bool:
    """Whatever the spacing or the quotes, but not in a longer name: `eval(` is not `literal_eval(`."""
    pieces = re.findall(r"\w+|\S", text.replace('"', "'"))
    pattern = r"\s*".join(rf"\b{piece}\b" if re.match(r"\w", piece) else re.escape(piece) for piece in pieces)
    return re.search(pattern, code.replace('"', "'")) is not None
