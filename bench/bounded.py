"""Memory and disk over a long stream, through views that should need only its recent part."""

import argparse
import re
import sys
import time
from pathlib import Path

from report import Report
from servers import freshet_server

from harness import Server

TICKS_PER_SECOND = 100
SAMPLE_SECONDS = 0.1
MB = 1 << 20

PER_SECOND = """
SELECT window_start AS second, auction, count(*) AS bids, max(price) AS best
FROM TUMBLE(bid, date_time, INTERVAL '1 second') WHERE {recent} GROUP BY 1, 2"""
EARLY_BIDS = """
SELECT date_trunc('second', bid.date_time) AS second, category, count(*) AS bids,
  sum(price) AS total
FROM auction JOIN bid ON bid.auction = auction.id
  AND bid.date_time BETWEEN auction.date_time AND auction.date_time + INTERVAL '2 seconds'
WHERE {recent} GROUP BY 1, 2"""
QUERIES = {"per_second": PER_SECOND, "early_bids": EARLY_BIDS}
RECENT = "bid.date_time > now() - INTERVAL '10 seconds'"


def create(server: Server, events: int, rate: int) -> None:
    batch = rate // TICKS_PER_SECOND
    views = (
        f"CREATE MATERIALIZED VIEW {name} AS {query.format(recent=RECENT)}"
        for name, query in QUERIES.items()
    )
    server.execute(f"""
        CREATE SOURCE nexmark FROM LOAD GENERATOR NEXMARK
          (TICK INTERVAL '{1000 // TICKS_PER_SECOND} ms', BATCH SIZE {batch},
           UP TO {events // batch})
          FOR ALL TABLES WITH (RETAIN ROWS FOR '20 seconds');
        {";".join(views)}""")


def anonymous_bytes(server: Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024


def disk_bytes(server: Server) -> int:
    total = 0
    for path in server.data_dir.rglob("*"):
        try:
            total += path.stat().st_blocks * 512
        except FileNotFoundError:  # A log segment that a checkpoint has just covered.
            continue
    return total


def peaks_by_quarter(server: Server, events: int) -> tuple[list[int], list[int]]:
    memory, disk = [0] * 4, [0] * 4
    sql = "SELECT messages FROM freshet_catalog.sources WHERE name = 'nexmark'"
    with server.connect() as connection:
        while (done := connection.execute(sql).fetchall()[0][0]) < events:
            quarter = done * 4 // events
            memory[quarter] = max(memory[quarter], anonymous_bytes(server))
            disk[quarter] = max(disk[quarter], disk_bytes(server))
            time.sleep(SAMPLE_SECONDS)
    return memory, disk


def check(server: Server) -> None:
    """Some whole seconds of each view must equal its query over the retained rows."""
    with server.connect() as connection:
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        ((last,),) = connection.execute("SELECT max(second) FROM per_second")
        span = (
            f"BETWEEN timestamptz '{last}' - INTERVAL '4s' AND timestamptz '{last}' - INTERVAL '2s'"
        )
        for name, query in QUERIES.items():
            fresh = query.format(recent=f"date_trunc('second', bid.date_time) {span}")
            rows = sorted(connection.execute(f"SELECT * FROM {name} WHERE second {span}"))
            if not rows or rows != sorted(connection.execute(fresh)):
                sys.exit(f"{name} is wrong, or the server did not keep up")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000_000)
    parser.add_argument("--rate", type=int, default=400_000, help="events a second")
    args = parser.parse_args()
    report = Report()
    with freshet_server() as server:
        create(server, args.events, args.rate)
        peaks = peaks_by_quarter(server, args.events)
        check(server)
    for name, quarters in zip(("anonymous memory", "disk"), peaks, strict=True):
        for number, peak in enumerate(quarters, 1):
            report.figure(f"peak {name}, quarter {number}", peak / MB, "MB")
        change = abs(quarters[3] / quarters[1] - 1) * 100
        report.at_most(f"{name}, last quarter against the second", change, "%", 20)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
