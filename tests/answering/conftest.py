import pytest

from knowledge_navigator import Navigator

STUDIO = {
    "membership.md": """# Membership

Full members get 18 hours of wheel time a month. Students get 6 hours of wheel time a month.

## Lockers

A locker can be rented for 9 euros a month. However, lockers are not offered to trial members.

## Guests

The guest pass is sold at the front desk. It is valid for three visits.

## Cancelling

Full members must give five weeks of notice to cancel. Students must give eleven days of notice to cancel.
""",
    "kilns.md": """# Kilns

## Load the electric kiln

1. Check that every piece is bone dry.
2. Put the posts on the bottom shelf.
3. Start the programme:

   ```
   kilnctl start --programme bisque
   ```

4. Sign the firing log.

## Cooling

A glaze firing takes fourteen hours to cool. Opening the kiln early cracks the pots
because the glaze shrinks faster than the clay. The cold air can also damage the heating elements.

## Fuel

Children are not allowed in the kiln room. Members can fire porcelain in the electric kiln.
""",
    "faults.md": "# Controller faults\n\nWhen the thermocouple is broken the controller shows KLN-3170.\n",
    "more-faults.md": "# Lid faults\n\nWhen the lid is open the controller shows KLN-3107.\n",
    "clays.csv": "Clay list\n\nClay;Bag weight;Firing temperature;Price\nTerra;10 kg;1050 °C;12,50\n"
    "Granite;25 kg;1280 °C;31,00\nSwan;5 kg;1300 °C;19,00\n",
    "sink.md": """# The sink

Most things can be washed in the sink.

## Plaster

Wet plaster cannot be washed in the sink.

## Tools

Brushes can be washed with soap. Wax pots cannot be washed in the sink.

## Glaze

Lead glaze cannot be washed in the sink.
""",
    "a-fees-2022.md": "# Firing fees\n\nEffective 1 May 2022. Status: deprecated.\n\n"
    "Firing costs 4 euros per kilogram.\n",
    "b-fees-2024.md": "# Firing fees\n\nEffective 1 April 2024. This replaces the 2022 fees.\n\n"
    "Firing costs 7 euros per kilogram.\n",
    "poster.md": "# Poster\n\nThe deposit for a studio key is 20 euros.\n",
    "welcome.md": "# Welcome letter\n\nThe deposit for a studio key is 35 euros.\n",
    "harbour/parking.md": "# Harbour branch\n\nThe Harbour branch charges 2 euros per hour for parking.\n",
    "hill/parking.md": "# Hill branch\n\nThe Hill branch charges 5 euros per hour for parking.\n",
    "courses.md": "# Courses\n\nThe raku course is taught by group Ember. "
    "The mosaic course is taught by group Flint.\n",
    "ember.md": "# Group Ember\n\nGroup Ember meets in Utrecht. It was founded in 1998.\n",
    "flint.md": "# Group Flint\n\nGroup Flint meets in Ghent. It was founded in 2011.\n",
    "glossary.md": "# Glossary\n\nA safety data sheet (SDS) lists what is in a material.\n",
    "records.md": "# Records\n\nEach SDS is filed in the red binder.\n",
    "wifi.md": "# Network\n\nThe wifi password must be changed every 45 days.\n",
    "odd.md": "# Aprons\n\nAprons hang on hook [3] beside the <b>red</b> \\*door\\*.\n",
    "营业.md": "工作室每天上午九点开门。周一不营业。\n",
    "oeffnung.md": "# Parkplatz\n\nDer Schlüssel für das Lager liegt bei der Hausmeisterin. "
    "Die Tür ist blau.\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A pottery studio's papers, which no test changes."""
    with Navigator(home=tmp_path_factory.mktemp("studio-home")) as navigator:
        navigator.ingest(write(tmp_path_factory.mktemp("studio"), STUDIO))
        yield navigator


@pytest.fixture
def ask(studio):
    return lambda question, **options: studio.ask(question, cache=False, **options)


def cited(answer):
    return {citation.source.replace("\\", "/").rsplit("/", 1)[-1] for citation in answer.citations}
