"""Random expressions and aggregates, each in QL and in DuckDB's SQL."""

import re
from typing import NamedTuple


class Both(NamedTuple):
    ql: str
    sql: str


def both(template, *parts):
    """A template is the same in both languages, or is `QL => SQL`."""
    ql, _, sql = template.partition(" => ")
    parts = [part if isinstance(part, Both) else Both(part, part) for part in parts]
    return Both(ql.format(*(part.ql for part in parts)), (sql or ql).format(*(part.sql for part in parts)))


def listed(parts, separator=", "):
    return both(separator.join("{}" for _ in parts), *parts)


# A word in angle brackets stands for an expression of that kind. On the SQL side, {n} is the nth of those.
COLUMNS = {
    "long": ["k", "m", "id"],
    "double": ["x"],
    "decimal": ["cost"],
    "text": ["s", "w"],
    "time": ["ts"],
    "bool": ["ok"],
    "wild": ["big", "odd"],
}
FORMS = {
    "long": [
        "(<long> + <long>)",
        "(<long> - 7)",
        "(<long> * -3)",
        "(<long> % 7)",
        "(<long> div 3) => ({0} // 3)",
        "abs(<long>)",
        "length(<text>)",
        "instr(<text>, 'a')",
        "hour(<time>)",
        "day(<time>)",
        "dayofweek(<time>) => (dayofweek({0}) + 1)",
        "datediff(<time>, '2027-03-01') => date_diff('day', date '2027-03-01', {0})",
        "(unix_timestamp(<time>) % 1000) => (epoch({0})::bigint % 1000)",
        "cast(<double> as long) => trunc({0})::bigint",
        "coalesce(<long>, <long>, 0)",
        "nullif(<long>, 0)",
        "greatest(<long>, 3) => (case when {0} > 3 then {0} when {0} <= 3 then 3 end)",
        "case when <bool> then <long> when <bool> then 1 end",
    ],
    "double": [
        "(<double> + <long>)",
        "(<double> * 0.5e0)",
        "(<long> / 4)",
        "floor(<double>)",
        "ceil(<double>)",
        "round(<double>)",
        "abs(<double>)",
        "if(<bool>, <double>, <double>)",
    ],
    "decimal": ["(<decimal> + <decimal>)", "(<decimal> * 1.5)", "(<decimal> - <long>)", "round(<decimal>, 1)"],
    "text": [
        "lower(<text>)",
        "upper(<text>)",
        "trim(<text>)",
        "substr(<text>, 2, 3)",
        "(<text> || <text>)",
        "replace(<text>, 'a', 'bb')",
        "lpad(<text>, 4, '-')",
        "md5(<text>)",
        "regexp_replace(<text>, '[0-9]+', '#') => regexp_replace({0}, '[0-9]+', '#', 'g')",
        "cast(<long> as string)",
        "strftime(<time>, '%d %H')",
        "coalesce(<text>, 'none')",
    ],
    "time": [
        "(<time> + interval 90 minute)",
        "(<time> - interval 1 month)",
        "date_trunc('hour', <time>)",
        "date_trunc('week', <time>) => date_trunc('week', {0})::timestamp",
        "time_bucket(interval 7 hour, <time>)",
    ],
    "bool": [
        "(<long> < <long>)",
        "(<long> between -3 and <long>)",
        "(<long> in (0, 1, 2, 3, 5, 8))",
        "(<long> not in (1, null))",
        "(<double> >= <long>)",
        "(<decimal> > 10.5)",
        "(<wild> > 0)",
        "(<text> <= <text>)",
        "(<text> = 'a')",
        "(<text> like '%a_%')",
        "(<text> ilike 'é%')",
        "(<text> rlike '^.?[0-9]$') => regexp_matches({0}, '^.?[0-9]$')",
        "starts_with(<text>, 'a')",
        "contains(<text>, 'x')",
        "(<time> < '2027-03-28 12:00:00')",
        "(<text> is null)",
        "(<bool> and <bool>)",
        "(<bool> or <bool>)",
        "(not <bool>)",
    ],
}
# These merge states, so a window may take them over any rows.
MOVING = [
    "count(*)",
    "count(<text>)",
    "count_if(<bool>) => count(case when {0} then 1 end)",
    "sum(<long>)",
    "sum(big)",
    "sum(<double>)",
    "sum(<decimal>)",
    "avg(<long>)",
    "min(<text>)",
    "max(<time>)",
    "max(<wild>)",
    "min(<decimal>)",
    "variance(<long>)",
    "stddev(<double>)",
    "max_by(<long>, id) => max_by({0}, id)",
]
WHOLE = [
    "count(distinct <text>)",
    "count(distinct <wild>)",
    "sum(distinct <long>)",
    "median(<long>)",
    "percentile(<double>, 0.95) => quantile_cont({0}, 0.95)",
    "percentile_disc(<long>, 0.25) => quantile_disc({0}, 0.25)",
]


class Maker:
    """Makes expressions over the columns that have one of these prefixes."""

    def __init__(self, chance, *prefixes):
        self.chance, self.prefixes = chance, prefixes or [both(" => t.")]

    def column(self, name):
        return both("{}{}", self.chance.choice(self.prefixes), name)

    def of(self, kind, depth=2):
        if kind not in FORMS or depth == 0 or self.chance.random() < 0.3:
            return self.column(self.chance.choice(COLUMNS[kind]))
        return self.filled(self.chance.choice(FORMS[kind]), depth - 1)

    def filled(self, form, depth):
        slot = re.compile(r"<([a-z]+)>")
        return both(slot.sub("{}", form), *(self.of(kind, depth) for kind in slot.findall(form)))

    def any(self, depth=2):
        return self.of(self.chance.choice(list(COLUMNS)), depth)

    def some(self, least, most, depth=2):
        return [self.any(depth) for _ in range(self.chance.randint(least, most))]

    def aggregate(self, forms):
        call = self.filled(self.chance.choice(forms), 1)
        return both("{} filter (where {})", call, self.of("bool", 1)) if self.chance.random() < 0.2 else call

    def order(self, least, most):
        ways = ["{}", "{} desc", "{} nulls first", "{} desc nulls first"]
        return [both(self.chance.choice(ways), key) for key in self.some(least, most, 1)]
