"""Every case, by suite and by name."""

from suites import aggregates, awkward, formats, joins, scalars, text, udf, windows

SUITES = {
    "text": text.CASES,
    "formats": formats.CASES,
    "awkward": awkward.CASES,
    "functions": scalars.CASES + aggregates.CASES,
    "joins": joins.CASES + windows.CASES,
    "udf": udf.CASES,
}
CASES = {case.name: case for cases in SUITES.values() for case in cases}
