"""A stand-in for Grafana Pyroscope on a loopback port, with that server's default limits.

Each rule names the file of Pyroscope's source that it comes from.
"""

import contextlib
import gzip
import json
import re
import threading
import time
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf import descriptor_pb2, message, message_factory

PATH = "/push.v1.PusherService/Push"
BURST_BYTES, BYTES_A_SECOND = 2 << 20, 4 << 20

# From Pyroscope's push.proto and pprof's profile.proto: NUMBER NAME TYPE, and * if it repeats.
MESSAGES = {
    "PushRequest": "1 series Series*",
    "Series": "1 labels LabelPair*, 2 samples RawSample*",
    "LabelPair": "1 name string, 2 value string",
    "RawSample": "1 raw_profile bytes, 2 id string",
    "Profile": "1 sample_type ValueType*, 2 sample Sample*, 3 mapping Mapping*, "
    "4 location Location*, 5 function Function*, 6 string_table string*, 9 time_nanos int64, "
    "10 duration_nanos int64, 11 period_type ValueType, 12 period int64",
    "ValueType": "1 type int64, 2 unit int64",
    "Sample": "1 location_id uint64*, 2 value int64*, 3 label bytes*",
    "Mapping": "1 id uint64",
    "Location": "1 id uint64, 2 mapping_id uint64, 4 line Line*",
    "Line": "1 function_id uint64",
    "Function": "1 id uint64, 2 name int64",
}


def message_classes():
    """Google's library does the decoding, and refuses a string that is not UTF-8."""
    file = descriptor_pb2.FileDescriptorProto(name="push.proto", package="push", syntax="proto3")
    for name, fields in MESSAGES.items():
        described = file.message_type.add(name=name)
        for number, field_name, kind in map(str.split, fields.split(", ")):
            field = described.field.add(name=field_name, number=int(number))
            field.label = field.LABEL_REPEATED if kind.endswith("*") else field.LABEL_OPTIONAL
            if kind[0].isupper():
                field.type, field.type_name = field.TYPE_MESSAGE, ".push." + kind.rstrip("*")
            else:
                field.type = getattr(field, "TYPE_" + kind.rstrip("*").upper())
    return message_factory.GetMessages([file])


CLASSES = message_classes()


class Refusal(Exception):
    def __init__(self, reason, status=400):
        super().__init__(reason)
        self.status = status


def require(condition, reason, status=400):
    if not condition:
        raise Refusal(reason, status)


@dataclass
class Pushed:
    """One profile that was accepted."""

    labels: dict
    raw: bytes
    size: int
    seconds: float  # since 1970
    types: list
    stacks: list  # of (names from the root, value)


def check_labels(pairs):
    """pkg/validation/validate.go, like check_profile."""
    labels = {pair.name: pair.value for pair in pairs}
    require(len(labels) == len(pairs) <= 30, "repeated or too many labels")
    require(labels.get("__name__") and labels.get("service_name"), "a required label is missing")
    for name, value in labels.items():
        require(re.fullmatch("[a-zA-Z_][a-zA-Z0-9_]{0,1023}", name), f"bad label name {name}")
        require(len(value.encode()) <= 2048, "label value too long")
    return labels


