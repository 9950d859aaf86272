import io
import re
import struct
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

from tilework.core.errors import InputError
from tilework.io.readers.workbook import load_sheet, scan, xlsx

SHEET_MEMBER = "xl/worksheets/sheet1.xml"
NO_VALUE = "a formula with no stored value; open and save the workbook in a spreadsheet program"


def load_content(content, sheet=None, max_bytes=10**8):
    return load_sheet(content, sheet, "book", max_bytes)


def get_records(sheet):
    return list(
        map(list, zip(*(column.to_pylist() for column in sheet.table.columns), strict=True))
    )


def index_cells(records, top=0, left=0):
    return {
        (row, column): value
        for row, record in enumerate(records, top)
        for column, value in enumerate(record, left)
        if value is not None
    }


def save_workbook(workbook):
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def build_zip(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def edit_sheet_xml(content, pattern, replacement):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[SHEET_MEMBER], count = re.subn(pattern, replacement, members[SHEET_MEMBER].decode())
    assert count
    return build_zip(members)


# Each builder takes values by (row, column), and merged ranges as (top, left, bottom, right).
# The value "#N/A" is written as an error.


def build_xlsx(cells, merges=()):
    workbook = openpyxl.Workbook()
    for (row, column), value in cells.items():
        workbook.active.cell(row + 1, column + 1, value)
    content = save_workbook(workbook)
    if not merges:
        return content
    # `merge_cells` of openpyxl would create an object for each cell of the range.
    elements = "".join(f'<mergeCell ref="{xlsxwriter.utility.xl_range(*box)}"/>' for box in merges)
    return edit_sheet_xml(content, "</sheetData>", rf"\g<0><mergeCells>{elements}</mergeCells>")


def build_ods_from_xml(rows_xml):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    return build_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<office:document-content {namespaces} xmlns:calcext="urn:calcext">'
            f'<office:body><office:spreadsheet><table:table table:name="Sheet">{rows_xml}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        }
    )


def format_ods_row(cells_xml, count=1):
    return f'<table:table-row table:number-rows-repeated="{count}">{cells_xml}</table:table-row>'


def format_ods_cell(value=None, count=1, attributes=""):
    if isinstance(value, str):
        attributes += ' office:value-type="string"'
        if value == "#N/A":
            attributes += ' office:string-value="" calcext:value-type="error"'
    elif value is not None:
        attributes += f' office:value-type="float" office:value="{value}"'
    body = "" if value is None else f"<text:p>{value}</text:p>"
    attributes += f' table:number-columns-repeated="{count}"'
    return f"<table:table-cell {attributes}>{body}</table:table-cell>"


def build_ods(cells, merges=()):
    spans = {
        (top, left): f'table:number-rows-spanned="{bottom - top + 1}" '
        f'table:number-columns-spanned="{right - left + 1}"'
        for top, left, bottom, right in merges
    }
    xml, next_row = "", 0
    for row in sorted({row for row, _ in cells}):
        if row > next_row:
            xml += format_ods_row(format_ods_cell(), row - next_row)
        cells_xml, next_column, next_row = "", 0, row + 1
        for column in sorted(column for cell_row, column in cells if cell_row == row):
            if column > next_column:
                cells_xml += format_ods_cell(count=column - next_column)
            cells_xml += format_ods_cell(cells[row, column], 1, spans.get((row, column), ""))
            next_column = column + 1
        xml += format_ods_row(cells_xml)
    return build_ods_from_xml(xml)


