"""Tables as people save them score as the clean one does, and malformed ones are told what is wrong."""

import io
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid
from checkers.table.formats import read_table
from checkers.table.ids import SORT_FROM
from tests.support.tables import as_csv, grade, score, table

CLEAN = "id,y\n1,1\n2,0\n3,1\n4,1\n"
REFERENCE = b"id,y\n1,1\n2,0\n3,0\n4,1\n"
FRAME = pd.read_csv(io.StringIO(CLEAN))


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, compression="zstd", store_schema=False)
    return file.getvalue()


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title": 'My "best predictions; final, v2\n\n' + CLEAN,
    "title that names a column": "id,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("2,0\n", "2,0\n\n,\n  \n,,,\n") + ",\n\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "R's write.table": '"id"\t"y"\n"1"\t1\t1\n"7"\t2\t0\n"8"\t3\t1\n"9"\t4\t1\n',
    "pandas index": FRAME.to_csv(),
    "header case and padding": CLEAN.replace("id,y", " ID , Y "),
    "padded cells": CLEAN.replace(",", " , "),
    "quotes": re.sub(r"\w+", r'"\g<0>"', CLEAN),
    "quotes after a space": re.sub(r"\w+", r'"\g<0>"', CLEAN).replace(",", ", "),
    "floats": FRAME.astype(float).to_csv(index=False),
    "decimal commas": FRAME.astype(float).to_csv(index=False, sep=";", decimal=","),
    "tabs and decimal commas": FRAME.astype(float).to_csv(index=False, sep="\t", decimal=","),
    "other columns": FRAME.assign(note='a,\n"b"')[["y", "note", "id"]].to_csv(index=False),
    "other row order": FRAME[::-1].to_csv(index=False),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json array": FRAME.astype(float).to_json(orient="records", indent=2),
    "json of mixed types": '[{"id":"1","y":1},{"y":"0","id":2,"z":[{}]},{},{"ID":3,"Y":1.0},{"id":4,"y":1e0}]',
    "parquet": FRAME.to_parquet(),
    "parquet floats": FRAME.astype("float32").to_parquet(),
    "parquet categories": FRAME.astype(str).astype("category").to_parquet(),
    "parquet delta": FRAME.astype(str).to_parquet(use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "parquet index": FRAME.iloc[[2, 0, 1, 3]].set_index("id").to_parquet(row_group_size=3),
}


def encoded(file):
    return file.encode() if isinstance(file, str) else file


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize(("metric", "expected"), [("accuracy", 0.75), ("mae", 0.25)])
def test_a_file_as_people_save_it_reads_as_the_clean_one(form, metric, expected):
    file = encoded(SAVED[form])
    assert grade(table(REFERENCE, metric), file).score == expected
    assert grade(table(file, metric), REFERENCE).score == expected


def test_true_and_false_are_one_and_zero():
    assert score("f1", [True, False, True], ["TRUE", 0, 1.0]) == 1
    assert grade(table(as_csv(y=[1, 0])), b'[{"id":0,"y":true},{"id":1,"y":false}]').score == 1


def test_labels_that_are_numbers_compare_as_numbers():
    guess = ["\N{FULLWIDTH DIGIT ONE}", "\N{MINUS SIGN}2", "-0.0", "1e2", ".50", "03"]
    assert score("accuracy", [1, -2, 0, 100, 0.5, 3], guess) == 1


def test_labels_that_differ_are_not_confused():
    assert score("accuracy", ["A", "1,2", "9007199254740993", "NA"], ["a", "1,20", "9007199254740992", "None"]) == 0


@pytest.mark.parametrize(
    "cells",
    [["1234,5", "-0,25"], ["1.234,5", "-,25"], ["1,234.5", "-.25"], [" +1.2345E3 ", "\N{MINUS SIGN}0.25"]],
)
def test_numbers_in_one_clear_convention_are_read(cells):
    assert score("mae", [1234.5, -0.25], cells) == 0


