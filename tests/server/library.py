"""The documents that the server's tests ask about."""

from io import BytesIO

from reportlab.pdfgen.canvas import Canvas

from knowledge_navigator.readers.workers import sharing_workers

REFUNDS = "How long do refunds take?"
BATTERY = "How long does the backup battery last?"
ABSENT = "Who won the chess tournament in Reykjavik?"
PASSWORD = "Xk29!vbq77Lm"
BATTERY_TOP = 0.25


def manual():
    """Its second page is blank, and the sentence about the battery stands a quarter down the third."""
    buffer = BytesIO()
    canvas = Canvas(buffer, pagesize=(600, 800), invariant=True)
    canvas.drawString(60, 700, "The gateway is mounted on a wall with four screws.")
    canvas.showPage()
    canvas.showPage()
    canvas.drawString(60, 800 * (1 - BATTERY_TOP), "The backup battery lasts 14 hours.")
    canvas.save()
    return buffer.getvalue()


DOCUMENTS = {
    "refunds.md": b"# Refunds\n\nRefunds take 7 business days. Refunds are approved by Mara Lind.\n",
    "leave.md": b"# Annual leave\n\nEmployees get 28 days of annual leave each year.\n",
    "staging.md": f"# Ports\n\nThe staging database listens on port 5433.\n\n- password: {PASSWORD}".encode(),
    "manual.pdf": manual(),
}


def fill(navigator):
    """Each document's id, by its name."""
    put = navigator.documents.put
    with sharing_workers():
        return {name: put(name, data).documents[0].document_id for name, data in DOCUMENTS.items()}