def build_xlsb(cells, merges=()):
    def pack_record(record_type, payload=b""):
        high, low = divmod(record_type, 128)
        return bytes([low | 128, high, len(payload)] if high else [low, len(payload)]) + payload

    def pack_string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = pack_record(129) + pack_record(148, bytes(16)) + pack_record(145)
    for (row, column), value in sorted(cells.items()):
        sheet += pack_record(0, struct.pack("<I21x", row))
        prefix = struct.pack("<II", column, 0)
        if value == "#N/A":  # As the result of a formula.
            sheet += pack_record(11, prefix + b"\x2a" + bytes(10))
        elif isinstance(value, str):
            sheet += pack_record(6, prefix + pack_string(value))
        else:
            sheet += pack_record(5, prefix + struct.pack("<d", value))
    sheet += pack_record(146) + pack_record(177, struct.pack("<I", len(merges)))
    for top, left, bottom, right in merges:
        sheet += pack_record(176, struct.pack("<4I", top, bottom, left, right))
    entry = pack_record(156, bytes(8) + pack_string("rId1") + pack_string("Sheet"))
    relationships = (
        '<Relationships><Relationship Id="rId1" Target="{}" Type="http://schemas.openxmlformats.org'
        '/officeDocument/2006/relationships/{}"/></Relationships>'
    )
    return build_zip(
        {
            "_rels/.rels": relationships.format("xl/workbook.bin", "officeDocument"),
            "xl/workbook.bin": entry + pack_record(144) + pack_record(132),
            "xl/_rels/workbook.bin.rels": relationships.format("worksheets/1.bin", "worksheet"),
            "xl/worksheets/1.bin": sheet + pack_record(178) + pack_record(130),
        }
    )


def build_xls(cells, merges=()):
    def pack_record(record_type, payload=b""):
        return struct.pack("<HH", record_type, len(payload)) + payload

    stream = pack_record(0x809, struct.pack("<HH12x", 0x600, 5))
    stream += pack_record(0x85, struct.pack("<IHBB5s", 41, 0, 5, 0, b"Sheet")) + pack_record(0x0A)
    stream += pack_record(0x809, struct.pack("<HH12x", 0x600, 16))
    for (row, column), value in sorted(cells.items()):
        prefix = struct.pack("<3H", row, column, 0)
        if value == "#N/A":
            stream += pack_record(0x205, prefix + b"\x2a\x01")
        elif isinstance(value, str):
            text = struct.pack("<HB", len(value), 1) + value.encode("utf-16-le")
            stream += pack_record(0x204, prefix + text)
        else:
            stream += pack_record(0x203, prefix + struct.pack("<d", value))
    for top, left, bottom, right in merges:
        stream += pack_record(0xE5, struct.pack("<5H", 1, top, bottom, left, right))
    # A compound file (MS-CFB): sector 0 is the FAT, 1 the directory, and 2 to 9 the stream.
    end, free = -2, -1
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10i", 0, 1, 1, 0, 4096, end, 0, end, 0, 0).ljust(472, b"\xff")
    allocation_table = struct.pack("<10i", -3, end, *range(3, 10), end).ljust(512, b"\xff")
    directory = b"".join(
        struct.pack(
            "<64sHBB3i36xiQ",
            name.encode("utf-16-le"),
            2 * len(name) + 2,
            kind,
            1,
            free,
            free,
            *rest,
        )
        for name, kind, *rest in [("Root Entry", 5, 1, end, 0), ("Workbook", 2, free, 2, 4096)]
    )
    stream = (stream + pack_record(0x0A)).ljust(4096, b"\0")
    return header + allocation_table + directory.ljust(512, b"\0") + stream


@pytest.fixture(params=[build_xlsx, build_xlsb, build_xls, build_ods])
def build_workbook(request):
    return request.param


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 0), (0, 2), (60_000, 200)])
def test_table_is_bounding_box_with_blank_rows(build_workbook, top, left):
    records = [[None, None, "007"], [None, None, None], [1, None, 2.5]]
    sheet = load_content(build_workbook(index_cells(records, top, left)))
    assert get_records(sheet) == [[None, None, "007"], [None, None, None], ["1", None, "2.5"]]
    assert (sheet.name, sheet.invalid_values) == ("Sheet", {})
    assert set(sheet.table.schema.types) == {pa.string()}


def test_empty_sheet(build_workbook):
    assert load_content(build_workbook({})).table.shape == (0, 0)


