"""Inside a SUMO worker: every vehicle's target, waiting and time loss, from the second that it falls due."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

from fair_envs.envs.traffic.network.layout import HALTING, Layout
from fair_envs.envs.traffic.sumo_session import libsumo

lane, simulation, vehicle = libsumo.lane, libsumo.simulation, libsumo.vehicle
# These run for every car or every second, where libsumo's Python wrappers would cost as much as the calls.
_raw = libsumo._libsumo
_route, _departure, _depart_delay = _raw.vehicle_getRoute, _raw.vehicle_getDeparture, _raw.vehicle_getDepartDelay
_step, _speed, _time_loss = _raw.simulation_step, _raw.vehicle_getSpeed, _raw.vehicle_getTimeLoss
_route_index, _road = _raw.vehicle_getRouteIndex, _raw.vehicle_getRoadID
_departed, _arrived = _raw.simulation_getDepartedIDList, _raw.simulation_getArrivedIDList
_pending, _stopping = _raw.simulation_getPendingVehicles, _raw.simulation_getStopStartingVehiclesNumber


class _Car:
    __slots__ = ("ahead", "cell", "charged", "delay", "due", "kind", "number", "place", "recorded", "route", "since")
    ahead: list[tuple[int, int]]
    """`Layout.targets` of its route, with cells for targets."""
    cell: int
    """`target * kinds + kind`."""
    place: int
    """Where its route meets that target, or -1."""
    charged: float
    """The time loss that has been counted so far."""
    due: float
    delay: float
    """Its departure delay, once it has entered."""
    kind: int
    recorded: float
    """The time up to which its waiting is recorded in the spells."""
    number: int
    route: tuple[str, ...]
    since: float
    """When it last began to wait."""


class Tracker:
    """One episode. Call `start_step`, `run_second` for each second, and `end_step`."""

    def __init__(self, layout: Layout, reroutes: bool) -> None:
        self.layout, self.reroutes = layout, reroutes
        self.cells = layout.target_count * layout.kind_count
        self.moving: dict[str, _Car] = {}
        """The cars on the road that do not wait, those at a planned stop among them."""
        self.halted: dict[str, _Car] = {}
        self.outside: dict[str, _Car] = {}
        self.pending: tuple[str, ...] = ()
        self.waiting_by_cell = [0] * self.cells
        self.finished, self.trip_seconds = [0] * layout.kind_count, [0.0] * layout.kind_count
        self.has_stops, self.end = False, simulation.getTime()
        steps = round(1 / simulation.getDeltaT())
        self.offsets = [step / steps for step in range(steps)]
        self.admits_broken_routes = simulation.getOption("ignore-route-errors") == "true"
        self.dropped: list[str] = []
        self.numbers, self.spells = count(), array("d")
        """Three numbers for each spell of waiting that is over: the car's own, its cell and the seconds."""
        self.ahead = cache(self._ahead)

    def _ahead(self, route: tuple[str, ...], kind: int) -> list[tuple[int, int]]:
        # The last entry is for a car that has left the route's last edge.
        targets = [*self.layout.targets(route), (self.layout.target_count - 1, -1)]
        return [(target * self.layout.kind_count + kind, place) for target, place in targets]

    def start_step(self, seconds: int) -> None:
        self.end = simulation.getTime() + seconds
        self.waited = [cars * seconds for cars in self.waiting_by_cell]
        self.lost, self.joined = [0.0] * self.cells, [0] * self.cells

    def run_second(self, left: int) -> None:
        """`left` is the step's seconds that remain, this one included."""
        moving, halted = self.moving, self.halted
        for offset in self.offsets:
            _step()
            for name in _departed():
                self._depart(name, left)
            for name in _arrived():
                self._arrive(name, left, self.end - left + offset)
            self.has_stops = self.has_stops or _stopping() > 0
        # A car that has jumped off the road has a speed far below zero.
        halting = [name for name in moving if 0 <= _speed(name) < HALTING]
        leaving = [name for name in halted if _speed(name) >= HALTING]
        if self.has_stops:
            halting = [name for name in halting if not vehicle.isStopped(name)]
            leaving = [name for name in halted if name in leaving or vehicle.isStopped(name)]
        counts, waited, now = self.waiting_by_cell, self.waited, self.end - left
        for name in leaving:
            car = moving[name] = halted.pop(name)
            counts[car.cell] -= 1
            waited[car.cell] -= left
            self._record_spell(car, now)
        for name in halting:
            car = moving.pop(name)
            self._follow(name, car, self.reroutes)
            halted[name], car.since, car.recorded = car, now, max(now, car.recorded)
            counts[car.cell] += 1
            waited[car.cell] += left
        if (pending := _pending()) != self.pending:
            self._update_outside(pending, left)

    def end_step(self) -> None:
        lost, end = self.lost, self.end
        for car in self.outside.values():
            lost[car.cell] += end - car.due - car.charged
            car.charged = end - car.due
        for cars in (self.halted, self.moving):
            for name, car in cars.items():
                loss = _time_loss(name) + car.delay
                lost[car.cell] += loss - car.charged
                car.charged = loss
        for name, car in self.moving.items():
            self._follow(name, car, self.reroutes)
        if self.reroutes:
            for name, car in self.halted.items():
                self._follow_waiting(name, car, 0)

    def _count(self, car: _Car, change: int, left: int) -> None:
        self.waiting_by_cell[car.cell] += change
        self.waited[car.cell] += change * left

    def _record_spell(self, car: _Car, now: float) -> None:
        if now > car.recorded:
            self.spells.extend((car.number, car.cell, now - car.recorded))
            car.recorded = now

    def _new(self, name: str, due: float) -> _Car:
        car = _Car()
        car.kind = self.layout.kind_of(vehicle.getTypeID(name)) if self.layout.kinds else 0
        car.route, car.due, car.since, car.charged = _route(name), due, due, 0.0
        car.ahead, car.number, car.recorded = self.ahead(car.route, car.kind), next(self.numbers), due
        car.cell, car.place = car.ahead[max(_route_index(name), 0)]
        self.joined[car.cell] += 1
        return car

    def _drop_if_route_invalid(self, name: str) -> bool:
        """SUMO counts on teleporting a car off a broken route. Here it would block its road forever."""
        if not self.admits_broken_routes or vehicle.isRouteValid(name):
            return False
        vehicle.remove(name)
        self.dropped.append(name)
        return True

    def _update_outside(self, pending: tuple[str, ...], left: int) -> None:
        outside, self.pending, before = self.outside, pending, len(self.dropped)
        for name in [name for name in pending if name not in outside]:
            self._bind_route(name)
            if not self._drop_if_route_invalid(name):
                outside[name] = self._new(name, self.end - left + 1 - _depart_delay(name))
                self._count(outside[name], 1, left)
        if len(outside) + len(self.dropped) - before > len(pending):  # SUMO has discarded some.
            for name in sorted(outside.keys() - pending):
                car = outside.pop(name)
                self._count(car, -1, left)
                self.lost[car.cell] -= car.charged
                self.joined[car.cell] -= 1

    def _bind_route(self, name: str) -> None:
        """SUMO routes a trip only when it can enter. Route it now, and bind it to that way up to its next signal."""
        if vehicle.getParameter(name, "has.rerouting.device") == "true":
            vehicle.rerouteTraveltime(name)
            route = _route(name)
            place = self.ahead(route, 0)[0][1]
            keeps_all = place < 0 or vehicle.getVia(name) or vehicle.getStops(name)
            if vehicle.isRouteValid(name):
                vehicle.setVia(name, route[1:-1] if keeps_all else route[1 : min(place + 2, len(route) - 1)])

    def _depart(self, name: str, left: int) -> None:
        delay = _depart_delay(name)
        if name in self.outside:
            car = self.halted[name] = self.outside.pop(name)
            self._enter(car, delay, left)
            self._follow_waiting(name, car, left)
        elif not self._drop_if_route_invalid(name):
            car = self.moving[name] = self._new(name, _departure(name) - delay)
            self._enter(car, delay, left)

    def _enter(self, car: _Car, delay: float, left: int) -> None:
        """As in SUMO's tripinfo, the second in which a car enters is no part of its trip's waiting."""
        self._record_spell(car, car.due + delay)
        car.delay, car.recorded = delay, self.end - left + 1

    def _follow_waiting(self, name: str, car: _Car, left: int) -> None:
        self._record_spell(car, self.end - left)
        self._count(car, -1, left)
        self._follow(name, car, True)
        self._count(car, 1, left)

    def _follow(self, name: str, car: _Car, may_be_rerouted: bool) -> None:
        """Bring the target of a car on the road up to date."""
        old = car.place
        if may_be_rerouted and (route := _route(name)) != car.route:
            car.route, car.ahead, old = route, self.ahead(route, car.kind), -1
        elif old < 0:
            return
        place = _route_index(name)
        if place >= old:
            place += _road(name)[:1] == ":"
            if place > old:
                self._move_on(name, car, place, old)

    def _move_on(self, name: str, car: _Car, place: int, old: int) -> None:
        """Charge the loss so far to the target that the car has left, and join every one since."""
        loss = _time_loss(name) + car.delay
        self.lost[car.cell] += loss - car.charged
        car.charged = loss
        if old < 0:  # Its route has changed, so it never reached that target.
            self.joined[car.cell] -= 1
        for cell, _ in set(car.ahead[old + 1 if old >= 0 else place : place + 1]):
            self.joined[cell] += 1
        car.cell, car.place = car.ahead[place]

    def _arrive(self, name: str, left: int, time: float) -> None:
        if name in self.halted:
            self._count(self.halted[name], -1, left)
            self._record_spell(self.halted[name], self.end - left)
        if car := self.moving.pop(name, None) or self.halted.pop(name, None):
            # SUMO still knows the car, through `keep-after-arrival`.
            if car.place >= 0:
                self._move_on(name, car, min(_route_index(name), len(car.route)), car.place)
            self.lost[car.cell] += _time_loss(name) + car.delay - car.charged
            self.finished[car.kind] += 1
            self.trip_seconds[car.kind] += time - car.due - car.delay

    def sightings(self) -> array:
        """Four numbers for each car with a target: its cell, whether it waits, its metres to go and its wait."""
        found = array("d")
        for car in (*self.halted.values(), *self.outside.values()):
            found.extend((car.cell, 1, 0, self.end - car.since))
        for name, car in self.moving.items():
            if car.place >= 0:
                approach = car.route[car.place]
                metres = vehicle.getDrivingDistance(name, approach, _length(approach))
                if metres >= 0:
                    found.extend((car.cell, 0, metres, 0))
        return found

    def trips(self) -> Sequence[Sequence[float]]:
        """As `Physics.trips`."""
        driving, outside, seconds = [0] * len(self.finished), [0] * len(self.finished), list(self.trip_seconds)
        for car in (*self.moving.values(), *self.halted.values()):
            driving[car.kind] += 1
            seconds[car.kind] += self.end - car.due - car.delay
        uncharged = [0.0] * len(self.finished)
        for name, kind in self._due():
            outside[kind] += 1
            uncharged[kind] += 0 if name in self.outside else _depart_delay(name)
        return self.finished, driving, outside, seconds, uncharged

    def _due(self) -> Iterator[tuple[str, int]]:
        """Each car that is due and has not entered, and its kind.

        Some have not been tried yet, such as those due within the last second, but SUMO's tripinfo counts them.
        """
        for name in vehicle.getLoadedIDList():
            if _departure(name) < 0 <= _depart_delay(name):
                yield name, self.layout.kind_of(vehicle.getTypeID(name))

    def waits(self) -> array:
        """`spells`, with those that still go on."""
        spells = self.spells[:]
        for car in (*self.halted.values(), *self.outside.values()):
            spells.extend((car.number, car.cell, self.end - car.recorded))
        for number, (name, kind) in enumerate(self._due(), 1):
            if name not in self.outside:
                spells.extend((-number, self.cells - self.layout.kind_count + kind, _depart_delay(name)))
        return spells

    def kind_of(self, name: str) -> int:
        return (self.moving.get(name) or self.halted[name]).kind


@cache
def _length(edge: str) -> float:
    return lane.getLength(f"{edge}_0")
