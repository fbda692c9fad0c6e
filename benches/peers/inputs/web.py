"""What a web site and its advertisers record."""

import polars as pl

from inputs.draw import Draw, address, scatter

SYSTEMS = ["Android", "iOS", "Windows", "macOS", "Linux"]
SECTIONS = ["item", "search", "basket", "help/article", "account/orders", "offers"]
SEARCHES = ["tea", "green+tea", "caf%C3%A9", "kettle+1.5l", "50%25+off", "%E8%8C%B6", "cups+%26+mugs"]
TAGS = ["new", "mobile", "member", "sale", "gift", "returning", "app", "mail", "abroad"]
CITIES = ["London", "São Paulo", "Zürich", "北京", "Washington, D.C.", "Москва", "Kraków", "القاهرة", "東京", "Malmö"]
SLOGANS = ["Spring sale", 'The "big" one', "Tea, coffee, more", "Größer, schöner", "新年快乐", '27" screens, 2 for 1']


def url(page: pl.Expr) -> pl.Expr:
    section = pl.lit(pl.Series(SECTIONS)).gather(page % len(SECTIONS))
    return pl.format("https://www.shop{}.example/{}/{}", page % 900, section, page)


def agent(draw: Draw) -> pl.Expr:
    return pl.format(
        "Mozilla/5.0 ({} {}) AppleWebKit/537.36 (KHTML, like Gecko) {}/{}.0",
        draw.among(SYSTEMS),
        10 + draw.popular(8),
        draw.among(["Chrome", "Safari", "Edge", "Firefox"]),
        100 + draw.popular(40),
    )


def money(cents: pl.Expr) -> pl.Expr:
    return (cents.cast(pl.Decimal(12, 2)) / 100).cast(pl.Decimal(12, 2))


def requests(draw: Draw) -> pl.DataFrame:
    return pl.select(
        id=draw.serial(),
        seen=draw.times(days=60),
        client=address((1 << 24) + scatter(draw.popular(draw.rows // 5), 220 << 24)),
        visitor=scatter(draw.popular(draw.rows // 20), 10**9),
        verb=draw.weighted({"GET": 85, "POST": 12, "HEAD": 3}),
        url=pl.format("{}?q={}&page={}", url(draw.popular(300_000)), draw.among(SEARCHES), draw.popular(20)),
        status=draw.weighted({200: 86, 304: 8, 404: 5, 500: 1}).cast(pl.Int32),
        bytes=draw.counts(6000, 1.5),
        ms=draw.sizes(80, 1).round(5),
        price=money(draw.counts(1500, 1)),
        region=draw.popular(200).cast(pl.Int32),
        tags=pl.concat_str(
            [draw.among(TAGS), *(draw.with_gaps(draw.among(TAGS), 40) for _ in range(3))],
            separator="|",
            ignore_nulls=True,
        ),
        agent=agent(draw),
    )


def events(draw: Draw) -> pl.DataFrame:
    """Rows that hold JSON as text."""
    details = pl.struct(
        page=url(draw.popular(300_000)),
        device=pl.struct(system=draw.among(SYSTEMS), width=draw.uniform(320, 2560)),
        items=draw.popular(12),
    )
    return pl.select(id=draw.serial(), details=details.struct.json_encode())


def views(draw: Draw) -> pl.DataFrame:
    """The message `View`."""
    return pl.select(
        at=draw.times(days=1).dt.epoch("s"),
        visitor=scatter(draw.popular(draw.rows // 5), 10**15),
        url=url(draw.popular(300_000)),
        client=pl.struct(system=draw.among(SYSTEMS), version=pl.format("{}.{}", draw.popular(20), draw.popular(9))),
        region=draw.popular(200).cast(pl.Int32),
        banners=pl.concat_list(draw.popular(20_000).cast(pl.Int32) for _ in range(6)).list.head(draw.uniform(0, 7)),
        micros=draw.counts(400, 1),
    )


def bids(draw: Draw) -> pl.DataFrame:
    return pl.select(
        auction=scatter(draw.serial(), 10**12),
        placed=draw.times(days=1),
        campaign=draw.popular(1000).cast(pl.Int32),
        offer=draw.counts(400, 1),
    )


def wins(draw: Draw) -> pl.DataFrame:
    """Each auction comes at most once. With half as many rows as `bids`, a fifth of them match no bid."""
    auction = pl.lit(pl.Series(draw.random.permutation(draw.rows * 5 // 2)[: draw.rows]))
    return pl.select(
        won=scatter(auction, 10**12),
        settled=draw.times(days=1),
        exchange=pl.format("exchange {}", draw.popular(12)),
        paid=draw.counts(300, 1),
    )


def ads(draw: Draw) -> pl.DataFrame:
    """An export with quotes, commas, several alphabets, signs and gaps."""
    return pl.select(
        day=draw.times(days=90).dt.date(),
        campaign=pl.format("{} #{}", draw.among(SLOGANS), draw.popular(40)),
        city=draw.with_gaps(draw.among(CITIES), 5),
        url=url(draw.popular(300_000)),
        agent=agent(draw),
        shown=draw.counts(40, 1.5),
        clicks=draw.with_gaps(draw.popular(30), 30),
        cost=money(draw.counts(250, 1.2)),
        adjustment=draw.with_gaps(draw.uniform(-5000, 5000), 10),
        score=draw.normal(0, 1).round(4),
        keyword=draw.with_gaps(draw.among(TAGS), 20),
    )
