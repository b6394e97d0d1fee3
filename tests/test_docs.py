"""The Python blocks of each page run, in order, in an empty folder, and draw its pictures."""

import pytest

from scripts.pictures import ROOT, blocks, pages, run


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.stem)
def test_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for picture, _ in run(page):
        assert picture.is_file(), "Run `make pictures`."


def test_every_picture_comes_from_code():
    shown = {page.parent / picture for page in pages() for _, picture in blocks(page) if picture}
    assert set(ROOT.glob("docs/pictures/*")) == shown
