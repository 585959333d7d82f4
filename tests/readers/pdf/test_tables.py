import pytest

from tests.readers.pdf.making import PROSE, Drawing, edited, outline, read, texts

BOLD = "Helvetica-Bold"


def table(header, *rows):
    return [("table_header", header), *(("table_row", row) for row in rows)]


def statement():
    page = Drawing().paragraph(70, 130, PROSE)
    page.row(188, [345, 485], ["Three months ended", "Year ended"], font=BOLD, align="centre")
    xs = [330, 400, 470, 540]
    page.text(70, 200, "(in millions)").row(200, xs, ["2023", "2022"] * 2, font=BOLD, align="right")
    page.text(70, 214, "Sales")
    for x, figure in zip(xs, ["1,200", "1,100", "4,900", "4,300"], strict=True):
        page.text(x - 55, 214, "$").text(x, 214, figure, align="right")
    page.text(70, 228, "Costs:").text(80, 242, "Repair of the pumps, the valves and")
    page.text(80, 254, "the seals").row(254, xs, ["(40)", "—", "(95)", "(12)"], align="right")
    return (
        page.text(80, 268, "Tax").row(268, xs, ["", "7", "", "31"], align="right").paragraph(70, 300, PROSE)
    )


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_statement_without_rules_has_its_figures_under_their_columns(degrees):
    data = edited(statement().data(), lambda writer: writer.pages[0].rotate(degrees))
    assert outline(read(data)) == [
        ("paragraph", PROSE),
        *table(
            "(in millions) | Three months ended 2023 | Three months ended 2022"
            " | Year ended 2023 | Year ended 2022",
            "Sales | $1,200 | $1,100 | $4,900 | $4,300",
            "Costs:",
            "Repair of the pumps, the valves and the seals | (40) | — | (95) | (12)",
            "Tax |  | 7 |  | 31",
        ),
        ("paragraph", PROSE),
    ]


@pytest.mark.parametrize("ruled", [False, True])
def test_cells_of_several_lines_are_whole(ruled):
    page = Drawing().row(200, [75, 155, 355], ["Code", "Meaning", "Remedy"], font=BOLD)
    page.text(75, 220, "E-101").lines(155, 220, ["The inlet is blocked or the", "Main Valve is closed"])
    page.lines(355, 220, ["Clean the filter.", "Open the valve."])
    page.row(252, [75, 155, 355], ["E-102", "Overheated", "Wait"])
    if ruled:
        page.grid([70, 150, 350, 520], [188, 207, 239, 258])
    assert outline(read(page)) == table(
        "Code | Meaning | Remedy",
        "E-101 | The inlet is blocked or the Main Valve is closed | Clean the filter. Open the valve.",
        "E-102 | Overheated | Wait",
    )


def test_merged_cells_hold_for_each_row_and_column_under_them():
    page = Drawing().grid([70, 150, 310], [185, 225, 265]).grid([150, 230, 310], [205, 225, 245, 265])
    page.text(75, 210, "Model").text(220, 200, "Flow").row(220, [155, 235], ["Least", "Most"])
    page.text(75, 250, "P1").row(240, [155, 235], ["1", "4"]).row(260, [155, 235], ["2", "9"])
    assert outline(read(page)) == table("Model | Flow Least | Flow Most", "P1 | 1 | 4", "P1 | 2 | 9")


def test_rules_between_columns_only_still_give_a_row_a_line():
    page = Drawing().grid([70, 150, 230], [185, 205, 255]).row(200, [75, 155], ["Model", "Flow"], font=BOLD)
    for index in range(3):
        page.row(220 + 14 * index, [75, 155], [f"P{index}", f"{index}.5"])
    assert outline(read(page)) == table("Model | Flow", "P0 | 0.5", "P1 | 1.5", "P2 | 2.5")


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_table_has_its_header_on_every_page(ruled, repeated):
    report, xs = Drawing(), [75, 205, 335]
    for number in range(5):
        rows = [[f"Firm {'ABCDE'[number]}{n}", "Leeds", str(7 * number + 3 * n)] for n in range(3)]
        if repeated or not number:
            report.row(60, xs, ["Company", "Town", "Staff"], font=BOLD)
        top = 80 if repeated or not number else 60
        for index, cells in enumerate(rows):
            report.row(top + 20 * index, xs, cells)
        if ruled:
            report.grid([70, 200, 330, 400], list(range(46, top + 50, 20)))
        report.turn_page()
    assert texts(report, page=4) == [
        "Company | Town | Staff",
        *(f"Firm D{n} | Leeds | {21 + 3 * n}" for n in range(3)),
    ]


def test_a_box_around_text_is_no_table():
    assert outline(read(Drawing().grid([60, 540], [185, 235]).paragraph(70, 200, PROSE))) == [
        ("paragraph", PROSE)
    ]


def test_the_dots_of_a_table_of_contents_are_left_out():
    page = Drawing()
    for y, title, number in [(200, "Care", "3"), (214, "Repair", "12"), (228, "Parts", "20")]:
        page.text(70, y, f"{title} {'.' * 100}").text(400, y, number, align="right")
    assert texts(page) == ["Care | 3", "Repair | 12", "Parts | 20"]
