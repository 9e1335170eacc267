import re

import pandas as pd
import pytest

from committee import InputError
from committee.tables import sources, text
from committee.tables.reading import read_inputs, read_labelled
from committee.tables.text import TextFormat

CLEAN = "a,b c,y\n1.5,-2,0.25\n3,4e1,0.5\n5,6,1\n"


@pytest.fixture
def read(tmp_path):
    def run(content, target="y", drop=(), task=None, name="t.csv", **form):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content.to_parquet(path := tmp_path / "t.parquet")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(path, TextFormat(**form), target, drop, task, 5)

    return run


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {"target": " Y"}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", "|"), {"separator": "|"}),
        (CLEAN.replace(",", " , "), {}),
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.replace("-", "−").rstrip(), {}),
        ("\ufeff" + CLEAN.replace("a,b c,y", '"a","b c","y"'), {}),
        ("\ufeff\n \n" + CLEAN + "\n\n,,\n", {}),
        ("\ufeff" + CLEAN, {"encoding": "UTF8"}),
        (",,\n\n" + CLEAN, {}),
        (CLEAN.replace("\n", ",\n"), {}),
        (CLEAN.replace("\n", ",,\n").replace("y,,", "y"), {}),
        (CLEAN.replace("y\n", "y,\n"), {}),
        (",a,b c,y\n0,1.5,-2,0.25\n1,3,40,0.5\n2,5,6,1\n", {}),
        (CLEAN.replace(",", ";").replace(".", ","), {"decimal": ","}),
        ('A "title\n\n' + CLEAN, {"skip_rows": 1}),
        (CLEAN.replace(",", "\t").encode("utf-16"), {"encoding": "utf-16"}),
        (
            CLEAN.replace("\n", ",é,\n").replace("é,\n", "N,M\n", 1).encode("cp1252"),
            {"encoding": "cp1252", "drop": ["n, m"]},
        ),
        (CLEAN.replace("\n", ',"p, q",r\n'), {"drop": ["p, q", "R"]}),
        (pd.DataFrame({"a": [1.5, 3, 5], "b c": [-2, 40, 6], "y": [0.25, 0.5, 1]}, [7, 3, 9]), {}),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(read, content, options):
    table = read(content, **options)
    assert table.inputs.to_dict("list") == {"a": [1.5, 3, 5], "b c": [-2, 40, 6]}
    assert (table.target.tolist(), table.task) == ([0.25, 0.5, 1], "regression")


