"""The benchmarks write their own tables."""

from benchmarks import tables


def test_tables_replace_those_with_their_header(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Text\n\n| a | ms |\n|---|---|\n| x | 9 |\n\nMore\n\n| b |\n|---|\n| y |\n")
    printed = "\n| a | ms |\n|---|---|\n| x | 1 |\n| z | 2 |\n\n| c |\n|---|\n| 3 |\n"
    assert tables.write("any", printed, tmp_path) == ["| c |"]
    assert page.read_text() == (
        "Text\n\n| a | ms |\n|---|---|\n| x | 1 |\n| z | 2 |\n\nMore\n\n| b |\n|---|\n| y |\n"
    )
