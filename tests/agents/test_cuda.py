"""Every agent learns on a GPU as it does on the CPU."""

from functools import partial

import pytest
import torch
from comings_and_goings import Doors, Visitors
from modules import Gated

from baselines import DQN, IPPO, load
from baselines.checkpoints.saving import SHIPPED

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize(
    ("name", "env", "options"),
    [
        *((name, None, {}) for name in sorted(SHIPPED.keys() - {"Allocator"})),
        ("Allocator", "fair/DataCenter-v0", {"n_envs": 2, "env_kwargs": {"max_episode_steps": 20}}),
        ("PPO", "fair/DataCenter-v0", {}),
        ("PPO", "fair/TrafficLight-v0", {"env_kwargs": {"simulator": "fast", "max_episode_steps": 20}}),
        ("PPO", "fair/SpeciesConservation-v0", {"network": Gated, "env_kwargs": {"max_episode_steps": 20}}),
        ("PPO", partial(Doors, "MultiDiscrete"), {}),
        ("CSDQN", Doors, {}),
        *((name, Visitors, {}) for name in ("MAPPO", "SOTO", "FEN")),
    ],
)
def test_cuda_learns_as_the_cpu_does(name, env, options, tmp_path):
    algorithm = SHIPPED[name]
    if env is None:
        env = "fair/JobScheduling-v0" if issubclass(algorithm, IPPO) else "fair/RandomMDP-v0"
        options = {"env_kwargs": {"max_episode_steps": 20}}
    if name != "Allocator":
        options = options | ({"learning_starts": 30} if issubclass(algorithm, DQN) else {"n_envs": 2, "epochs": 1})
    on_cpu, on_cuda = (algorithm(env, seeds=2, device=device, **options).learn(40) for device in ("cpu", "cuda"))
    for key, network in on_cuda.networks.items():
        assert (network.weights.cpu() - on_cpu.networks[key].weights).abs().mean() < 1e-4
    moved = load(on_cuda.save(tmp_path) and tmp_path, env=env, network=options.get("network"))
    assert moved.evaluate(2)[1].returns.tolist() == on_cuda.evaluate(2)[1].returns.tolist()
