"""Every case, by suite and by name."""

from suites import aggregates, awkward, formats, joins, running, scalars, text, udf, windows

SUITES = {
    "text": text.CASES,
    "formats": formats.CASES,
    "awkward": awkward.CASES,
    "functions": scalars.CASES + aggregates.CASES,
    "joins": joins.CASES + windows.CASES,
    "udf": udf.CASES,
    "interfaces": running.INTERFACES,
    "memory": running.MEMORY,
    "spilling": running.SPILLING,
    "shapes": running.SHAPES,
    "storage": running.STORAGE,
    "spark": running.SPARK,
}
NEED_SERVICES = ("storage", "spark")
BY_DEFAULT = [suite for suite in SUITES if suite not in NEED_SERVICES]
CASES = {case.name: case for cases in SUITES.values() for case in cases}