def test_value_spelling():
    cases = [
        (1, "1"),
        (True, "true"),
        (False, "false"),
        (0, "0"),
        (4006381333931, "4006381333931"),
        (1.5e21, "1500000000000000000000"),
        (8.289999999999999, "8.29"),
        (1e-10, "0.0000000001"),
        (-0.1234567891234, "-0.1234567891234"),
        (date(2024, 1, 31), "2024-01-31 00:00:00"),
        (date(1850, 1, 1), "1850-01-01 00:00:00"),
        (datetime(2024, 1, 31, 10, 5, 3, 250_000), "2024-01-31 10:05:03.250"),
        (time(9, 30), "09:30:00"),
        (time(0, 0), "00:00:00"),
        (timedelta(hours=30, minutes=5), "30:05:00"),
        ("NA", "NA"),
        (" é ", " é "),
    ]
    values, expected = zip(*cases, strict=True)
    assert get_records(load_content(build_xlsx(index_cells([values])))) == [list(expected)]


def test_error_cells(build_workbook):
    sheet = load_content(build_workbook(index_cells([[1, "#N/A"], ["#N/A", 0]], 2, 1)))
    assert get_records(sheet) == [["1", "#N/A"], ["#N/A", "0"]]
    assert sheet.invalid_values == {"#N/A": "cell C3 contains the error #N/A"}


def test_text_that_resembles_invalid_value_is_valid():
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        worksheet = workbook.add_worksheet()
        worksheet.write_string("A1", "#N/A")
        worksheet.write_string("B1", "=A1")
    sheet = load_content(file.getvalue())
    assert (get_records(sheet), sheet.invalid_values) == ([["#N/A", "=A1"]], {})


XML_VARIANTS = {
    "unchanged": ("<sheetData>", r"\g<0>"),
    "no dimension": ("<dimension[^>]*>", ""),
    "false dimension": ("<dimension[^>]*>", '<dimension ref="A1"/>'),
    "namespace prefix": (r"<(/?)(?=\w)", r"<\1x:"),
    "reference last": (r'<c( r="\w+")([^>/]*)', r"<c\2\1"),
    "single quotes": ('"', "'"),
    "indented": (r"<(c|f|v|row)\b", r"\n  \g<0>"),
}


@pytest.mark.parametrize("variant", [*XML_VARIANTS, "no references"])
def test_xlsx_formulas_without_values(variant):
    content = build_xlsx(index_cells([["=B1*2", 1, "=B1<2"], ["=B1*2"]]))
    content = edit_sheet_xml(content, *XML_VARIANTS.get(variant, (r' r="\w+"', "")))
    sheet = load_content(content)
    assert get_records(sheet) == [["=B1*2", "1", "=B1<2"], ["=B1*2", None, None]]
    assert sheet.invalid_values == {
        "=B1*2": f"cell A1 contains {NO_VALUE}",
        "=B1<2": f"cell C1 contains {NO_VALUE}",
    }


@pytest.mark.parametrize(
    ("cell_xml", "expected"),
    [
        ('<c r="B1" t="str"><f>""</f><v></v></c>', None),
        ('<c r="B1" t="str"><f>""</f><v/></c>', None),
        ('<c r="B1" t="str"><f>A1</f></c>', "=A1"),
        ('<c r="B1"><f t="shared" si="0"/></c>', "=(shared formula)"),
        ('<c r="B1"><f t="shared" si="0"/><v>5</v></c>', "5"),
        ('<c r="B1" t="e"><f>A1</f><v>#SPILL!</v></c>', "#SPILL!"),
    ],
)
def test_xlsx_formula_results(cell_xml, expected):
    content = edit_sheet_xml(build_xlsx({(0, 0): 1, (0, 2): 3}), '(?=<c r="C1")', cell_xml)
    sheet = load_content(content)
    assert get_records(sheet) == [["1", expected, "3"]]
    assert list(sheet.invalid_values) == ([] if expected in (None, "5") else [expected])


