from xml.etree import ElementTree

import lxml.html
from markdown_it import MarkdownIt

from knowledge_navigator.evaluation.plots import plots_of
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.evaluation.report import html_report, markdown_report
from tests.evaluation.replies import AGENTIC, TFIDF, cite, found, question, reply, results_of, summary_of

MARKUP = "<script>alert(1)</script> <img src=x> | **bold** _it_ `code` [link](x) ![i](y) &amp; {{ 7 }} \\"


def marked_up_run():
    row = question(MARKUP + "\n# two", bucket=MARKUP, difficulty=MARKUP, evidence=["The gold quote."])
    answer = reply(
        MARKUP,
        citations=[cite("<b>.md", "The cited snippet. <i>")],
        retrieved=found("refunds.md", text="The retrieved passage. <u>"),
        stage_timings={"retrieve": 10, "write": 30},
    )
    results = results_of((row, answer), variant=TFIDF) + results_of((row, answer))
    return summary_of(results, (TFIDF, AGENTIC)), results


def test_the_page_is_self_contained_and_questions_stay_text():
    page = lxml.html.fromstring(html_report(*marked_up_run()))
    assert page.xpath("//script | //img | //link | //i | //u | //*[@src]") == []
    assert all(link.startswith("#") for link in page.xpath("//@href"))
    assert page.xpath("//article/h3")[0].text == MARKUP + "\n# two"


def test_the_page_shows_each_failure_beside_its_evidence_and_what_produced_it():
    page = lxml.html.fromstring(html_report(*marked_up_run()))
    failure = page.xpath("//article")[0].text_content()
    for part in (
        "Did not cite the gold",
        "7 days",
        "The gold quote.",
        "The cited snippet.",
        "retrieved passage",
    ):
        assert part in failure
    assert len(page.xpath("//figure//svg")) == 5
    assert "some/reader" in page.text_content()


def test_questions_stay_text_in_markdown():
    page = lxml.html.fromstring(MarkdownIt().enable("table").render(markdown_report(*marked_up_run())))
    assert page.xpath("//script | //img | //a | //em | //strong | //code") == []
    cells = [cell.text_content() for cell in page.xpath("//td")]
    assert MARKUP + " # two" in cells
    assert cells.count(MARKUP) == 2


def test_a_bar_is_as_long_as_its_figure():
    summary = summary_of(results_of((question(), reply()), *[(question(), reply("Never."))] * 3))
    track, bar = ElementTree.fromstring(plots_of(summary)[0].svg).findall("{*}rect")[:2]
    assert float(bar.get("width")) / float(track.get("width")) == 1 / 4


def test_a_run_without_labels_has_only_the_plots_that_it_has_figures_for():
    results = results_of((Question(query="Anything?"), reply(stage_timings={"retrieve": 5})))
    assert [plot.name for plot in plots_of(summary_of(results))] == ["stages"]
    assert "not measured" in html_report(summary_of(results), results)