def test_long_ids_never_pass_through_floats():
    ids = [39632966913102567, 39632966913102568]
    checker = table(as_csv(id=ids, y=["a", "b"]))
    records = json.dumps([{"id": ids[1], "y": "b"}, {"id": ids[0], "y": "a"}]).encode()
    assert grade(checker, records).score == grade(checker, parquet(id=ids, y=["a", "b"])).score == 1
    rounded = np.array(ids, float)
    for answer in (as_csv(id=rounded, y=["a", "b"]), parquet(id=rounded, y=["a", "b"])):
        with pytest.raises(Invalid, match="unknown id"):
            checker.parse(answer)


def test_ids_are_text():
    assert grade(table(b"id,y\n007,a\n7,b\n1.10,c\n1.1,d\n"), b"id,y\n1.1,d\n7,b\n1.10,c\n007,a\n").score == 1


@pytest.mark.parametrize("pattern", ["{}", "{}abcde", "é_{:09}_sample", "{}" + "x" * 70])
def test_many_shuffled_rows_are_paired_by_id(pattern):
    values = np.arange(SORT_FROM + 1)
    ids, order = np.array([pattern.format(value) for value in values]), np.random.default_rng(0).permutation(values)
    checker = table(as_csv(id=ids, y=values), "mae")
    assert grade(checker, as_csv(id=ids[order], y=order)).score == 0
    order[7] = order[3]
    with pytest.raises(Invalid, match=r"Row 8.*duplicate of the id in row 4"):
        checker.parse(as_csv(id=ids[order], y=order))
    with pytest.raises(BrokenTask, match="duplicate"):
        table(as_csv(id=ids[order], y=order))


