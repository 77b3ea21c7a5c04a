"""What runs inside the kernel simulator's child: namespaces, queues, and paced UDP senders.

The child first enters a new user namespace and a new, empty network namespace, so nothing that it
does needs root or can reach the machine's own network. Every node's namespace is held only by a file
descriptor, and so vanishes with the process. It imports only the standard library, because a process
with threads cannot enter a user namespace.
"""

import contextlib
import ctypes
import os
import random
import socket
import struct
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_MAC, _UDP_PORT = "02:00:00:00:00:01", 9000
_HEADER_BYTES = 42
_TICK_SECONDS = 0.002
_LONGEST_BURST_SECONDS = 0.03
_PAYLOAD = memoryview(bytes(1472))
_libc = ctypes.CDLL(None, use_errno=True)

Route = list[tuple[str, str, int]]


def _call(function: str, *arguments: int) -> None:
    if getattr(_libc, function)(*arguments):
        raise OSError(f"needs unprivileged user namespaces, but {function} failed: {os.strerror(ctypes.get_errno())}")


def _isolate() -> None:
    user, group = os.getuid(), os.getgid()
    _call("unshare", _NEW_USER | _NEW_NETWORK)
    for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
        Path("/proc/self", name).write_text(text)


def _new_namespace() -> int:
    _call("unshare", _NEW_NETWORK)
    # Routes are per flow and one way, so reverse-path checks would drop everything.
    settings = {"ipv4/ip_forward": 1, "ipv4/conf/all/rp_filter": 0, "ipv4/conf/default/rp_filter": 0}
    if Path("/proc/sys/net/ipv6").exists():
        settings["ipv6/conf/default/disable_ipv6"] = 1
    for name, value in settings.items():
        Path("/proc/sys/net", name).write_text(str(value))
    return os.open("/proc/self/ns/net", os.O_RDONLY)


def _address(flow: int, end: int) -> str:
    return f"10.{end}.{flow // 200}.{flow % 200 + 1}"


def _attributes(message: bytes) -> Iterator[tuple[int, bytes]]:
    while len(message) >= 4:
        size, kind = struct.unpack_from("HH", message)
        yield kind & 0x3FFF, message[4:size]
        message = message[(size + 3) & ~3 :]


def _backlog_bytes(netlink: socket.socket) -> dict[int, int]:
    """Each interface's queued bytes, from one RTM_GETQDISC dump.

    Running `tc`, or parsing with a general netlink library, would stall the senders for milliseconds.
    """
    get_qdisc, request_dump, done, stats, queue_stats = 38, 0x301, 3, 7, 3
    netlink.send(struct.pack("IHHII20x", 36, get_qdisc, request_dump, 0, 0))
    backlogs: dict[int, int] = {}
    while True:
        reply = netlink.recv(65536)
        while reply:
            size, kind = struct.unpack_from("IH", reply)
            if kind <= done:
                return backlogs
            (interface,) = struct.unpack_from("i", reply, 20)
            counters = dict(_attributes(dict(_attributes(reply[36:size])).get(stats, b"")))
            if queue_stats in counters:
                backlogs[interface] = struct.unpack_from("II", counters[queue_stats])[1]
            reply = reply[(size + 3) & ~3 :]


