"""Random queries. Each maker gives one in QL and in SQL, whose rows are in a fixed order if it ends with a limit."""

from expressions import MOVING, WHOLE, Maker, both, listed

FROM = both(" => from t")
RIGHT = both('"u.csv" with (columns = "u.cols") as u => u')
NETWORKS = both('"nets.csv" with (columns = "nets.cols") as n => nets as n')


def named(values):
    return listed([both(f"{{}} as c{at}", value) for at, value in enumerate(values)])


def maybe(chance, template, part):
    return both(template, part) if chance.random() < 0.5 else ""


def listing(chance):
    make = Maker(chance)
    values, condition = named(make.some(1, 4, 3)), maybe(chance, "where {}", make.of("bool"))
    ending = both(f"order by {{}} limit {chance.choice([1, 10, 5000])}", listed([*make.order(0, 2), "id"]))
    return both("select {} {} {} {}", values, FROM, condition, maybe(chance, "{}", ending))


def grouping(chance):
    make = Maker(chance)
    keys, aggregates = make.some(0, 2), [make.aggregate(MOVING + WHOLE) for _ in range(chance.randint(1, 3))]
    groups = both("group by {}", listed([str(at + 1) for at in range(len(keys))])) if keys else ""
    condition, having = maybe(chance, "where {}", make.of("bool")), maybe(chance, "having {}", "count(*) > 1")
    return both("select {} {} {} {} {}", named(keys + aggregates), FROM, condition, groups, having)


def joining(chance):
    left, right, either = Maker(chance), Maker(chance, "u."), Maker(chance, both(" => t."), "u.")
    kind, way = chance.choice(["join", "left join", "full join"]), chance.choice(["long", "text", "time", "wild"])
    column = {"long": "k", "text": "w", "time": "ts", "wild": "odd"}[way]
    parts = [both("{} = {}", left.column(column), right.column(column))]
    if kind != "full join" and chance.random() < 0.3:
        parts = [both("{} between u.m * 9 and u.m * 9 + u.k", left.of("long", 1))]
    if way == "wild" or chance.random() < 0.3:
        parts.append(both("{} = {}", left.column("m"), right.column("m")))
    parts += [make.of("bool", 1) for make in (left, right, either) if chance.random() < 0.25]
    ending = both(
        "{} {} {} on {} {}", FROM, kind, RIGHT, listed(parts, " and "), maybe(chance, "where {}", either.of("bool"))
    )
    # One row for each pair would be a million.
    totals = [either.filled(form, 1) for form in ("count(*)", "sum(<long>)", "max(<text>)", "count(distinct <long>)")]
    return both("select {} {} group by 1", named([either.any(1), *totals]), ending)


def joining_results(chance):
    make, kind = Maker(chance), chance.choice(["join", "left join", "full join"])
    inner = both("select id, k, coalesce(m, 0) as m, 1 as one {} where {}", FROM, make.of("bool"))
    totals = both("select k, {} as v {} group by k", make.aggregate(MOVING), FROM)
    return both(
        "select l.id as c0, l.m as c1, one, g.v as c2, g.k as c3, u.s as c4 from ({}) as l"
        " {} ({}) as g on l.k = g.k + 1 {} {} on u.id = l.id",
        *(inner, kind, totals, chance.choice(["join", "left join", "full join"]), RIGHT),
    )


def longest_prefix(chance):
    kind, also = chance.choice(["join", "left join"]), chance.choice(["true", "n.id % 3 != {0}id % 3"])
    return both(
        "select id as c0, n.id as c1 {0} {1} on in_cidr(src, n.network) and {2}"
        " => select t.id, n.id from t {0} {1} on src_number between low and high and {2}"
        " qualify rank() over (partition by t.id order by high - low) = 1",
        *(kind, NETWORKS, both(also, both(" => t."))),
    )


def window(chance, make):
    partition = both("partition by {}", listed(make.some(1, 2, 1))) if chance.random() < 0.7 else ""
    peers, order = (both("order by {}", listed(keys)) for keys in (make.order(1, 2), [*make.order(0, 1), "id"]))
    edges = ["unbounded preceding", "3000 preceding", "5 preceding", "1 preceding", "current row"]
    edges += ["2 following", "2500 following", "unbounded following"]
    first = chance.randrange(len(edges) - 1)
    rows = f"rows between {edges[first]} and {chance.choice(edges[max(first, 1) :])}"
    shift = chance.choice(["lag(<text>)", "lead(<long>, 3)", "lag(<long>, 2500, -1)", "lead(<time>, 0)"])
    call, rest = chance.choice(
        [
            ("row_number()", order),
            (chance.choice(["rank()", "dense_rank()"]), peers),
            (make.filled(shift, 1), order),
            (make.aggregate(MOVING), peers),
            (make.aggregate(MOVING), both("{} {}", order, rows)),
            (make.aggregate(MOVING), both("{} {}", order, rows)),
            (make.aggregate(MOVING + WHOLE), ""),
        ]
    )
    return both("{} over ({} {})", call, partition, rest)


def windows(chance):
    make = Maker(chance)
    values = named(["id", *(window(chance, make) for _ in range(chance.randint(1, 3)))])
    return both("select {} {} {}", values, FROM, maybe(chance, "where {}", make.of("bool")))


def windows_of_groups(chance):
    return both(
        "select s, k, sum(m) / sum(count(*)) over (partition by s) as c0, rank() over (order by max(x) desc) as c1,"
        " lag(count(*)) over (partition by s order by k) as c2 {} where {} group by s, k having count(*) != 2",
        *(FROM, Maker(chance).of("bool")),
    )


def limit_by(chance):
    make = Maker(chance)
    return both(
        "select id, w order by {0} limit {1} by {2}"
        " => select id, w from t qualify row_number() over (partition by {2} order by {0}) <= {1}",
        *(listed([*make.order(0, 2), "id"]), str(chance.choice([0, 1, 3, 100])), listed(make.some(1, 2, 1))),
    )


def filling(chance):
    interval, key = f"interval {chance.choice([1, 5, 24])} hour", chance.choice(["s", "ok"])
    return both(
        "select {0}, time_bucket({1}, ts) as t, count(*) as n where {2} group by 1, 2 fill 0"
        " => with g as (select {0} as k, time_bucket({1}, ts) as t, count(*) as n from t where {2} group by all),"
        " every as (select unnest(generate_series(min(t), max(t), {1})) as t from g)"
        " from g union all select k, t, 0 from (select distinct k from g) as keys, every"
        " where not exists (from g where g.k is not distinct from keys.k and g.t = every.t)",
        *(key, interval, Maker(chance).of("bool")),
    )


def spreading(chance):
    return both(
        "select bucket, sum(share * m * m) as c0 lateral view spread(ts, (abs(x) + 1) * 8, {0}) s group by bucket"
        " having min(x) is not null and count(*) > 0 => select b, sum(m * m * epoch(least(b + {0}, e) - greatest(b, ts))"
        " / epoch(e - ts)) from (select *, unnest(range(time_bucket({0}, ts), e, {0})) as b"
        " from (select *, ts + to_seconds(coalesce((abs(x) + 1) * 8, 0.000001)) as e from t))"
        " group by b having min(x) is not null",
        f"interval {chance.choice([5, 60])} minute",
    )


MAKERS = 3 * [listing, grouping, joining, windows]
MAKERS += [joining_results, longest_prefix, windows_of_groups, limit_by, filling, spreading]