@pytest.mark.parametrize(
    ("metric", "answer", "message"),
    [
        ("accuracy", "", "empty"),
        ("accuracy", "id,y", "4 of 4 ids are missing"),
        ("accuracy", "[]", "no rows"),
        ("accuracy", "id,y\n1,1\n2,0\n4,1\n", "1 of 4 ids are missing, such as '3'"),
        ("accuracy", CLEAN + "2,1\n", "Row 5, column 'id': '2' is a duplicate of the id in row 2"),
        ("accuracy", CLEAN + "9,1\n", "Row 5, column 'id': '9' is an unknown id"),
        ("accuracy", CLEAN.replace("3,", ","), "Row 3, column 'id': the cell is empty"),
        ("accuracy", CLEAN.replace("2,0", "2,"), "Row 2, column 'y': the cell is empty"),
        ("accuracy", CLEAN.replace("2,0", "2,NaN"), "Row 2, column 'y': 'NaN'"),
        ("accuracy", CLEAN.replace("2,0", "2,0,5"), "Row 2 ('2,0,5') has 3 cells, and the header has 2"),
        ("accuracy", CLEAN.replace("2,0", '2,"0'), "2 of 4 ids are missing"),
        ("accuracy", CLEAN.replace(",y", ",label"), "The column 'y' is missing. The header has 'id, label'"),
        ("accuracy", CLEAN.removeprefix("id,y\n"), "The column 'id' is missing"),
        ("accuracy", "id,y,Y\n1,1,0\n", "'y' appears twice"),
        ("accuracy", "id,y" + "," * 10_000, "limit of 10,000 columns"),
        ("accuracy", CLEAN.encode("utf-16"), "not UTF-8"),
        ("accuracy", '{"id":1,"y":1}\n{"id":2,"y":}', "Line 2, character 13 is not valid JSON"),
        ("accuracy", '{"id":1,"y":1}\n{"id":2}', "Row 2, column 'y'"),
        ("accuracy", '{"id":1,"y":1,"y":0}', "appears twice"),
        ("accuracy", '{"id":[1,2],"y":[1,0]}', "flat record"),
        ("accuracy", '[{"id":1,"y":1}', "cut short"),
        ("accuracy", '[{"id":1,"y":"\\ud800"}]', "surrogate"),
        ("accuracy", '{"id":' + "[" * 50_000, "nested too deeply"),
        ("accuracy", FRAME.to_parquet()[:-20], "damaged"),
        ("accuracy", parquet(id=[1], y=[[1]]), "holds lists"),
        ("mae", parquet(id=[1, 2, 3, 4], y=[1, None, 1, 1]), "Row 2, column 'y': the cell is empty"),
        *(
            ("mae", CLEAN.replace("2,0", f"2,{cell}"), f"Row 2, column 'y': '{cell}' is not a finite number")
            for cell in ("nan", "inf", "1e999", "1e200", "one", "0x10", "5%")
        ),
        ("mae", "id;y\n1;1,234\n2;0\n3;1\n4;1\n", "Row 1, column 'y': '1,234' is ambiguous"),
        ("mae", "id;y\n1;0.5\n2;0,5\n3;1\n4;1\n", "Row 2, column 'y': '0,5' has a decimal comma among"),
        ("log_loss", CLEAN.replace("2,0", "2,1.01"), "Row 2, column 'y': '1.01' is not a probability"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_malformed_answer_is_told_what_is_wrong(metric, answer, message):
    with pytest.raises(Invalid, match=re.escape(message)):
        table(REFERENCE, metric).parse(encoded(answer))


def test_a_row_past_the_limit_is_refused():
    with pytest.raises(Invalid, match="limit of 4 MiB"):
        table(REFERENCE).parse(CLEAN.replace("2,0", "2," + "0" * (9 << 20)).encode())


def test_declared_classes_are_enforced():
    with pytest.raises(Invalid, match="Row 2, column 'y': 'c' is not one of the classes 'a, b'"):
        score("accuracy", ["a", "b"], ["a", "c"], classes=["a", "b"])
    checker = table(as_csv(y=["a"]), "log_loss", classes=["a", "b", "c"])
    with pytest.raises(Invalid, match="column 'c' is missing"):
        checker.parse(as_csv(a=[0.5], b=[0.5]))
    with pytest.raises(Invalid, match=r"Row 1.*the sum is 3"):
        checker.parse(as_csv(a=[1], b=[1], c=[1]))


def test_a_small_parquet_file_that_unpacks_past_the_limit_is_refused():
    repeated = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 100_000])
    bomb, checker = parquet(id=repeated, y=repeated), table(REFERENCE)
    assert len(bomb) < 1 << 16
    assert checker.is_heavy(bomb)
    assert not checker.is_heavy(REFERENCE)
    with pytest.raises(Invalid, match="limit of 1 GiB"):
        checker.parse(bomb)


def outcome(checker, answer):
    try:
        return checker.cells(checker.parse(answer)).values.tolist()
    except Invalid as fault:
        return str(fault)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["1,a\n", "2,b\n", "1", "2", ",", "\n", "\r", " ", "é", "\0"]), max_size=6))
def test_small_and_large_files_are_cut_alike(pieces):
    checker, answer = table(b"id,y\n1,a\n2,b\n"), ("id,y\n" + "".join(pieces)).encode()
    assert outcome(checker, answer) == outcome(checker, answer + b"\n" * 70_000)


@settings(derandomize=True, deadline=None, max_examples=600)
@given(
    form=st.sampled_from(list(SAVED)),
    metric=st.sampled_from(["mcc", "r2", "auc"]),
    place=st.integers(0, 2000),
    junk=st.binary(max_size=3) | st.text('",;\n{}[]\\e.-9', max_size=4).map(str.encode),
)
def test_a_damaged_file_is_scored_or_invalid_with_a_short_message(form, metric, place, junk):
    file = encoded(SAVED[form])
    place %= len(file)
    try:
        assert np.isfinite(grade(table(REFERENCE, metric), file[:place] + junk + file[place + len(junk) :]).score)
    except Invalid as fault:
        assert len(str(fault)) <= 170


def test_a_workbook_is_named_as_such():
    with pytest.raises(Invalid, match="Excel workbook"):
        read_table(b"PK\x03\x04\x14\x00", frozenset({"id", "y"}))


def test_a_comment_before_json_is_named_as_the_cause():
    with pytest.raises(Invalid, match="JSON starts on line 2, after a comment"):
        read_table(b'# my answers\n{"id": "a", "y": 1}\n', frozenset({"id", "y"}))
