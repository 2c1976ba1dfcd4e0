"""Real Redis and real Kafka on loopback, each with a second, secured port."""

import subprocess

import redis
import trustme
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.fetch import KAFKA_JARS, find
from tests.support.processes import Process, free_port

USER, PASSWORD = "ripplerank", "s3cret-of-the-tests"


def certify(folder):
    """Write a new authority's certificate, and a key and certificate for 127.0.0.1."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
    )  # all that Java reads
    (folder / "server.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
    return folder / "ca.pem", folder / "server.pem"


class Redis(Process):
    def __init__(self, folder, *options, secure=False):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}"
        command = [find("redis-server"), "--bind", "127.0.0.1", "--dir", folder, "--save", ""]
        if secure:
            ca, server = certify(folder)
            self.url = f"rediss://:{PASSWORD}@127.0.0.1:{port}?ssl_ca_certs={ca}"
            command += ["--port", 0, "--tls-port", port, "--requirepass", PASSWORD]
            command += [
                "--tls-cert-file",
                server,
                "--tls-key-file",
                server,
                "--tls-auth-clients",
                "no",
            ]
        else:
            command += ["--port", port]
        self.client = redis.Redis.from_url(self.url)
        super().__init__([*command, *options], folder / "redis.log")

    def start(self):
        super().start()
        self.expect("Ready to accept connections")


class Kafka(Process):
    def __init__(self, folder):
        self.port, secure, controller = free_port(), free_port(), free_port()
        self.address, self.secure_address = f"127.0.0.1:{self.port}", f"127.0.0.1:{secure}"
        self.ca, server = certify(folder)
        scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        listeners = f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address}"
        protocols = "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL"
        settings = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": protocols,
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": server,
            "log.dirs": folder / "data",
            "log.index.size.max.bytes": 1 << 20,
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 300,
            "broker.session.timeout.ms": 4000,
        }
        config = folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        java = [
            find("java"),
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            f"{KAFKA_JARS}/*",
        ]
        user = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        formatting = ["format", "-t", "cmlwcGxlcmFuay10ZXN0cw", "-c", config, "--add-scram", user]
        subprocess.run(
            [*java, "kafka.tools.StorageTool", *formatting], check=True, capture_output=True
        )
        super().__init__([*java, "kafka.Kafka", config], folder / "kafka.log")

    def start(self):
        super().start()
        self.expect("Kafka Server started")