class Session:
    """Traffic keeps flowing at the last rates between steps, as on a real network."""

    def __init__(
        self, routes: list[Route], tools: dict[str, str], link_rate: int, buffer: int, step_seconds: float
    ) -> None:
        self.tools, self.link_rate, self.buffer, self.step_seconds = tools, link_rate, buffer, step_seconds
        _isolate()
        nodes = sorted({node for route in routes for hop in route for node in hop[:2]})
        self.namespaces = {node: _new_namespace() for node in nodes}
        self.build(routes)
        self.ends = [self.open_ends(flow, route) for flow, route in enumerate(routes)]
        self.rates, self.credit, self.received = ([0.0] * len(routes) for _ in range(3))
        self.lock, self.last_tick = threading.Lock(), time.monotonic()
        self.stalled = 0.0
        threading.Thread(target=self.keep_sending, daemon=True).start()

    def enter(self, node: str) -> None:
        _call("setns", self.namespaces[node], _NEW_NETWORK)

    def run(self, tool: str, scripts: dict[str, list[str]]) -> None:
        for node, lines in scripts.items():
            self.enter(node)
            command, shared = [self.tools[tool], "-batch", "-"], list(self.namespaces.values())
            result = subprocess.run(
                command, input="\n".join(lines) + "\n", text=True, capture_output=True, pass_fds=shared
            )
            if result.returncode:
                raise OSError(f"{tool} failed: {' '.join(result.stderr.split())}")

    def build(self, routes: list[Route]) -> None:
        """Join the nodes by veth pairs. A node's interface is named after the node at its other end."""
        cables, routing, queueing = (defaultdict[str, list[str]](list) for _ in range(3))
        hops = sorted({hop for route in routes for hop in route})
        for near, far in sorted({tuple(sorted(hop[:2])) for hop in hops}):
            there = f"/proc/self/fd/{self.namespaces[far]}"
            cables[near].append(
                f"link add name {far} address {_MAC} type veth peer name {near} address {_MAC} netns {there}"
            )
            # Without ARP a frame carries its sender's own address, which every interface shares.
            routing[near].append(f"link set dev {far} arp off up")
            routing[far].append(f"link set dev {near} arp off up")
        for flow, route in enumerate(routes):
            for end, host in enumerate((route[0][0], route[-1][1])):
                routing[host] += ["link set dev lo up", f"address add {_address(flow, end)}/32 dev lo"]
            for node, onward, _ in route:
                routing[node].append(f"route add {_address(flow, 1)}/32 dev {onward}")
        ports = [hop for hop in hops if hop[2] >= 0]
        for node, onward, _ in ports:
            # The burst lets a port catch up after a late timer, which would otherwise cost capacity.
            queueing[node] += [
                f"qdisc add dev {onward} root handle 1: htb default 1",
                f"class add dev {onward} parent 1: classid 1:1 htb rate {8 * self.link_rate} burst 6000 cburst "
                "6000 quantum 1514",
                f"qdisc add dev {onward} parent 1:1 bfifo limit {self.buffer}",
            ]
        self.run("ip", cables)
        self.run("ip", routing)
        self.run("tc", queueing)
        self.gauges = []
        for switch in queueing:
            self.enter(switch)
            numbers = {socket.if_nametoindex(onward): port for node, onward, port in ports if node == switch}
            self.gauges.append((socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE), numbers))

    def open_ends(self, flow: int, route: Route) -> tuple[socket.socket, socket.socket]:
        pair = []
        for end, host in enumerate((route[0][0], route[-1][1])):
            self.enter(host)
            pair.append(socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK))
            pair[end].bind((_address(flow, end), _UDP_PORT))
        pair[0].connect(pair[1].getsockname())
        return pair[0], pair[1]

    def tick(self) -> None:
        """Send what each flow's rate allows since the last tick, and count what has arrived."""
        now = time.monotonic()
        capacity = min(now - self.last_tick, _LONGEST_BURST_SECONDS) * self.link_rate
        self.stalled += max(now - self.last_tick - _LONGEST_BURST_SECONDS, 0) * any(self.rates)
        self.last_tick, packets = now, []
        for flow, rate in enumerate(self.rates):
            self.credit[flow] += rate * capacity
            while self.credit[flow] > 0:
                size = 500 + int(random.random() * 973)
                self.credit[flow] -= size + _HEADER_BYTES
                packets.append((flow, size))
        # Random sizes and order: a full queue drops a tick's last packets, which must be no flow's in particular.
        random.shuffle(packets)
        for flow, size in packets:
            with contextlib.suppress(BlockingIOError):
                self.ends[flow][0].send(_PAYLOAD[:size])
        for flow, (_, receiver) in enumerate(self.ends):
            with contextlib.suppress(BlockingIOError):
                while True:
                    self.received[flow] += len(receiver.recv(2048)) + _HEADER_BYTES

    def keep_sending(self) -> None:
        try:
            while True:
                with self.lock:
                    self.tick()
                time.sleep(_TICK_SECONDS)
        finally:
            os._exit(1)  # Without its sender the env would report zeros as if they were measured.

    def backlogs(self) -> dict[int, float]:
        fractions = {}
        for netlink, ports in self.gauges:
            queued = _backlog_bytes(netlink)
            fractions.update({port: min(queued[interface] / self.buffer, 1.0) for interface, port in ports.items()})
        return fractions

    def step(self, rates: list[float]) -> tuple[list[float], dict[int, float], float]:
        """Each flow's goodput as a share of a link, each port's backlog fraction, and the seconds stalled so far."""
        with self.lock:
            self.tick()
            self.rates, self.received, start = rates, [0.0] * len(rates), self.last_tick
        time.sleep(self.step_seconds)
        with self.lock:
            self.tick()
            capacity = (self.last_tick - start) * self.link_rate
            return [count / capacity for count in self.received], self.backlogs(), self.stalled

    def drain(self) -> None:
        with self.lock:
            self.rates, self.stalled = [0.0] * len(self.rates), 0.0
        while any(self.backlogs().values()):
            time.sleep(0.02)