@pytest.mark.parametrize(
    ("second_value", "requests_recalculation", "expected"),
    [(0, True, ["=1+1", "=2+2"]), (4, True, ["0", "4"]), (0, False, ["0", "0"])],
)
def test_placeholder_zeros_need_evidence(second_value, requests_recalculation, expected):
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        workbook.calc_on_load = requests_recalculation
        worksheet = workbook.add_worksheet()
        worksheet.write_formula("A1", "=1+1")
        worksheet.write_formula("B1", "=2+2", None, second_value)
    sheet = load_content(file.getvalue())
    assert get_records(sheet) == [expected]
    assert list(sheet.invalid_values) == [text for text in expected if text.startswith("=")]


def test_ods_formulas_and_repeated_cells():
    cells_xml = (
        format_ods_cell(1, 2, 'table:formula="of:=2-1"')
        + '<table:table-cell table:formula="of:=T(1)"><text:p/></table:table-cell>'
        + format_ods_cell(None, 1, 'table:formula="of:=[.A1]*2"')
    )
    padding = format_ods_row(format_ods_cell(count=16_384), 1_048_574)
    sheet = load_content(build_ods_from_xml(format_ods_row(cells_xml, 2) + padding))
    assert get_records(sheet) == [["1", "1", None, "=[.A1]*2"]] * 2
    assert sheet.invalid_values == {"=[.A1]*2": f"cell D1 contains {NO_VALUE}"}


@pytest.mark.parametrize(
    ("rows", "merges", "expected"),
    [
        pytest.param("ax .y bz", [(0, 0, 1, 0)], "ax ay bz", id="vertical"),
        pytest.param("ax. byz", [(0, 1, 0, 2)], "axx byz", id="horizontal"),
        pytest.param("ax. b..", [(0, 1, 1, 2)], "ax bx", id="beyond last column"),
        pytest.param("ax", [(0, 0, 1, 0)], "ax a.", id="beyond last row"),
        pytest.param("t. ax", [(0, 0, 0, 1)], "t. ax", id="title"),
        pytest.param("t. .. ax", [(0, 0, 1, 1)], "t. .. ax", id="title of two rows"),
        pytest.param("axy .z.", [(0, 0, 1, 0), (1, 1, 1, 2)], "axy azz", id="beside merged cell"),
        pytest.param("ax hy", [(0, 0, 1, 0)], "ax ay", id="hidden value"),
        pytest.param("ax .y", [(0, 0, 65_535, 0)], "ax ay", id="whole column"),
        pytest.param("t", [(0, 0, 65_535, 255)], "t", id="whole sheet"),
        pytest.param("a. .y", [(1, 0, 2, 0)], "a. .y", id="empty"),
    ],
)
def test_merged_ranges(build_workbook, rows, merges, expected):
    def parse_rows(text):
        return [[None if cell == "." else cell for cell in row] for row in text.split()]

    content = build_workbook(index_cells(parse_rows(rows)), merges)
    assert get_records(load_content(content)) == parse_rows(expected)


def test_merged_range_with_offset(build_workbook):
    cells = index_cells([["a", "x"], [None, "y"]], 2, 1)
    sheet = load_content(build_workbook(cells, [(2, 1, 3, 1)]))
    assert get_records(sheet) == [["a", "x"], ["a", "y"]]


def test_stray_cell_is_named(build_workbook):
    cells = index_cells([["a", "b"], [1, 2]])
    with pytest.raises(InputError, match="cell IV65536 is far"):
        load_content(build_workbook(cells | {(65_535, 255): "x"}))
    with pytest.raises(InputError, match="cell A1 is far"):
        load_content(build_workbook(index_cells([[1, 2], [3, 4]], 65_000, 250) | {(0, 0): "x"}))


