from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from PIL import Image, ImageChops
from pypdf.generic import RectangleObject

from knowledge_navigator.errors import NotFoundError, UsageError
from knowledge_navigator.readers.pdf import view
from tests.readers.pdf.making import HEIGHT, PROSE, WIDTH, Drawing, edited, read, with_font_map


def cite(data, phrase, *, page=1, last=False):
    blocks = [block for block in read(data).blocks if block.place.page == page]
    text = "\n".join(f"{block.marker} {block.text}".strip() for block in blocks)
    start = text.rindex(phrase) if last else text.index(phrase)
    return view.boxes(data, page, text, start, start + len(phrase))


def baselines(boxes):
    return [round((box.top + box.height) * HEIGHT - 2.5) for box in boxes]


def red_area(data):
    """Where the page image is red, as fractions of it."""
    picture = Image.open(BytesIO(view.page_image(data, 1, width=900)))
    red, green, _ = picture.split()
    left, top, right, bottom = (
        ImageChops.subtract(red, green).point(lambda value: 255 * (value > 100)).getbbox()
    )
    return left / picture.width, top / picture.height, right / picture.width, bottom / picture.height


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_box_covers_the_cited_words_on_the_displayed_page(degrees, cropped):
    page = Drawing().text(70, 200, "Close the valve").paragraph(70, 240, PROSE).text(70, 300, "Then again:")
    page.canvas.setFillColor("red")

    def edit(writer):
        writer.pages[0].rotate(degrees)
        if cropped:
            writer.pages[0].cropbox = RectangleObject([50, 300, 560, 700])

    data = edited(page.text(128, 300, "Close the valve").data(), edit)
    [box] = cite(data, "Close the valve", last=True)
    corners = box.left, box.top, box.left + box.width, box.top + box.height
    assert corners == pytest.approx(red_area(data), abs=0.008)


def test_a_rejoined_word_with_a_ligature_has_a_box_on_each_line():
    page = Drawing().lines(70, 200, ["The pump in the cellar is e@-", "cient, as efficient as any."])
    first, second = cite(with_font_map(page.data(), {"@": "\ufb03"}), "efficient")
    assert baselines([first, second]) == [200, 212]
    assert first.left * WIDTH > 170
    assert (second.left * WIDTH, second.width * WIDTH) == pytest.approx((70, 21), abs=2)


def test_a_row_is_found_under_a_header_that_is_not_on_its_page():
    report = Drawing().row(188, [70, 200, 330], ["Company", "Town", "Staff"], font="Helvetica-Bold")
    for _ in range(2):
        report.text(70, 40, "Acme Leeds 12")
        for y in (200, 214, 228):
            report.row(y, [70, 200, 330], ["Acme", "Leeds", "12"])
        report.turn_page()
    data = report.data()
    [first], [last] = (cite(data, "Acme | Leeds | 12", page=2, last=last) for last in (False, True))
    assert baselines([first, last]) == [200, 228]
    assert (last.left * WIDTH, last.width * WIDTH) == pytest.approx((70, 271), abs=1)
    assert cite(data, "Company | Town | Staff", page=2) == []


def test_a_list_item_is_found_with_its_marker():
    data = Drawing().lines(70, 200, ["• Close the valve.", "• Drain the line."]).data()
    assert baselines(cite(data, "- Drain the line.")) == [212]


def test_pages_are_counted_and_drawn_at_the_width_asked_for():
    data = Drawing().turn_page().turn_page().data()
    assert view.page_count(data) == 2
    assert Image.open(BytesIO(view.page_image(data, 2, width=300))).size == (300, 400)
    with pytest.raises(NotFoundError):
        view.page_image(data, 3, width=300)
    with pytest.raises(UsageError):
        view.page_image(data, 1, width=100_000)


def test_threads_get_the_same_results_as_one_caller():
    files = [Drawing().paragraph(70, 200 + 20 * index, PROSE).data() for index in range(24)]

    def look(data):
        return cite(data, "impeller"), view.page_image(data, 1, width=100)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(look, files)) == [look(data) for data in files]