def check_profile(labels, raw, max_age):
    plain = gzip.decompress(raw)
    require(len(plain) <= 4 << 20, "profile too large")
    profile = CLASSES["push.Profile"].FromString(plain)
    seconds, strings = profile.time_nanos / 1e9, profile.string_table
    require(-600 <= time.time() - seconds <= max_age, "outside the ingestion window")
    require(len(profile.sample) <= 16000, "too many samples")
    types = [(strings[kind.type], strings[kind.unit]) for kind in profile.sample_type]
    require(strings[0] == "" and not any("-" in name for name, _ in types), "bad sample type")

    names = {function.id: strings[function.name] for function in profile.function}
    frames = {at.id: [names[line.function_id] for line in at.line] for at in profile.location}
    require(0 not in names and 0 not in frames, "an id is zero")
    stacks = []
    for sample in profile.sample:
        require(len(sample.value) == len(types), "wrong number of values")
        require(len(sample.label) <= 100, "too many labels on a sample")
        kept = sample.location_id[-1000:]  # a deeper stack loses its leaf end
        stack = tuple(name for at in reversed(kept) for name in reversed(frames[at]))
        stacks.append((stack, sample.value[-1]))
    return Pushed(labels, raw, len(plain), seconds, types, stacks)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers, text = 200, {}, b""
        self.server.requests.append((time.monotonic(), self.headers, body))
        if self.server.script:
            status, headers, text = self.server.script.pop(0)
        else:
            try:
                self.server.ingest(self.path, self.headers, body)
            except (Refusal, message.DecodeError, LookupError, OSError, ValueError) as fault:
                status = getattr(fault, "status", 400)
                text = json.dumps({"message": str(fault)}).encode()
                self.server.refusals.append(text)
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(text)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.max_age, self.max_series = 3600, 5000
        self.names_failures = True  # older versions stop at the first, and give only its cause
        self.faults = {}  # by service: the statuses that its next profiles fail with
        self.series, self.timestamps, self.totals, self.received = set(), set(), {}, []
        self.script = []  # (status, headers, text) to answer with first; status None hangs up
        self.requests, self.refusals, self.profiles = [], [], []
        self.allowance, self.allowance_time = BURST_BYTES, time.monotonic()

    def ingest(self, path, headers, body):
        """pkg/distributor/distributor.go: PushBatch goes on after a profile that fails."""
        require(path == PATH, "no such call", 404)
        require(headers["Content-Type"] == "application/proto", "wrong content type", 415)
        request = CLASSES["push.PushRequest"].FromString(body)
        profiles = [(each.labels, sample) for each in request.series for sample in each.samples]
        failures = []
        for index, (pairs, sample) in enumerate(profiles):
            try:
                uuid.UUID(sample.id)
                self.take(check_profile(check_labels(pairs), sample.raw_profile, self.max_age))
            except Refusal as cause:
                if not self.names_failures:
                    raise
                clause = f"push series with index {index} and id {sample.id} failed: {cause}"
                failures.append((clause, cause.status))
        if failures:
            raise Refusal("; ".join(clause for clause, _ in failures), failures[0][1])

    def take(self, pushed):
        if statuses := self.faults.get(pushed.labels["service_name"]):
            raise Refusal("a fault that the test asked for", statuses.pop(0))
        self.limit_rate(pushed.size)
        is_cumulative = pushed.labels.pop("__delta__", "") != "false"
        labels = frozenset(pushed.labels.items())
        self.limit_series(labels, pushed.types)
        self.received.append(pushed)
        if is_cumulative and pushed.labels["__name__"] == "memory":
            if pushed.types[-1][0] in ("alloc_objects", "alloc_space"):
                pushed.stacks = self.growth(labels, dict(pushed.stacks))
        # pkg/querier/select_merge.go: the same labels and millisecond mean a replica.
        if (stamp := (labels, round(pushed.seconds * 1000))) not in self.timestamps:
            self.timestamps.add(stamp)
            self.profiles.append(pushed)

    def limit_rate(self, size):
        now = self.requests[-1][0]
        earned = (now - self.allowance_time) * BYTES_A_SECOND
        self.allowance, self.allowance_time = min(BURST_BYTES, self.allowance + earned), now
        require(size <= self.allowance, "over the rate limit", 429)
        self.allowance -= size

    def limit_series(self, labels, types):
        """pkg/phlaredb/head.go and pkg/ingester/limiter.go: each sample type is a series."""
        for series in ((labels, kind) for kind in types):
            has_room = series in self.series or len(self.series) < self.max_series
            require(has_room, "Maximum active series limit exceeded", 429)
            self.series.add(series)

    def growth(self, labels, values):
        """pkg/phlaredb/delta.go: a first profile is dropped, as is one in which a value fell."""
        before = self.totals.get(labels)
        if before is None or any(value < before.get(stack, 0) for stack, value in values.items()):
            self.totals[labels] = values
            return []
        self.totals[labels] = before | values
        return [(stack, value - before.get(stack, 0)) for stack, value in values.items()]

    def total(self, **labels):
        chosen = [pushed for pushed in self.profiles if labels.items() <= pushed.labels.items()]
        return sum(value for pushed in chosen for _, value in pushed.stacks)


@contextlib.contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
