"""Signals that a city could run: clearances, minimum greens, maximum reds and distinct phases."""

from itertools import groupby
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest
from streets import ID, MIXED, STEADY, STREAM, mean_rewards, scenario

import fair_envs
from fair_envs.envs.traffic.junction.sumo import NET_FILE
from fair_envs.envs.traffic.network.layout import Layout, Link, Signal
from fair_envs.envs.traffic.network.physics import Readings
from fair_envs.envs.traffic.network.protocols import RESCO
from fair_envs.envs.traffic.network.rules import Limits
from fair_envs.envs.traffic.network.signals import Signals
from fair_envs.envs.traffic.network.timings import Phase, cycle_timings
from fair_envs.support.threads import Rows

both = pytest.mark.parametrize("simulator", ["sumo", "fast"])
RECORDER = '<timedEvent type="SaveTLSStates" source="first" dest="lights.xml"/>'


def runs(flags):
    """The first second of each unbroken run of True, and the second after its last."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]])))
    return edges[::2], edges[1::2]


def lengths(flags):
    return np.subtract(*runs(flags)[::-1])


def program(*phases, signal="first"):
    """From each phase's seconds, state and further attributes."""
    lines = "".join(f'<phase duration="{one[0]}" state="{one[1]}" {" ".join(one[2:])}/>' for one in phases)
    return f'<tlLogic id="{signal}" type="static" programID="own" offset="0">{lines}</tlLogic>'


def recorded(folder):
    seconds = ElementTree.parse(folder / "episode-0001/lights.xml").getroot()
    return [(state, len(list(run))) for state, run in groupby(second.get("state") for second in seconds)]


def made_up(states, crossings=(), durations=None, least=None):
    """A signal with a movement for each light that is no crossing's."""
    count = len(states)
    phases = map(
        Phase, states, durations or [30] * count, durations or [30] * count, [()] * count, least or [None] * count
    )
    timings = cycle_timings(list(phases), set(crossings))
    links = [Link(light, "", f"in{light}", "out") for light in range(len(states[0])) if light not in crossings]
    return Signal("a", timings.stages, tuple(links), timings, (), tuple((light, "", "") for light in crossings))


def drive(signal, step, limits, random, steps=300):
    """Random actions and arrivals. Return each second's letters, and whether someone waited at each light."""
    layout, lights = Layout((signal,)), len(signal.greens[0])
    signals = Signals(Rows(1, 1), layout, step, limits)
    signals.reset(np.arange(1))
    sums, pedestrians = np.zeros((1, 3, layout.target_count, 1)), np.zeros((1, 3, lights + 1))
    shown, waited, waiting, asked = [], [], np.zeros(lights, bool), 0
    restlessness, rate = random.choice([0.02, 0.1, 0.9]), random.choice([0.002, 0.05])
    for _ in range(steps):
        asked = random.integers(len(signal.greens)) if random.random() < restlessness else asked
        permitted = signals.masks()[0, 0].copy()
        signals.switch(np.array([asked]))
        assert permitted[signals.phases[0, 0]] and permitted[asked] == (signals.phases[0, 0] == asked)
        for letters, arrivals in zip(signals.lights[0].copy(), random.random((step, lights)) < rate, strict=True):
            waiting = (waiting | arrivals) & (letters != ord("G")) & (letters != ord("g"))
            shown.append(letters), waited.append(waiting)
        seconds, crossings = np.sum(waited[-step:], axis=0), signal.crossing_lights
        sums[0, 0, : len(signal.links), 0], pedestrians[0, 0, crossings] = (
            np.delete(seconds, crossings),
            seconds[crossings],
        )
        signals.time_reds(Readings(sums, None, None, None, pedestrians))
    return np.array(shown), np.array(waited), signals