@pytest.mark.parametrize("variant", XML_VARIANTS)
@pytest.mark.parametrize("value", ["x", 1, "=A1"])
def test_xlsx_stray_cell(variant, value):
    content = build_xlsx({(0, 0): "a", (1, 1): "b", (1_048_575, 16_383): value})
    with pytest.raises(InputError, match="cell XFD1048576 is far"):
        load_content(edit_sheet_xml(content, *XML_VARIANTS[variant]))


def test_formatted_far_cell_is_ignored():
    workbook = openpyxl.Workbook()
    workbook.active.append(["a", "b"])
    workbook.active["XFD1048576"].number_format = "0.0"
    assert get_records(load_content(save_workbook(workbook))) == [["a", "b"]]


def test_large_sparse_sheet_is_accepted_up_to_cell_limit(build_workbook, monkeypatch):
    content = build_workbook({(index, index): 1 for index in range(30)})
    for module in scan, xlsx:
        monkeypatch.setattr(module, "MAX_UNCHECKED_CELLS", 100)
    assert load_content(content).table.shape == (30, 30)
    monkeypatch.setattr(scan, "MAX_CELLS", 899)
    with pytest.raises(InputError, match="30 × 30 cells, and the limit is 899"):
        load_content(content)


def test_size_limit(build_workbook):
    with pytest.raises(InputError, match="limit of 300 bytes"):
        load_content(build_workbook({(0, 0): "a"}), max_bytes=300)


@pytest.mark.parametrize("member_name", [SHEET_MEMBER, "xl/styles.xml"])
def test_size_limit_with_false_declared_size(member_name):
    with (
        zipfile.ZipFile(io.BytesIO(build_xlsx({(0, 0): "a"}))) as original,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in original.namelist():
            archive.writestr(name, original.read(name) + b" " * (10**6 * (name == member_name)))
        archive.getinfo(member_name).file_size = 100
    with pytest.raises(InputError, match="limit of 500,000 bytes"):
        load_content(file.getvalue(), max_bytes=500_000)


def test_ods_repetitions_count_towards_size_limit():
    content = build_ods_from_xml(format_ods_row(format_ods_cell("a", 9_000), 9_000))
    with pytest.raises(InputError, match="limit of 100,000,000 bytes"):
        load_content(content)


def test_sheet_selection():
    workbook = openpyxl.Workbook()
    for name in "Hidden", "Été 1", "0":
        workbook.create_sheet(name).append([name])
    workbook["Hidden"].sheet_state = "hidden"
    workbook["0"]["XFD1048576"] = "x"
    content = save_workbook(workbook)
    for sheet, expected in ("éTÉ  1", "Été 1"), (2, "Été 1"), ("hidden", "Hidden"):
        assert get_records(load_content(content, sheet)) == [[expected]]
    with pytest.raises(InputError, match="sheet 0 of book, cell XFD1048576"):
        load_content(content, 0)
    with pytest.raises(InputError, match=r"several sheets; name one with `sheet`: Été 1, 0$"):
        load_content(content)
    for sheet in "other", 4, -1:
        with pytest.raises(InputError, match=r"`sheet` names .* has Sheet, Hidden, Été 1, 0$"):
            load_content(content, sheet)
    del workbook["0"]
    assert load_content(save_workbook(workbook)).name == "Été 1"


def test_corrupt_workbook(build_workbook):
    content = build_workbook({(0, 0): "a"})
    for corrupt in content[:4], content[: len(content) // 4], build_zip({"a.csv": "a,b"}):
        with pytest.raises(InputError, match="is not a workbook that can be read"):
            load_content(corrupt)


def test_loading_imports_no_heavy_library():
    script = (
        "import sys; from tilework.io.readers.workbook import load_sheet;"
        "load_sheet(sys.stdin.buffer.read(), None, 'book', 10**8);"
        "assert not {'numba', 'pandas', 'polars'} & set(sys.modules)"
    )
    content = build_xlsx(index_cells([["a", "#N/A"], [None, "=A1"]]), [(0, 0, 1, 0)])
    subprocess.run([sys.executable, "-c", script], input=content, check=True)
