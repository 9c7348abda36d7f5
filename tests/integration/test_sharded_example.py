"""sql-examples/sharded: three shards and a merging server give one server's answer."""

import json
import os
import random
import subprocess

from harness import BINARY, ROOT, SANITIZER_REPORT, Database, free_port, kill_process, wait_for

ON_ONE_SERVER = """SELECT product, count(*), sum(amount), round(avg(amount), 2), max(amount)
                   FROM orders GROUP BY product ORDER BY product"""


def test_the_merged_view_ends_right_though_a_shard_is_killed(
    server, kafka, create_source, tmp_path
):
    topic, ports, rng = kafka.create_topic(5), [free_port() for _ in range(4)], random.Random(1)
    create_source("orders (product text, amount numeric(12,2))", topic)
    folder = tmp_path / "sharded"
    settings = {"BROKER": kafka.address, "TOPIC": topic, "DIR": folder, "FRESHET_BIN": BINARY}
    settings["PORTS"] = " ".join(map(str, ports))
    merging = Database(f"postgres://freshet@127.0.0.1:{ports[0]}/freshet")

    def servers(command):
        script = ROOT / "sql-examples/sharded/servers"
        subprocess.run([script, command], env=os.environ | settings, check=True)

    def place_orders():
        amounts = [rng.choice([None, rng.randrange(10**5) / 100]) for _ in range(2000)]
        orders = [json.dumps({"product": f"p{rng.randrange(50)}", "amount": a}) for a in amounts]
        kafka.produce(topic, orders, [str(number) for number in range(len(orders))])

    def wait_until_equal():
        expected = server.query_recent(ON_ONE_SERVER)
        wait_for(lambda: merging.query("TABLE product_sales ORDER BY 1"), expected.__eq__)

    try:
        place_orders()
        servers("start")
        wait_until_equal()
        place_orders()
        kill_process(int((folder / "shard-1.pid").read_text()))
        place_orders()
        servers("start")
        wait_until_equal()
    finally:
        servers("stop")
    assert not any(SANITIZER_REPORT.search(log.read_text()) for log in folder.glob("*.log"))
