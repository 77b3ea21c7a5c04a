"""The data centre as a domain: sending rates, observation and reward, over either simulator."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Agents, Dynamics
from fair_envs.core.policy import Policy
from fair_envs.core.streams import uniform
from fair_envs.envs.datacenter.fluid import Fluid
from fair_envs.envs.datacenter.kernel import Kernel
from fair_envs.envs.datacenter.patterns import build_flows, pattern_name
from fair_envs.envs.datacenter.topology import MAX_K, TIERS, Fabric
from fair_envs.support.jit import lean_kernel
from fair_envs.support.options import choice, whole_number

_BURST_STEPS = 50


class Queues(Protocol):
    max_parallel: int

    def reset(self, rows: np.ndarray) -> None: ...

    def carry(self, traffic: np.ndarray, backlogs: np.ndarray) -> None:
        """Turn what each flow sends in a step into what it delivers, and fill in the backlog fractions."""

    def close(self) -> None: ...


class DataCenter(Dynamics):
    """The hosts of a data centre choose how fast to send through the links that they share.

    ## Description

    The network is a fat-tree, with three layers of switches. Links carry 10 Mbit/s, each switch port can queue 400 kB,
    and a step is 100 ms. A port's *backlog* is the fraction of its queue that is full. The domain follows Iroko (Ruffy
    et al., 2019), and is judged by its ex-post welfare.

    ## Users

    The users are the hosts that send: `host_0` to `host_15`. They are also the PettingZoo agents.

    ## Observation space

    The Gymnasium observation has the backlogs of the 80 ports and then each host's rate. The ports come in five tiers:
    edge up, aggregation up, core down, aggregation down and edge down.

    An agent sees its own rate, and then the worst backlog on its paths in each tier. Its neighbours are the hosts, up
    to 16, that share the most ports with it.

    ## Action space

    Each host chooses its sending rate, as a fraction of a link. A host with several flows splits its rate evenly among
    them.

    ## Rewards

    A host gets its *goodput*, which is the traffic that it delivered, times (1 - 2 × the worst backlog on its paths).
    Backlogs are read after the step.

    ## Starting state

    All queues are empty, and all rates are 0.

    ## Episode end

    An episode is truncated after 600 steps. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        simulator: "fluid" models first-in, first-out queues that drop what does not fit, and runs anywhere. "kernel"
            sends real packets, and needs Linux.
        traffic: Who sends to whom. It is one of the patterns "contended", "iroko", "stride", "random", "hotspot" and
            "bursty", or the path of a CSV file in Iroko's format.
        reward: "goodput" is described above. "allocation" is our reading of Yu, Siddique and Weng (2023): a host's rate
            times (1 - the sum of all backlogs).
        k: The size of the fat-tree, which has k³/4 hosts. It is an even number from 4 to 32.
        instance: The seed of a generated traffic pattern.
    """

    ex_post = True

    def __init__(
        self,
        num_envs: int,
        simulator: str = "fluid",
        traffic: str | os.PathLike = "contended",
        reward: str = "goodput",
        k: int = 4,
        instance: int = 0,
    ) -> None:
        super().__init__(num_envs)
        k = whole_number("k", k, 4, MAX_K)
        if k % 2:
            raise ValueError(f"a fat-tree needs an even k, not {k}")
        self.rewards_allocation = choice("reward", reward, ["goodput", "allocation"]) == "allocation"
        self.is_bursty = pattern_name(traffic) == "bursty"
        self.fabric = fabric = Fabric(k, build_flows(traffic, k, whole_number("instance", instance, 0, 2**32 - 1)))
        self.files = () if pattern_name(traffic) else (Path(traffic).expanduser().absolute(),)
        self.description = "Hosts share the links of a fat-tree. " + (
            "Each earns its sending rate, less a penalty for all the queues in the network."
            if self.rewards_allocation
            else "Each earns the traffic that it delivers, less a penalty for the worst queue on its paths."
        )
        is_fluid = choice("simulator", simulator, ["fluid", "kernel"]) == "fluid"
        self.queues: Queues = Fluid(num_envs, fabric) if is_fluid else Kernel(num_envs, fabric)
        self.max_parallel = self.queues.max_parallel
        self.users = tuple(f"host_{host}" for host in fabric.senders)
        count = len(self.users)
        self.observation_space = spaces.Box(0, 1, (fabric.ports + count,))
        self.action_space = spaces.Box(0, 1, (count,))
        # Draining queues can deliver a link's worth on each of a host's flows; real ones jitter above it.
        most = np.bincount(fabric.owners) * (1.0 if is_fluid else 2.0)
        low, high = (np.full(count, 1.0 - fabric.ports), np.ones(count)) if self.rewards_allocation else (-most, most)
        self.reward_space = spaces.Box(low, high, dtype=np.float64)
        self.observations = np.zeros((num_envs, fabric.ports + count), np.float32)
        self.active = np.ones((num_envs, count), bool)
        self.traffic = np.zeros((num_envs, len(fabric.flows)))
        self.rewards = np.zeros((num_envs, count))
        # A skipped tier repeats the flow's last port, which changes no maximum.
        self._paths = np.where(fabric.paths < 0, fabric.paths[:, -1:], fabric.paths).astype(np.uint32)
        self._owners = fabric.owners.astype(np.uint32)
        self._worst = np.zeros(count)
        seen = [spaces.Box(0, 1, (1 + len(TIERS),)) for _ in self.users]
        self.agents = Agents(self.users, seen, [spaces.Box(0, 1, (1,)) for _ in self.users], are_users=True)

    def reset(self, rows: np.ndarray) -> None:
        self.queues.reset(rows)
        self.observations[rows] = self.rewards[rows] = 0
        if self.is_bursty:
            self.active[rows] = self.uniform(len(self.users), rows) < 0.5

    def step(self, actions: np.ndarray) -> np.ndarray:
        if self.is_bursty:
            _switch(self.active, self.streams)
        _send(actions, self.active, self._owners, self.fabric.shares, self.traffic, self.observations)
        self.queues.carry(self.traffic, self.observations)
        if self.rewards_allocation:
            _allocation_rewards(self.observations, self.rewards)
        else:
            _goodput_rewards(self.traffic, self.observations, self._paths, self._owners, self._worst, self.rewards)
        return self.rewards

    def observe(self) -> np.ndarray:
        return self.observations

    def observe_agents(self) -> np.ndarray:
        seen = np.zeros((self.num_envs, len(self.users), 1 + len(TIERS)), np.float32)
        _observe_agents(self.observations, self.fabric.paths, self._owners, seen)
        return seen

    def neighbours(self) -> np.ndarray:
        return self.fabric.neighbours

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        from fair_envs.envs.datacenter.heuristics import by_name

        return by_name(self.fabric)

    @property
    def has_optimum(self) -> bool:
        return not self.is_bursty

    def optimum(self, welfare: Any, horizon: int | None) -> tuple[np.ndarray, Policy]:
        from fair_envs.envs.datacenter.heuristics import constant, optimal_rates

        if self.is_bursty:
            raise ValueError('traffic="bursty" changes from step to step, so it has no static optimum')
        rates = optimal_rates(self.fabric, welfare)
        return rates, constant(rates)

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.datacenter.rendering import draw

        return draw(self.fabric, self.observations[row], self.users, self.rewards[row])

    def close(self) -> None:
        self.queues.close()


@lean_kernel
def _switch(active: np.ndarray, streams: np.ndarray) -> None:
    for row in range(len(active)):
        for user in range(active.shape[1]):
            active[row, user] ^= uniform(streams, row) < 1 / _BURST_STEPS


@lean_kernel
def _send(
    actions: np.ndarray,
    active: np.ndarray,
    owners: np.ndarray,
    shares: np.ndarray,
    traffic: np.ndarray,
    observations: np.ndarray,
) -> None:
    users = actions.shape[1]
    for row in range(len(actions)):
        rates = observations[row, observations.shape[1] - users :]
        for user in range(users):
            rates[user] = actions[row, user] * active[row, user]
        for flow in range(len(owners)):
            traffic[row, flow] = actions[row, owners[flow]] * active[row, owners[flow]] * shares[flow]


@lean_kernel
def _goodput_rewards(
    delivered: np.ndarray,
    backlogs: np.ndarray,
    paths: np.ndarray,
    owners: np.ndarray,
    worst: np.ndarray,
    rewards: np.ndarray,
) -> None:
    for row in range(len(rewards)):
        for user in range(len(worst)):
            rewards[row, user] = worst[user] = 0.0
        for flow in range(len(owners)):
            backlog = np.float32(0)
            for tier in range(len(TIERS)):
                backlog = max(backlog, backlogs[row, paths[flow, tier]])
            rewards[row, owners[flow]] += delivered[row, flow]
            worst[owners[flow]] = max(worst[owners[flow]], backlog)
        for user in range(len(worst)):
            rewards[row, user] *= 1 - 2 * worst[user]


@lean_kernel
def _allocation_rewards(observations: np.ndarray, rewards: np.ndarray) -> None:
    ports = observations.shape[1] - rewards.shape[1]
    for row in range(len(rewards)):
        backlog = 0.0
        for port in range(ports):
            backlog += observations[row, port]
        for user in range(rewards.shape[1]):
            rewards[row, user] = observations[row, ports + user] * (1 - backlog)


@lean_kernel
def _observe_agents(observations: np.ndarray, paths: np.ndarray, owners: np.ndarray, all_seen: np.ndarray) -> None:
    for row in range(len(observations)):
        observation, seen = observations[row], all_seen[row]
        rates = observation[len(observation) - len(seen) :]
        for flow in range(len(owners)):
            user = owners[flow]
            seen[user, 0] = rates[user]
            for tier in range(len(TIERS)):
                if paths[flow, tier] >= 0:
                    seen[user, 1 + tier] = max(seen[user, 1 + tier], observation[np.uint64(paths[flow, tier])])
