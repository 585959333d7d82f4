"""Write the demo's PDF manual. The same reportlab release gives the same bytes on every run.

python scripts/make_demo_files.py [FOLDER]
"""

import os
import sys
from pathlib import Path

from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Table

from knowledge_navigator import demo

TITLE = "Osprey gateway manual"
FILE = "osprey-gateway-manual.pdf"
CREATED = "1736899200"  # 15 January 2025, in seconds since 1970

BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=11, leading=16, spaceAfter=9)
STEP = ParagraphStyle("step", BODY, leftIndent=6 * mm, spaceAfter=5)
HEADING = ParagraphStyle("heading", BODY, fontName="Helvetica-Bold", fontSize=15, leading=20, spaceBefore=14)
COVER = ParagraphStyle("cover", HEADING, fontSize=24, leading=30, spaceAfter=16)


def section(heading: str, *paragraphs: str) -> list[Flowable]:
    return [Paragraph(heading, HEADING), *(Paragraph(text, BODY) for text in paragraphs)]


def steps(*texts: str) -> list[Flowable]:
    return [Paragraph(f"{number}. {text}", STEP) for number, text in enumerate(texts, 1)]


def table(*rows: tuple[str, ...]) -> Table:
    style = [
        ("FONT", (0, 0), (-1, -1), "Helvetica", 10),
        ("FONT", (0, 0), (-1, 0), "Helvetica-Bold", 10),
        ("BACKGROUND", (0, 0), (-1, 0), colors.whitesmoke),
        ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
        ("GRID", (0, 0), (-1, -1), 0.5, colors.grey),
    ]
    return Table(rows, colWidths=(35 * mm, 62 * mm, 58 * mm), rowHeights=9 * mm, style=style, hAlign="LEFT")


def story() -> list[Flowable]:
    return [
        Paragraph(TITLE, COVER),
        *section(
            "Overview",
            "The Osprey gateway collects readings from Wren and Heron sensors and sends them to Roost. "
            "One gateway serves up to 250 sensors. The Osprey was released in 2020.",
            "The gateway connects to the internet by Ethernet. If the wired network fails, it switches to "
            "its built-in 4G modem within a minute. It has no Wi-Fi.",
        ),
        *section(
            "Safety",
            "Use the gateway indoors only, at temperatures from 0 °C to 45 °C. Never mount it inside a "
            "fridge or a metal cabinet, because metal blocks the radio signal.",
        ),
        PageBreak(),
        *section("Installing the gateway"),
        *steps(
            "Mount the gateway on a wall, at least two metres above the floor.",
            "Screw on the antenna and point it upwards.",
            "Connect the Ethernet cable, then the power adapter.",
            "In Roost, choose Add gateway and scan the QR code on the label.",
            "Wait until the status light turns solid green.",
        ),
        *section("Pairing a sensor"),
        *steps(
            "Press the Pair button on the gateway once.",
            "Hold the sensor within one metre of the gateway.",
            "Press the button on the sensor for three seconds.",
            "Give the sensor a name when it appears in Roost.",
        ),
        PageBreak(),
        *section("Status light", "The light on the front shows the state of the gateway."),
        table(
            ("Light", "Meaning", "What to do"),
            ("Solid green", "Connected to Roost", "Nothing"),
            ("Blinking blue", "Ready to pair a sensor", "Press the button on the sensor"),
            ("Solid amber", "Running on the backup battery", "Check the power adapter"),
            ("Blinking white", "Installing firmware", "Leave the power on"),
            ("Blinking red", "No connection to the internet", "Check the cable and firewall"),
        ),
        *section(
            "Power and network",
            "During a power cut, the backup battery keeps the gateway running for 18 hours. It recharges "
            "fully in six hours.",
            "The firewall must allow outgoing connections on port 8883. The gateway needs no incoming ports.",
        ),
        PageBreak(),
        *section(
            "Firmware",
            "The gateway installs firmware updates over the air (OTA) on Sunday nights. An update takes "
            "about four minutes, during which the sensors store their readings.",
        ),
        *section("Factory reset", "A factory reset erases all pairings. Readings already in Roost are kept."),
        *steps(
            "Unplug the power adapter.",
            "Hold down the recessed Reset button with a paper clip.",
            "Plug the adapter back in, and keep holding the button for 15 seconds.",
            "Release the button when the light blinks purple.",
        ),
    ]


def draw_footer(canvas: Canvas, document: SimpleDocTemplate) -> None:
    canvas.setFont("Helvetica", 8)
    canvas.drawString(document.leftMargin, 14 * mm, "Quillfern Instruments")
    canvas.drawRightString(A4[0] - document.rightMargin, 14 * mm, f"Page {document.page}")


def write_manual(folder: Path) -> None:
    os.environ["SOURCE_DATE_EPOCH"] = CREATED
    document = SimpleDocTemplate(
        str(folder / FILE),
        pagesize=A4,
        title=TITLE,
        author="Quillfern Instruments",
        invariant=True,  # no random id
        pageCompression=False,  # zlib's output differs between platforms
    )
    document.build(story(), onFirstPage=draw_footer, onLaterPages=draw_footer)


if __name__ == "__main__":
    write_manual(Path(sys.argv[1]) if sys.argv[1:] else demo.DOCUMENTS / "products")
