"""A pytest plugin that keeps the files which the readers' tests make, as first inputs for the fuzzer."""

import hashlib
from importlib import import_module
from pathlib import Path, PurePath

from knowledge_navigator.readers.formats import _BY_SUFFIX

LARGEST = 60_000
_WRITTEN = {
    "sitemap": b'<urlset xmlns="n"><url><loc>https://example.com:443/a/../b?utm_x=1#c</loc></url></urlset>',
    "crawled_page": b'<base href="//example.com/"><meta http-equiv=refresh content="0;url=a"><a href=b>c</a>',
    "confluence_body": b'<ac:structured-macro ac:name="info"><ac:parameter ac:name="title">A</ac:parameter>'
    b"<ac:plain-text-body><![CDATA[b]]></ac:plain-text-body></ac:structured-macro><ac:link></ac:link>",
    "number_format": b'[Red][>=100]#,##0.00" kg"_);(0.0E+00%);# ?/?;[$-409]d-mmm-yy [h]:mm:ss.00 AM/PM',
    "sentence": "Pay $1,250.50 (12%) or two million € by 3 May 2025, 10:30 pm. Mail a@example.com.".encode(),
}


def pytest_addoption(parser):
    parser.addoption("--seeds", type=Path, required=True, help="The fuzzer's folder.")


def pytest_configure(config):
    folder = config.option.seeds.absolute() / "inputs"

    def keep(kind, data):
        if 0 < len(data) <= LARGEST:
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)

    def keeping(read):
        def read_and_keep(data, name, limits):
            if kind := PurePath(name).suffix[1:].lower():
                keep(kind, data)
            return read(data, name, limits)

        return read_and_keep

    for kind, data in _WRITTEN.items():
        keep(kind, data)
    for reader in {found.reader for found in _BY_SUFFIX.values()}:
        module = import_module(f"knowledge_navigator.readers.{reader}")
        entry = "read" if hasattr(module, "read") else "read_items"
        setattr(module, entry, keeping(getattr(module, entry)))
