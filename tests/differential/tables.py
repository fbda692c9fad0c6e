"""Random tables, with NULLs, extremes and skew, as files for weir and as tables in DuckDB."""

import ipaddress
from datetime import datetime, timedelta

WORDS = ["", "a", "A", "ab", "a b", " pad ", "a,b", 'q"q', "é", "Éa", "中文", "%", "a_b", "x" * 40, "x" * 40 + "y"]
EXTREME_LONGS = [0, 1, -1, 2**31, -(2**31), 2**53 + 1, 2**63 - 1, -(2**63) + 1]
EXTREME_DOUBLES = [0.0, -0.0, 1e-300, 1e150, -1e150, 0.1, float("inf"), float("nan")]
# The clocks of Berlin are put forward on the 28th.
FIRST_TIME = datetime(2027, 3, 25)


def skewed(chance, count):
    return 0 if chance.random() < 0.4 else int(count * chance.random() ** 3)


def events(chance, rows):
    """Each column's type in weir and in DuckDB, and its values."""
    keys = chance.choice([5, 60, 3000])
    makers = {
        "k": ("long", "bigint", lambda: skewed(chance, keys)),
        "m": ("long", "bigint", lambda: chance.randint(-20, 20)),
        "big": ("long", "bigint", lambda: chance.choice(EXTREME_LONGS)),
        "x": ("double", "double", lambda: chance.randint(-4000, 4000) / 8),
        "odd": ("double", "double", lambda: chance.choice(EXTREME_DOUBLES)),
        "cost": ("decimal(12,2)", "decimal(12,2)", lambda: f"{chance.randint(-99999, 99999) / 100:.2f}"),
        "s": ("string", "varchar", lambda: WORDS[skewed(chance, len(WORDS))]),
        "w": ("string", "varchar", lambda: chance.choice(WORDS) + str(chance.randint(0, 30))),
        "ts": ("timestamp", "timestamp", lambda: FIRST_TIME + timedelta(seconds=chance.randint(0, 9 * 86400))),
        "ok": ("bool", "boolean", lambda: chance.choice(["true", "false"])),
    }
    table = {"id": ("long", "bigint", chance.sample(range(rows), rows))}
    for name, (ql, sql, make) in makers.items():
        share = chance.choice([0, 0.02, 0.3])
        table[name] = (ql, sql, [None if chance.random() < share else make() for _ in range(rows)])
    addresses = [ipaddress.ip_address(0x0A000000 + chance.randrange(1 << 12)) for _ in range(rows)]
    table["src"] = ("ip", "varchar", addresses)
    table["src_number"] = ("long", "bigint", [int(address) for address in addresses])
    return table


def networks(chance, rows):
    """With each one's bounds as numbers, by which DuckDB finds it."""
    nets = [
        ipaddress.ip_network((0x0A000000 + chance.randrange(1 << 12), chance.randint(22, 32)), strict=False)
        for _ in range(rows)
    ]
    return {
        "id": ("long", "bigint", range(rows)),
        "network": ("string", "varchar", nets),
        "low": ("long", "bigint", [int(net[0]) for net in nets]),
        "high": ("long", "bigint", [int(net[-1]) for net in nets]),
    }


def field(value):
    if value is None:
        return ""
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else str(value)


def save(name, table, folder, database):
    rows = zip(*(values for _, _, values in table.values()), strict=True)
    path = folder / f"{name}.csv"
    path.write_text("".join(",".join(map(field, row)) + "\n" for row in [list(table), *rows]), encoding="utf-8")
    layout = (f"{at}\t{column}\t\t{types[0]}\n" for at, (column, types) in enumerate(table.items()))
    (folder / f"{name}.cols").write_text("".join(layout))
    database.execute(
        f"create or replace table {name} as from read_csv(?, columns = ?, header = true, allow_quoted_nulls = false)",
        [str(path), {column: types[1] for column, types in table.items()}],
    )


def make_all(chance, folder, database):
    save("t", events(chance, chance.choice([0, 1, 40, 700, 9000, 9000])), folder, database)
    save("u", events(chance, chance.choice([0, 3, 90, 90, 900])), folder, database)
    save("nets", networks(chance, chance.choice([0, 5, 200])), folder, database)
