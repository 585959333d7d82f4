import pytest
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth

from tests.readers.pdf.making import (
    OTHER_PROSE,
    PROSE,
    Drawing,
    edited,
    outline,
    read,
    texts,
    with_font_map,
    wrapped,
)

BOLD = "Helvetica-Bold"


def test_lines_are_joined_into_paragraphs():
    assert texts(Drawing().paragraph(70, 200, PROSE).paragraph(70, 250, OTHER_PROSE)) == [PROSE, OTHER_PROSE]


def test_an_indent_begins_a_paragraph():
    first, second = wrapped(PROSE, 300), wrapped(OTHER_PROSE, 300)
    y = 200 + 12 * len(first)
    page = Drawing().lines(70, 200, first).text(85, y, second[0]).lines(70, y + 12, second[1:])
    assert texts(page) == [PROSE, OTHER_PROSE]


def test_the_lines_of_an_address_stay_apart():
    address = ["Harbour Pumps", "12 Mill Lane", "Leeds"]
    assert texts(Drawing().paragraph(70, 200, PROSE).lines(70, 260, address))[1:] == address


@pytest.mark.parametrize("drawn_across", [False, True])
def test_a_sentence_runs_on_into_the_next_column(drawn_across):
    lines = wrapped(f"{PROSE} {OTHER_PROSE}", 150)
    half = len(lines) // 2 - 1
    placed = [
        (70 + 175 * (n >= half), 200 + 12 * (n - half * (n >= half)), line) for n, line in enumerate(lines)
    ]
    page = Drawing().text(70, 150, "Care of the pump and its many parts", size=20)
    for x, y, line in sorted(placed, key=lambda place: place[1]) if drawn_across else placed:
        page.text(x, y, line)
    assert texts(page) == ["Care of the pump and its many parts", f"{PROSE} {OTHER_PROSE}"]


def test_a_footnote_does_not_interrupt_a_sentence_that_changes_column():
    lines = wrapped(f"{PROSE} {OTHER_PROSE}", 150)
    page = Drawing().lines(70, 200, lines[:5]).text(70, 275, "See the parts list.", size=7)
    assert texts(page.lines(245, 200, lines[5:])) == [f"{PROSE} {OTHER_PROSE}", "See the parts list."]


def test_headings_get_levels_from_size_weight_and_number():
    page = (
        Drawing()
        .text(70, 120, "Pump manual", size=20)
        .text(70, 160, "1 Care", font=BOLD)
        .paragraph(70, 180, PROSE)
    )
    page.text(70, 240, "1.1 Seals", font=BOLD).paragraph(70, 260, OTHER_PROSE).text(
        70, 320, "2 Repair", font=BOLD
    )
    headings = [(block.level, block.text) for block in read(page).blocks if block.kind == "heading"]
    assert headings == [(1, "Pump manual"), (2, "1 Care"), (3, "1.1 Seals"), (2, "2 Repair")]


def test_list_items_have_markers_and_depths():
    page = Drawing().row(200, [70, 95], ["1.", "Close the valve."]).row(212, [95, 110], ["•", "Turn it"])
    page.canvas.circle(98, 800 - 221, 1.5, stroke=0, fill=1)
    page.text(110, 224, "Hang the tag").row(236, [70, 95], ["2.", "Drain the line."])
    assert [(block.marker, block.level, block.text) for block in read(page).blocks] == [
        ("1.", 1, "Close the valve."),
        ("-", 2, "Turn it"),
        ("-", 2, "Hang the tag"),
        ("2.", 1, "Drain the line."),
    ]


def test_numbered_clauses_are_no_table():
    page = Drawing().text(70, 200, "4.1").paragraph(110, 200, PROSE, width=400)
    page.text(70, 245, "4.2").paragraph(110, 245, OTHER_PROSE, width=400)
    assert outline(read(page)) == [("paragraph", f"4.1 {PROSE}"), ("paragraph", f"4.2 {OTHER_PROSE}")]


def test_code_keeps_its_lines_and_indentation():
    code = ["def stop(pump):", "    pump.off()     # motor", "    pump.lock()    # switch"]
    page = Drawing().paragraph(70, 200, PROSE).lines(70, 260, code, font="Courier")
    assert outline(read(page))[1:] == [("code", "\n".join(code))]


def test_typewritten_prose_is_not_code():
    assert outline(read(Drawing().lines(70, 200, wrapped(PROSE, 300), font="Courier"))) == [
        ("paragraph", PROSE)
    ]


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        ("impel-", "ler", "impeller"),
        ("mainte-", "nance", "maintenance"),
        ("self-", "priming", "self-priming"),
        ("start-", "up", "start-up"),
        ("pre-", "Columbian", "pre-Columbian"),
        ("ERR-", "4012", "ERR-4012"),
    ],
)
def test_a_hyphen_at_a_line_end_stays_only_where_the_word_has_one(first, second, word):
    page = Drawing().lines(70, 200, [f"Whoever is on duty that day looks at the {first}", f"{second} of it."])
    page.text(70, 300, "The impeller turns at start-up.")
    assert texts(page)[0] == f"Whoever is on duty that day looks at the {word} of it."