@pytest.mark.parametrize("seed", range(25))
def test_no_actions_can_break_a_programs_own_limits(seed):
    """Stage k has lights 3k and 3k + 1 and the crossing 3k + 2. The last light is green in the first two stages."""
    random = np.random.default_rng(seed)
    count, step = random.integers(3, 6), int(random.choice([1, 3, 5, 10, 15]))
    yellow, all_red, walk = (random.integers(*span, count) for span in ((2, 7), (0, 5), (2, 10)))
    stated = [int(seconds) if seconds > 5 else None for seconds in random.integers(0, 25, count)]
    phases = []
    for k in range(count):
        parts = [("GgG", 25, stated[k]), ("Ggr", walk[k], None), ("yyr", yellow[k], None), ("rrr", all_red[k], None)]
        for own, seconds, least in parts:
            shared = "G" if k == 0 else own[0] if k == 1 else "r"
            phases += [("rrr" * k + own + "rrr" * (count - k - 1) + shared, int(seconds), least)] * bool(seconds)
    states, durations, least = zip(*phases, strict=True)
    signal = made_up(states, range(2, 3 * count, 3), durations, least)
    assert len(signal.greens) == count
    shown, waited, signals = drive(signal, step, Limits(), random, 3000 // step)

    green, limit = np.isin(shown, list(b"Gg")), signals.rules.signals["max_red"][0]
    cycle, clear = sum(durations), walk + yellow + all_red
    turns = -(-(clear.max() + np.array([seconds or 5 for seconds in stated])) // step) * step
    assert max(120, cycle - 25) <= limit <= max(120, cycle - 25, turns.sum() + 2 * count * step)
    for light in range(3 * count + 1):
        k, is_crossing = (light // 3, light % 3 == 2) if light < 3 * count else (1, False)
        starts, ends = runs(green[:, light])
        own = [0, 1] if light == 3 * count else [k]
        assert ((ends - starts)[1:-1] >= min(stated[stage] or 5 for stage in own)).all()
        rivals = ~np.any([np.array(list(signal.greens[stage])) != "r" for stage in own], axis=0)
        amber, clearance = (0, clear[k]) if is_crossing else (yellow[k], yellow[k] + all_red[k])
        for end in ends[ends < len(shown) - clearance]:
            assert shown[end : end + clearance, light].tobytes() == b"y" * amber + b"r" * (clearance - amber)
            assert not green[end : end + clearance, rivals].any()
        assert not (green[:, light] & green[:, rivals].any(axis=1)).any()
    longest = max(lengths(light).max(initial=0) for light in waited.T)
    assert 0 < longest <= signals.longest_red[0] <= min(limit, longest + step)


@pytest.mark.parametrize("seed", range(20))
def test_no_actions_can_break_limits_that_are_numbers(seed):
    random = np.random.default_rng(seed)
    step, yellow, all_red, min_green = random.integers([2, 1, 0, 0], [13, 6, 4, 25]).tolist()
    greens = tuple("G" + "".join(random.choice(list("Ggrrr"), 8)) for _ in range(random.integers(2, 7)))
    turn = -(-(yellow + all_red + max(min_green, 1)) // step) * step
    max_red = (len(greens) - 1) * turn + yellow + all_red + int(random.choice([0, 7, 60]))
    signal = made_up(greens)._replace(greens=greens)
    shown = drive(signal, step, Limits(yellow, all_red, min_green, max_red), random)[0]
    for light, letters in enumerate(shown.T):
        green = np.isin(letters, list(b"Gg"))
        if any(state[light] != "r" for state in greens):
            assert lengths(~green).max(initial=0) <= max_red and (lengths(green)[:-1] >= min_green).all()
        assert (lengths(letters == ord("y"))[:-1] == yellow).all()
        for end in runs(green)[1]:
            assert (b"y" * yellow + b"r" * all_red).startswith(letters[end : end + yellow + all_red].tobytes())
            assert not any(end <= start < end + yellow + all_red for start in runs(shown[:, -1] == ord("G"))[0])


def test_repeated_states_and_changes_are_no_actions_and_a_change_is_the_programs_own(tmp_path):
    phases = [(20, "GGrr", 'minDur="4"'), (9, "GGrr", 'minDur="9"'), (5, "yGrr"), (2, "rGrr"), (3, "ryrr"), (2, "rrrr")]
    config = scenario(tmp_path, additional=program(*phases, (30, "rrGG"), (4, "rryy"), (1, "rrrr")) + RECORDER)
    options = {"sumocfg": config, "signals": "first"}
    assert [gym.make(ID, phases=name, **options).action_space.n for name in ("Distinct", "all")] == [2, 4]
    mean_rewards([0, 1, 1, 0, 0, 0, 1], output_dir=tmp_path, **options)
    change = [("yGrr", 5), ("rGrr", 2), ("ryrr", 3), ("rrrr", 2)]
    # The first request waits for the 13 s of minDur. The change of 12 s then runs on into the next step.
    assert recorded(tmp_path) == [
        ("GGrr", 20),
        *change,
        ("rrGG", 8),
        ("rryy", 4),
        ("rrrr", 1),
        ("GGrr", 15),
        *change[:3],
    ]


def test_a_protected_turn_gets_its_yellow_before_it_must_give_way(tmp_path):
    phases = [(10, "GGrr"), (4, "Gyrr"), (30, "GgGG"), (3, "Ggyy")]
    config = scenario(tmp_path, additional=program(*phases) + RECORDER)
    mean_rewards([0, 1], sumocfg=config, signals="first", output_dir=tmp_path)
    assert recorded(tmp_path) == [("GGrr", 10), ("Gyrr", 4), ("GgGG", 6)]


def test_sumo_shows_the_yellow_the_all_red_and_the_forced_change(tmp_path):
    limits = {"all_red_seconds": 2, "min_green_seconds": 12, "max_red_seconds": 35, "signals": ["first"]}
    mean_rewards([0] * 7, sumocfg=scenario(tmp_path, additional=RECORDER), output_dir=tmp_path, **limits)
    halves = [("GGrr", 30), ("yyrr", 3), ("rrrr", 2), ("rrGG", 15)], [("rryy", 3), ("rrrr", 2), ("GGrr", 15)]
    assert recorded(tmp_path) == [*halves[0], *halves[1]]


def test_a_dual_ring_keeps_each_phases_own_times(tmp_path):
    lights = {1: [2], 2: [6, 7], 3: [5], 4: [9, 10], 5: [8], 6: [0, 1], 7: [11], 8: [3, 4]}
    settings = {"ring1": "1,2,3,4", "ring2": "5,6,7,8", "barrierPhases": "4,8", "barrier2Phases": "2,6"}
    rings = "".join(f'<param key="{key}" value="{value}"/>' for key, value in settings.items())
    for phase, own in lights.items():
        state = "".join("G" if light in own else "r" for light in range(12))
        times = f'duration="99" minDur="{phase + 8}" maxDur="20" vehext="2" yellow="4.5" red="{phase % 4}"'
        rings += f'<phase {times} name="{phase}" state="{state}"/>'
    rings = f'<tlLogic id="centre" type="NEMA" programID="rings">{rings}</tlLogic>' + RECORDER.replace(
        "first", "centre"
    )
    config = scenario(tmp_path, '<flow id="car" from="east_in" to="west_out" period="6"/>', additional=rings)
    mean_rewards([0, 3, 3], sumocfg=config, net_file=NET_FILE, output_dir=tmp_path)
    # Phases 1 and 5 last for the 13 s of the fifth.
    assert recorded(tmp_path) == [("rrGrrrrrGrrr", 20), ("rryrrrrryrrr", 5), ("r" * 12, 1), ("GGrrrrGGrrrr", 4)]


@both
def test_a_red_is_limited_only_where_someone_waits(simulator, tmp_path):
    """One car reaches the first signal's red after 150 s, and the agent never asks to serve it."""
    car = '<trip id="car" depart="151" from="short" to="middle" departSpeed="0" departPos="0"/>'
    options = {"sumocfg": scenario(tmp_path, STEADY + car, '<begin value="0"/><end value="400"/>')}
    options |= {"simulator": simulator, "signals": "first"}
    safe, free = (
        fair_envs.evaluate(lambda seen: np.zeros(len(seen), int), ID, episodes=1, env_kwargs=options | more).extras
        for more in ({}, RESCO | {"max_red_seconds": "None"})
    )
    assert (safe["longest_red"], safe["finished_trips"], free["finished_trips"]) == (113, 1, 0)
    assert free["longest_red"] in (240, 250)
    with gym.make(ID, **options) as env:
        env.reset(seed=0)
        assert sum(env.step(0)[0][1] for _ in range(40)) == 1


@both
def test_the_longest_red_is_measured_under_the_programs_too(simulator, tmp_path):
    options = {"sumocfg": scenario(tmp_path, MIXED + STREAM), "simulator": simulator}
    plan = fair_envs.heuristic(ID, "existing-plan", env_kwargs=options)
    assert fair_envs.evaluate(plan, ID, episodes=1, env_kwargs=options).extras["longest_red"] == 3 + 42 + 3


def test_the_built_in_junction_has_no_limits():
    assert gym.make(ID, simulator="fast", max_red_seconds=None).unwrapped.dynamics.action_masks() is None
    for option in ({"max_red_seconds": 120}, {"phases": "all"}):
        with pytest.raises(ValueError, match="needs your own network"):
            gym.make(ID, **option)
