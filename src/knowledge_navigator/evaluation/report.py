"""A run as Markdown and as one self-contained HTML page."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from knowledge_navigator.evaluation import wording
from knowledge_navigator.evaluation.judging import EXPLANATIONS
from knowledge_navigator.evaluation.matching import is_gold
from knowledge_navigator.evaluation.metrics import DEFAULT_K
from knowledge_navigator.evaluation.plots import plots_of
from knowledge_navigator.evaluation.results import PASSAGES_KEPT, Result
from knowledge_navigator.evaluation.summary import TITLES, Summary

FAILURES_SHOWN = 500
"""For each variant. The rest are in `per_question.jsonl`."""

# What could begin markup, HTML, mathematics or a link. An underscore inside a word cannot.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~$]|@(?=\S+\.)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def html_report(summary: Summary, results: Sequence[Result]) -> str:
    template = _environment(html=True).get_template("report.html.jinja")
    return template.render(_context(summary, results), plots=plots_of(summary))


def markdown_report(summary: Summary, results: Sequence[Result]) -> str:
    return _environment(html=False).get_template("summary.md.jinja").render(_context(summary, results))


def _context(summary: Summary, results: Sequence[Result]) -> dict[str, Any]:
    groups: dict[str, list[str]] = {}
    for name, (group, _) in TITLES.items():
        groups.setdefault(group, []).append(name)
    main = summary.of()
    failures: dict[str, list[Result]] = {main.variant.name: []}
    for result in results:
        if result.is_failure:
            failures.setdefault(result.variant, []).append(result)
    return {
        "summary": summary,
        "setup": summary.setup,
        "main": main,
        "variants": {result.variant.name: result for result in summary.results},
        "k": summary.setup.k or DEFAULT_K,
        "groups": groups,
        "failures": failures,
    }


def _as_markdown_text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", _CONTROLS.sub(" ", str(value)))


@cache
def _environment(*, html: bool) -> Environment:
    """Whatever a template prints is escaped for its format, so that a question stays text."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=html,
        finalize=None if html else _as_markdown_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        counted=wording.counted,
        figure=wording.figure,
        interval=wording.interval,
        place=wording.place,
        shortened=wording.shortened,
        is_gold=is_gold,
        titles={name: title for name, (_, title) in TITLES.items()},
        explanations=EXPLANATIONS,
        headline=wording.HEADLINE,
        failures_shown=FAILURES_SHOWN,
        passages_kept=PASSAGES_KEPT,
    )
    return environment
