"""Starts Kafka, S3 and the REST catalog for use by hand, until Ctrl-C."""

import signal
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from peers import kafka, rest, s3
from peers.process import interrupt_on_sigterm


def serve(names: list[str]) -> None:
    """Starts the named peers, prints shell variables that lead to them, and waits."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        variables: dict[str, str] = {}
        if "kafka" in names:
            broker = stack.enter_context(kafka.start(folder / "kafka"))
            broker.create_topic("events", 3)
            variables |= {
                "KAFKA": broker.address,
                "KAFKA_SASL_SSL": broker.secure_address,
                "KAFKA_USER": kafka.USER,
                "KAFKA_PASSWORD": kafka.PASSWORD,
                "KAFKA_CA": str(broker.folder / "ca.pem"),
            }
        if "s3" in names or "rest" in names:
            store = stack.enter_context(s3.start(folder / "s3"))
            variables |= store.variables() | {"BUCKET": s3.BUCKET}
            if "rest" in names:
                variables["REST_URI"] = stack.enter_context(rest.start(folder / "rest", store))
        print("\n".join(f"export {name}={value}" for name, value in variables.items()), flush=True)
        signal.pause()


if __name__ == "__main__":
    known = ["kafka", "s3", "rest"]
    if not set(sys.argv[1:]) <= set(known):
        sys.exit("usage: interop/run serve [kafka] [s3] [rest]")
    interrupt_on_sigterm()
    with suppress(KeyboardInterrupt):
        serve(sys.argv[1:] or known)
