import io

import pytest
from lxml import etree
from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from tests.readers.office.files import OFFICE, links, outline, read, refusal, saved, unzipped, zipped

BULLETS, COMPARISON, TITLE_ONLY, BLANK = 1, 4, 5, 6
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
AREA = (Inches(1), Inches(2), Inches(6), Inches(3))


@pytest.fixture
def deck():
    return Presentation()


def add_slide(deck, layout, title=None):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    if title:
        slide.shapes.title.text = title
    return slide


def add_box(shapes, text, left, top):
    shapes.add_textbox(Inches(left), Inches(top), Inches(2), Inches(0.5)).text_frame.text = text


def lines(deck):
    return outline(read(saved(deck), "deck.pptx"))


def test_slides_are_numbered_as_shown_and_keep_their_notes(deck):
    add_slide(deck, TITLE_ONLY, "Moved").notes_slide.notes_text_frame.text = "Say this last."
    add_slide(deck, TITLE_ONLY, "Opening")
    order = deck.slides._sldIdLst
    order.append(order[0])
    reading = read(saved(deck), "deck.pptx")
    assert [(block.place.page, block.text) for block in reading.blocks] == [
        *((1, "Opening"), (2, "Moved"), (2, "Say this last."))
    ]
    assert reading.metadata["title"] == "Opening"
    assert refusal(saved(deck), "deck.pptx", max_pages=1).reason == "too_large"


def test_bullets_are_inherited_and_numbers_counted(deck):
    frame = add_slide(deck, BULLETS, "Plan").placeholders[1].text_frame
    frame.text = "Prepare\nPack\nLabel\nShip"
    for paragraph in frame.paragraphs[1:3]:
        paragraph.level = 1
        etree.SubElement(paragraph._p.pPr, f"{{{DRAWING}/main}}buAutoNum", type="alphaLcParenR")
    assert lines(deck) == ["# Plan", "- Prepare", "  a) Pack", "  b) Label", "- Ship"]


def test_columns_are_read_one_after_the_other_with_places_from_the_layout(deck):
    slide = add_slide(deck, COMPARISON, "Choice")
    for index, text in enumerate(["Rent", "Flexible", "Buy", "Cheaper"], start=1):
        slide.placeholders[index].text = text
    slide.shapes._spTree.append(slide.placeholders[1]._element)
    assert lines(deck) == ["# Choice", "Rent", "- Flexible", "Buy", "- Cheaper"]


def test_loose_boxes_and_groups_are_read_by_position_without_the_footer(deck):
    slide = add_slide(deck, BLANK)
    group = slide.shapes.add_group_shape().shapes
    add_box(group, "Second.", 3.1, 3)
    add_box(group, "First.", 1, 3.05)
    add_box(slide.shapes, "Steps", 1, 0)
    footer = next(shape for shape in slide.slide_layout.placeholders if "Footer" in shape.name)
    footer.text = "Company name"
    slide.shapes._spTree.append(footer._element)
    assert lines(deck) == ["# Steps", "First.", "Second."]


def test_tables_and_charts_become_rows(deck):
    table = add_slide(deck, TITLE_ONLY, "Fees").shapes.add_table(3, 2, *AREA).table
    for cell, text in zip(table.iter_cells(), ["Plan", "Fee", "Basic", "5", "", "7"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    data = CategoryChartData(number_format="0.0%")
    data.categories = ["East", "West"]
    data.add_series("Share", [0.125, 0.5])
    add_slide(deck, TITLE_ONLY, "Market").shapes.add_chart(XL_CHART_TYPE.PIE, *AREA, data)
    assert lines(deck) == [
        *("# Fees", "[Plan | Fee]", "Basic | 5", "Basic | 7"),
        *("# Market", "[ | Share]", "East | 12.5%", "West | 50.0%"),
    ]


def test_smartart_is_read_as_a_list(deck):
    frame = add_slide(deck, TITLE_ONLY, "Cycle").shapes.add_table(1, 1, *AREA)._element
    graphic = frame.graphic.graphicData
    graphic[0] = etree.Element(
        f"{{{DRAWING}/diagram}}relIds", {f"{{{OFFICE}/relationships}}dm": "diagramData"}
    )
    points = "".join(f"<pt><t><p><r><t>{text}</t></r></p></t></pt>" for text in ("Plan", "", "Check"))
    diagram = {
        "ppt/slides/_rels/slide1.xml.rels": links(diagramData="../diagram.xml"),
        "ppt/diagram.xml": f"<dataModel><ptLst>{points}</ptLst></dataModel>",
    }
    reading = read(zipped(unzipped(saved(deck)) | diagram), "deck.pptx")
    assert outline(reading) == ["# Cycle", "- Plan", "- Check"]


def test_a_slide_that_is_only_a_picture_is_named_as_unread(deck):
    add_slide(deck, TITLE_ONLY, "Results")
    Image.new("L", (4, 4)).save(picture := io.BytesIO(), "PNG")
    add_slide(deck, BLANK).shapes.add_picture(picture, 0, 0)
    add_slide(deck, BLANK)
    assert read(saved(deck), "deck.pptx").unread == ("slide 2",)