@pytest.mark.parametrize("meaning", ["\ufb03", "ffi", "\x0e"])
def test_ligatures_are_expanded(meaning):
    data = Drawing().text(70, 200, "The pump is very e@cient in the summer months.").data()
    assert texts(with_font_map(data, {"@": meaning})) == ["The pump is very efficient in the summer months."]


def test_an_unmapped_minus_sign_is_not_lost():
    data = Drawing().text(70, 200, "The potential fell to -0.94 volts at once.").data()
    assert texts(with_font_map(data, {"-": "\x03"})) == ["The potential fell to -0.94 volts at once."]


def test_a_footnote_mark_is_not_a_digit_of_the_number():
    page = Drawing().text(70, 200, "The population is 83,190")
    page.text(70 + stringWidth("The population is 83,190", "Helvetica", 10), 196, "2", size=6)
    assert texts(page) == ["The population is 83,190 ²"]


def test_chinese_lines_are_joined_without_a_space():
    registerFont(UnicodeCIDFont("STSong-Light"))
    lines = ["水泵的过滤器每周由值班人员清", "洗一次并且写在记录本上。"]
    assert texts(Drawing().lines(70, 200, lines, font="STSong-Light")) == ["".join(lines)]


@pytest.mark.parametrize("on_an_english_page", [False, True])
def test_arabic_is_in_logical_order_with_its_ligature_and_numbers(on_an_english_page):
    letters = {"a": "س", "b": "لا", "c": "م", "d": "ع", "e": "ل", "f": "ي", "g": "ك"}
    page = Drawing().text(500, 200, ".cgfed XML 3.14 cba cba", align="right")
    if on_an_english_page:
        page.lines(70, 300, wrapped(PROSE, 400), font="Times-Roman")
    assert texts(with_font_map(page.data(), letters))[0] == "سلام سلام XML 3.14 عليكم."


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_page_reads_like_an_upright_one(degrees):
    data = Drawing().paragraph(70, 200, PROSE).paragraph(70, 250, OTHER_PROSE).data()
    assert texts(edited(data, lambda writer: writer.pages[0].rotate(degrees))) == [PROSE, OTHER_PROSE]


def test_a_margin_stamp_and_a_watermark_are_left_out():
    page = Drawing().paragraph(70, 200, PROSE, width=200)
    page.canvas.rotate(45)
    page.text(400, 600, "CONFIDENTIAL", size=60).canvas.rotate(45)
    assert texts(page.text(300, 830, "Archive copy 2004.04906")) == [PROSE]


def test_running_headers_footers_and_page_numbers_are_left_out():
    manual, bodies = Drawing(), [f"Topic {name}. {PROSE}" for name in "ABCDEF"]
    for number, body in enumerate(bodies, 41):
        manual.row(40, [70, 500] if number % 2 else [400, 70], ["Harbour Pumps service manual", str(number)])
        manual.paragraph(70, 200, body).text(70, 770, f"Printed 2024-03-01, sheet {number - 40} of 6", size=7)
        manual.turn_page()
    assert texts(manual) == bodies


def test_a_lone_page_loses_its_number_but_not_its_first_line():
    page = (
        Drawing()
        .text(70, 40, "Effective 1 March 2024")
        .paragraph(70, 200, PROSE)
        .text(290, 770, "Page 1 of 1")
    )
    assert texts(page) == ["Effective 1 March 2024", PROSE]


def test_titles_that_count_with_the_pages_are_kept():
    steps = Drawing()
    for number in range(1, 6):
        steps.text(70, 60, f"Step {number}", size=16).paragraph(70, 200, PROSE).turn_page()
    assert texts(steps)[::2] == [f"Step {number}" for number in range(1, 6)]


def test_a_forms_entries_stand_beside_their_labels():
    page = Drawing().text(70, 200, "Name:").text(70, 230, "Town:").text(90, 260, "Urgent")
    page.canvas.acroForm.textfield(name="name", value="Harbour Pumps", x=105, y=595, width=200, height=16)
    page.canvas.acroForm.textfield(name="town", value="Leeds", x=105, y=565, width=200, height=16)
    page.canvas.acroForm.checkbox(name="urgent", checked=True, x=78, y=538, size=10)
    assert texts(page.turn_page()) == ["Name: Harbour Pumps", "Town: Leeds", "☒ Urgent"]
