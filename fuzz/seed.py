"""Fills fuzz/corpus with first inputs for each target, made from the tests, the manual and the examples."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent
MARKS = {"<TAB>": "\t", "<CR>": "\r", "<SOH>": "\x01", "<STX>": "\x02", "<ETX>": "\x03", "<BOM>": "\ufeff"}
TEXT_OPTIONS = [
    "pad = false",
    "pad = true, trim = true, null = 'NA', total_row = 'skip'",
    "pad = true, columns = '0,id,,long|2000,b,,bool'",
    r"delimiter = ',', quote = '|', escape = '\', comment = '#', line_separator = '\n'",
    "columns = '0,id,,long|1,user,,struct<name:string,tags:array<date>>|2,v,,map<int,json>'",
]
JSON_OPTIONS = ["skip = 0", "null = 'x', date_format = '%d/%m/%Y', timezone = '+08:00'", TEXT_OPTIONS[-1]]
VALUES = {
    "bool": "true no",
    "int": "-7 2147483647",
    "long": "0 -9223372036854775808 123456789012",
    "long('1,234.5')": "1,234,567 12,34,567",
    "double": "1.5 -0.000123456789 0.30000000000000004 9007199254740993.5 1e300 NaN",
    "double('1.234,5')": "1.234,5 7,25",
    "decimal(12,2)": "12.50 1.5e3 -.005",
    "decimal(38,0)": "99999999999999999999999999999999999999",
    "date": "2027-01-31 2028/2/29",
    "date('month_first')": "1/31/27 31-Jan-2027",
    "timestamp": "2027-03-28T02:30:00 9999-12-31T23:59:59.999999Z 0001-01-01T08:00:00+08:00",
    "timestamp('day_first')": "31/1/27T8:00PM 10/Oct/2027:13:55:36-0700",
    "timestamp('epoch_ms')": "1800000000123 -1.5",
    "timestamp('%d/%b/%Y:%T%z')": "10/Oct/2027:13:55:36-0700",
    "timestamp('%Y%m%d%H%M')": "202701312000",
    "ip": "10.0.0.255 2001:db8::1 ::ffff:1.2.3.4 10.0.0.0/8",
    "binary": "00FF",
    "string": "é",
    "json": '{"k":[null,1.5,"\\u00e9"]}',
    "array<decimal(38,2)>": "[1,null] []",
    "map<ip,array<bool>>": '{"::1":[true]}',
    "struct<a:date,b:string,c:double>": '{"a":"2027-01-31","b":"é"} null',
}
RECORD = bytes.fromhex(
    "089601 1202c3a9 1a03019003 2206080112020800 2a070a016b12020801 3005 3a020801 4201ff"
    "4b09000000000000f83f1201744c 52040801100a 5d01000000 62070801150000c03f c1bb010100000000000000"
)


def blocks(text: str, kind: str) -> Iterator[tuple[str, str]]:
    """The title and the body of each such block of a test file."""
    for mark, meant in MARKS.items():
        text = text.replace(mark, meant)
    yield from re.findall(rf"^--- {kind} (.*?)\n(.*?)(?=^--- |\Z)", text, re.MULTILINE | re.DOTALL)


def seeds() -> Iterator[tuple[str, str | bytes]]:
    tests = "".join(path.read_text() for path in sorted(ROOT.glob("tests/ql/*.test")))
    manual = "".join(path.read_text() for path in sorted(ROOT.glob("docs/*.md")))
    scripts = [body for _, body in blocks(tests, "case")] + re.findall(r"```ql\n(.*?)```", manual, re.DOTALL)
    calls = [f"Select {call}" for call in re.findall(r"`(\w+\(.*?\))`", manual)]
    for script in scripts + calls:
        yield "ql", "Input 'in.csv'; LoadUdf 'words.wasm'\n" + re.sub(r"(?m)^ResetColumn.*", "", script)
    for name, body in blocks(tests, "file"):
        own = re.findall(rf'"{re.escape(name)}" with \((.*)\)', tests)
        if name.endswith(".cols"):
            yield "column_file", body
        elif ".json" in name:
            yield from (("json", f"{options}\n{body}") for options in own + JSON_OPTIONS)
        else:
            yield from (("delimited", f"{options}\n{body}") for options in own + TEXT_OPTIONS)
    yield "delimited", "format = 'hive', columns = '0,a,,array<map<int,ip>>|1,b,,struct<c:int>'\n1\x04::\x02\x017\n"
    for marks in itertools.product([",", "ab"], ["a", r"\r"], ["", "|"], ["", ",", "#"], ["", "#"]):
        options = "delimiter = '{}', line_separator = '{}', quote = '{}', escape = '{}', comment = '{}'"
        yield "delimited", options.format(*marks) + "\nx,|y|a1,#2\r#3ab4\r"
    yield "delimited", """pattern = '(?P<a>..)(?P<b>.*)', quote = '"', trim = true\n"a""b"\n"""
    yield "json", 'skip = 0\n[\n    {"a": 1},\n    {"a": {"b": "\\ud83d\\ude00"}}]'
    for pattern in re.findall(r"(?:pattern = |regexp_\w+\([^,]*, |rlike )'(.*?)'", tests + manual):
        yield "search", f"{pattern}\n2027-01-31 20:00:00 INFO GET /a/b?c=1 took 12 ms\né"
    for ty, texts in VALUES.items():
        yield "values", "\n".join([ty, *texts.split()])
        quoted = [text if text[0] in "[{" else f'"{text}"' for text in texts.split()]
        yield "udf_batch", "\n".join([ty, *quoted, "null\0\5\1\0\1"])
    lengths = {"le32": len(RECORD).to_bytes(4, "little"), "be32": len(RECORD).to_bytes(4, "big"), "single": b""}
    for framing, length in (lengths | {"varint": bytes([len(RECORD)])}).items():
        yield "protobuf", f"proto = 'p', framing = '{framing}'\n".encode() + (length + RECORD) * 3


def main() -> None:
    for target, seed in seeds():
        data = seed if isinstance(seed, bytes) else seed.encode()
        folder = FUZZ / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
