"""The stored results, and the tables that are written from them."""

import json
from dataclasses import replace

import pytest

import manual
import results
from cases import TABLES
from contest import Outcome

EMD2 = next(table for table in TABLES if table.name == "emd2")
MARKS = "Before.\n\n<!-- table: emd2 -->\n<!-- end of table -->\n\nAfter.\n"
FORMAT_1 = """{"format": 1, "sessions": [{
  "machine": "a mill", "date": "2026-01-02", "commit": "abc1234", "versions": {"POT": "0.9"},
  "threads": 2, "timed_from": "Python", "seed": 1, "note": "", "cases": {
    "emd2/8": {"kantor": {"seconds": 1.62e-05}, "POT": {"seconds": 236.0, "speed": 15}},
    "emd2/64": {"kantor": {"seconds": 103},
                "POT": {"seconds": 0.5, "speed": 2.0, "status": "cut off"}}
}}]}"""


@pytest.fixture
def session(tmp_path):
    (tmp_path / "emd2.json").write_text(FORMAT_1)
    return results.load("emd2", tmp_path)[0]


def test_format_1_is_printed_with_the_digits_that_it_has(session):
    text = manual.markdown(EMD2, {"emd2": [session]})
    assert "| 8 | 0.0162 ms | 236.0 s | 15x |" in text
    assert "| 64 | 103 s | > 500 ms | > 2.0x |" in text
    assert "| 1024 | | | |" in text
    assert "on a mill, with 2 threads and kantor called from Python" in text


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "emd2.json").write_text(json.dumps({"format": results.FORMAT + 1}))
    with pytest.raises(ValueError, match="format 2"):
        results.load("emd2", tmp_path)


def test_storing_replaces_only_the_cases_that_ran(session, tmp_path):
    outcomes = {"kantor": Outcome(0.0012345), "POT": Outcome(30.0, status="cut off")}
    new = replace(session, machine="a loom", cases={"emd2/8": results.as_record(outcomes)})
    results.store(EMD2, new, tmp_path)

    sessions = results.load("emd2", tmp_path)
    assert sessions == [replace(session, cases={"emd2/64": session.cases["emd2/64"]}), new]
    text = manual.markdown(EMD2, {"emd2": sessions})
    assert "| 8 | 1.23 ms | > 30.0 s | > 24300x |" in text
    assert "`emd2/8` were measured on a loom" in text


def test_a_result_of_no_case_stays_until_the_table_is_complete(session, tmp_path):
    record = session.cases["emd2/8"]
    for name, stays in (("emd2/mean", True), ("emd2/64", True), ("emd2/1024", False)):
        results.store(EMD2, replace(session, cases={name: record}), tmp_path)
        assert ("emd2/mean" in manual.records_of({"emd2": results.load("emd2", tmp_path)})) == stays


def test_a_page_is_stale_until_it_is_written_and_after_an_edit(session, tmp_path):
    page, sessions = tmp_path / EMD2.page, {"emd2": [session]}
    page.write_text(MARKS)
    text = manual.stale_pages([EMD2], sessions, tmp_path)[page]
    assert text.startswith("Before.")
    assert text.endswith("After.\n")
    page.write_text(text)
    assert not manual.stale_pages([EMD2], sessions, tmp_path)
    page.write_text(text.replace("15x", "16x"))
    assert manual.stale_pages([EMD2], sessions, tmp_path) == {page: text}


def test_a_page_without_its_marks_is_refused(tmp_path):
    (tmp_path / EMD2.page).write_text("No table.\n")
    with pytest.raises(ValueError, match="lacks the marks"):
        manual.stale_pages([EMD2], {}, tmp_path)


@pytest.mark.parametrize("file", sorted(results.FOLDER.iterdir()), ids=lambda file: file.name)
def test_every_stored_result_is_of_a_case_and_says_where_it_is_from(file):
    table = next(table for table in TABLES if table.name == file.stem)
    known = {case.name for case in table.cases}
    for session in results.load(table.name):
        assert session.machine
        assert session.date
        assert set(session.cases) <= known


def test_cases_have_distinct_names_below_those_of_their_tables():
    names = [case.name for table in TABLES for case in table.cases]
    assert len(names) == len(set(names))
    assert all(case.name.startswith(f"{t.name}/") for t in TABLES for case in t.cases)