@pytest.mark.parametrize("gap", ["\n", "  \n", ",,\n", ",,,,,\n", "\n" * 500])
def test_empty_rows_among_the_data_are_mentioned(read, gap, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CELLS", 1)
    with pytest.warns(UserWarning, match="empty rows? among the data, the first on line 3"):
        assert read(CLEAN.replace("3,", gap + "3,")).inputs["a"].tolist() == [1.5, 3, 5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "7,,2\n", {}, "line 5, column 'b c': the cell is empty"),
        (CLEAN + "7,8,\n", {}, "line 5, column 'y': the cell is empty"),
        (CLEAN + "-inf,8,2\n", {}, "line 5, column 'a': the cell is '-inf', which is infinite"),
        (CLEAN + "7,8,NA\n", {}, "line 5, column 'y': the cell is 'NA', which is not a number"),
        (CLEAN + "7,8,(1)\n" * 4, {}, "line 5, column 'y': the cell is '(1)'"),
        (CLEAN.replace("1.5", '"1.5"0'), {}, "line 2: a quote is not closed, or closes inside"),
        (CLEAN.replace("y", '"y'), {}, "line 1: a quote is not closed"),
        (CLEAN.replace("3,", '"3,'), {}, "line 3: a quote is not closed"),
        (CLEAN + "7,2024_01,2\n", {}, "leave the column out with `drop`"),
        (CLEAN.replace("y\n", "y\nm,s,kg\n"), {}, "remove the row if it holds units"),
        (CLEAN + "7,8\n", {}, "line 5: 2 cells, but the header has 3"),
        (CLEAN + "7,8,9,10\n", {}, "line 5: 4 cells, but the header has 3"),
        (CLEAN.replace("0.25", "0,25"), {}, "line 2: 4 cells, but the header has 3"),
        (CLEAN.replace("\n", ",\n") + "7,8,9,10\n", {}, "line 5: column 4 holds '10', but has no"),
        (CLEAN + '7,"8,9\n1,2,3\n', {}, "line 5: a quote is not closed"),
        (CLEAN.replace(",", ";").replace(".", ","), {}, "give `decimal` ','"),
        ("a;y\n1;0,5\n2;0,7\n3;0,9\n", {}, "line 2, column 'y': the cell is '0,5'"),
        ("a;y\n1.234;0,5\n", {"decimal": ","}, "may hold no point"),
        ("My data\n\n" + CLEAN, {}, "header: 'My', 'data'. If the header is further down"),
        ("Values of y\n" + CLEAN, {}, "`skip_rows`"),
        ("y\n1\n2\n", {}, "`separator`"),
        ("y\n1\n2\n", {"separator": ","}, "no column left"),
        (CLEAN.replace("a", "é").encode("cp1252"), {}, "Give its `encoding`"),
        (CLEAN.encode("utf-16"), {}, "Give its `encoding`"),
        (CLEAN.encode("utf-16-le"), {}, "if it is garbled, `encoding`"),
        (CLEAN, {"encoding": "rot13"}, "`encoding` 'rot13' is unknown"),
        (CLEAN.replace("b c", "a"), {}, "fits both column 1, 'a', and column 2"),
        (CLEAN, {"drop": ["d"]}, "`drop`: "),
        (CLEAN, {"drop": ["Y"]}, "`drop` names the target"),
        (b"PK\x03\x04\x14\x00\xe9\x9c", {"name": "t.xlsx"}, "Save a spreadsheet as CSV"),
        (CLEAN, {"name": "t.parquet"}, "cannot be read as Parquet"),
        (CLEAN, {"name": "t.parquet", "decimal": ","}, "`decimal` applies only to text"),
        (CLEAN, {"task": "classification"}, "has 3 classes"),
        ("", {}, "is empty"),
        ("a,y\n\n", {}, "a header but no rows"),
        ("a,b,c,d,e,f,y\n", {}, "limited to 5 input columns"),
        ("a,y\n1,up\n2,up\n", {}, "'y' has one class only: it is 'up' from line 2"),
        ("a,y\n1,up\n2,no\n3,Up\n", {}, "'Up' in 1 row, from line 4"),
        (pd.DataFrame({"a": [1, None], "y": [1, 2]}), {}, "row 2, column 'a': the cell is empty"),
        (pd.DataFrame({"a": [1, 2], "y": ["u", None]}), {}, "row 2, column 'y': the cell is empty"),
        (pd.DataFrame({"a": pd.to_datetime(["2020"]), "y": [1]}), {}, "row 1, column 'a'"),
        (pd.DataFrame({"a": [1], "y": [[1, 2]]}), {}, "a number or a label a row"),
    ],
)
def test_a_fault_is_named_with_its_place_and_mend(read, content, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, **options)


def test_lines_are_the_files_own(read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CELLS", 1)
    file = "Title\r\n\r\nnote,a,y\r\n" + '"two\r\nlines",1,2\r\n\r\n,,\r\n' * 150 + "z,oops,3\r\n"
    with pytest.raises(InputError, match=f"line {len(file.splitlines())}, column 'a'"):
        read(file, skip_rows=1, drop=["note"])


def test_limits_are_refused_before_any_row_is_parsed(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_ROWS", 3)
    for content in (CLEAN + "bad\n", pd.DataFrame({"a": list("wxyz"), "y": range(4)})):
        with pytest.raises(InputError, match=r"limited to 3 rows; .* has 4"):
            read(content)
    with pytest.raises(InputError, match="limited to 10,000 columns"):
        read("a," * 10_000 + "y\n")


def test_two_values_are_classes_however_they_are_spelled(read):
    assert read("a,y\n1,0\n2,1\n3,1.0\n4,0\n").target.tolist() == [0, 1, 1, 0]
    assert read("a,y\n1,é\n2, e\u0301 \n3,o\n4,o\n").target.tolist() == ["é", "é", "o", "o"]
    assert read("a,y\n1,0\n2,1\n", task="regression").task == "regression"


def test_a_named_index_in_parquet_is_left_out_openly_and_can_be_the_target(read):
    frame = pd.DataFrame({"id": list("pqr"), "a": [1, 2, 4], "y": [0.5, 1, 3]})
    table = read(frame.set_index(["id", "y"]))
    assert (list(table.inputs), table.left_out) == (["a"], ("id",))
    assert table.target.tolist() == [0.5, 1, 3]


def test_names_that_differ_only_in_case_stay_apart(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("T,other,t\n1,text,2\n")
    assert read_inputs(path, TextFormat(), ["t", "T"]).inputs.to_numpy().tolist() == [[2, 1]]
    path.write_text("T,other\n1,text\n")
    with pytest.raises(InputError, match="differ only in letter case"):
        read_inputs(path, TextFormat(), ["t", "T"])
