"""A Kafka cluster of three real brokers, each of them also a controller."""

from concurrent.futures import ThreadPoolExecutor

from confluent_kafka.admin import AdminClient

from harness import TIMEOUT, Kafka, free_port, kill_process, run_script, wait_for

NODES = (1, 2, 3)


class Cluster(Kafka):
    """Topics have three replicas, and a write needs two of them."""

    replicas = len(NODES)

    def __init__(self, directory):
        self.directory = directory
        self.addresses, self._flags = {}, {}
        controllers = [free_port() for _ in NODES]
        for node, controller in zip(NODES, controllers, strict=True):
            port = free_port()
            self.addresses[node] = f"127.0.0.1:{port}"
            self._flags[node] = ["--port", port, "--controller-port", controller]
            self._flags[node] += ["--cluster", ",".join(map(str, controllers))]
            self._flags[node] += ["--dir", self._folder(node)]
        self.address = ",".join(self.addresses.values())
        self._admin = self._producer = None

    def connection_options(self):
        """What goes between the parentheses of CREATE CONNECTION."""
        return "BROKERS ({})".format(", ".join(f"'{a}'" for a in self.addresses.values()))

    def start(self, *nodes):
        """Starts them together, because none is ready without a quorum."""
        with ThreadPoolExecutor() as threads:
            list(
                threads.map(lambda n: run_script("kafka", "start", *self._flags[n]), nodes or NODES)
            )
        self._admin = AdminClient({"bootstrap.servers": self.address})

    def stop(self, *nodes):
        """Named brokers hand over their partitions first. The whole cluster is simply killed."""
        if not nodes:
            self._admin = self._producer = None
            self.kill(*(node for node in NODES if (self._folder(node) / "pid").exists()))
        for node in nodes:
            run_script("kafka", "stop", *self._flags[node])

    def kill(self, *nodes):
        for node in nodes:
            kill_process(int((self._folder(node) / "pid").read_text()))
            self.stop(node)

    def leader(self, topic, partition=0):
        """The node that leads the partition, once it has a leader."""
        return wait_for(lambda: self._partition(topic, partition).leader, lambda node: node > 0)

    def wait_in_sync(self, topic, partition=0):
        wait_for(lambda: self._partition(topic, partition).isrs, lambda n: len(n) == len(NODES))

    def _partition(self, topic, partition):
        return self._admin.list_topics(timeout=TIMEOUT).topics[topic].partitions[partition]

    def _folder(self, node):
        return self.directory / f"broker-{node}"
