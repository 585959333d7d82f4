"""Guided fuzzing of one kind of input: python -m fuzz.coverage FOLDER KIND SECONDS.

It goes on after a fault, and keeps one input for each in FOLDER/faults.
"""

import os
import resource
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from random import Random

import atheris

MEMORY_BYTES = 3_000_000_000
SLOW_SECONDS = 3


def main(folder: Path, kind: str, seconds: int) -> None:
    with atheris.instrument_imports(include=["knowledge_navigator"], enable_loader_override=False):
        from fuzz import mutations, targets
        from knowledge_navigator.readers import ocr

        ocr.available = lambda: False  # it is another's code, and slow
        inputs = folder / "inputs" / kind
        targets.fault_in(kind, next(inputs.iterdir()).read_bytes(), seconds=60)  # imports its parser
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    (faults := folder / "faults").mkdir(exist_ok=True)

    end, tried = time.process_time() + seconds, count()

    def attempt(data: bytes) -> None:
        if time.process_time() > end:
            print(f"{kind}: {next(tried)} inputs", flush=True)
            os._exit(any(faults.glob(f"*.{kind}")))  # libFuzzer takes an exception for a crash
        next(tried)
        fault = targets.fault_in(kind, data, seconds=SLOW_SECONDS)
        if fault and not (kept := faults / f"{fault}.{kind}").exists():
            kept.write_bytes(data)
            print(f"FAULT {kept}", flush=True)

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        mutation = {b"PK": mutations.inside_zip, b"%P": mutations.inside_pdf}.get(data[:2])
        if mutation and seed % 10:
            with suppress(Exception):  # the input is itself damaged
                return mutation(data, Random(seed))[:longest]
        return atheris.Mutate(data, longest)

    flags = ["-seed=1", "-timeout=120", f"-artifact_prefix={faults}/"]
    longest = (
        400_000 if kind in ("pdf", "docx", "pptx", "xlsx", "xls", "odt", "ods", "epub", "zip") else 4_000
    )
    flags += [f"-max_len={longest}", "-len_control=0"]
    atheris.Setup([sys.argv[0], str(inputs), *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
