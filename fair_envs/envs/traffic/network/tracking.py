"""Inside a SUMO worker: every vehicle's target, waiting and time loss, from the second that it falls due."""

from array import array
from collections.abc import Sequence
from functools import cache

from fair_envs.envs.traffic.network.layout import HALTING, Layout
from fair_envs.envs.traffic.sumo_session import libsumo

lane, simulation, vehicle = libsumo.lane, libsumo.simulation, libsumo.vehicle
# These run for every car or every second, where libsumo's Python wrappers would cost as much as the calls.
_raw = libsumo._libsumo
_step = _raw.simulation_step
_ids, _speed, _time_loss = _raw.vehicle_getIDList, _raw.vehicle_getSpeed, _raw.vehicle_getTimeLoss
_route_index, _road = _raw.vehicle_getRouteIndex, _raw.vehicle_getRoadID
_departed, _arrived = _raw.simulation_getDepartedIDList, _raw.simulation_getArrivedIDList
_pending, _stopping = _raw.simulation_getPendingVehicles, _raw.simulation_getStopStartingVehiclesNumber


class _Car:
    __slots__ = ("ahead", "cell", "charged", "departed", "due", "kind", "place", "route", "since")
    ahead: list[tuple[int, int]]
    """`Layout.targets` of its route, with cells for targets."""
    cell: int
    """`target * kinds + kind`."""
    place: int
    """Where its route meets that target, or -1."""
    charged: float
    """The time loss that has been counted so far."""
    departed: float | None
    due: float
    kind: int
    route: tuple[str, ...]
    since: float
    """When it last began to wait."""


class Tracker:
    """One episode. Call `start_step`, `run_second` for each second, and `end_step`."""

    def __init__(self, layout: Layout, reroutes: bool) -> None:
        self.layout, self.reroutes = layout, reroutes
        self.cells = layout.target_count * layout.kind_count
        self.cars: dict[str, _Car] = {}
        self.waiting: set[str] = set()
        self.waiting_by_cell = [0] * self.cells
        self.finished, self.trip_seconds = [0] * layout.kind_count, [0.0] * layout.kind_count
        self.has_stops = False
        steps = round(1 / simulation.getDeltaT())
        self.offsets = [step / steps for step in range(steps)]
        self.admits_broken_routes = simulation.getOption("ignore-route-errors") == "true"
        self.dropped: list[str] = []
        self.ahead = cache(self._ahead)

    def _ahead(self, route: tuple[str, ...], kind: int) -> list[tuple[int, int]]:
        # The last entry is for a car that has left the route's last edge.
        targets = [*self.layout.targets(route), (self.layout.target_count - 1, -1)]
        return [(target * self.layout.kind_count + kind, place) for target, place in targets]

    def start_step(self, seconds: int) -> None:
        self.end = simulation.getTime() + seconds
        self.waited = [count * seconds for count in self.waiting_by_cell]
        self.lost, self.joined = [0.0] * self.cells, [0] * self.cells

    def run_second(self, left: int) -> None:
        """`left` is the step's seconds that remain, this one included."""
        for offset in self.offsets:
            _step()
            for name in _departed():
                self._depart(name, left)
            for name in _arrived():
                self._arrive(name, left, self.end - left + offset)
            self.has_stops = self.has_stops or _stopping() > 0
        waiting = {name for name in _ids() if _speed(name) < HALTING}
        if self.has_stops:
            waiting = {name for name in waiting if not vehicle.isStopped(name)}
        waiting.update(_pending())
        # A car that keeps waiting has not moved on, so only the changes are looked up.
        if waiting != self.waiting:
            for name in self.waiting - waiting:
                self._count(self.cars[name], -1, left)
                if self.cars[name].departed is None:  # SUMO has discarded it, and says so.
                    del self.cars[name]
            starting = waiting - self.waiting
            for name in sorted(starting) if len(starting) > 1 else starting:
                car = self.cars.get(name) or self._hold_outside(name)
                if car is None:
                    waiting.remove(name)
                    continue
                if car.departed is not None:
                    self._follow(name, car, 0)
                    car.since = self.end - left
                self._count(car, 1, left)
            self.waiting = waiting

    def end_step(self) -> None:
        lost, end = self.lost, self.end
        for name, car in self.cars.items():
            loss = (end if car.departed is None else _time_loss(name) + car.departed) - car.due
            lost[car.cell] += loss - car.charged
            car.charged = loss
            if self.reroutes or (car.place >= 0 and car.departed is not None and name not in self.waiting):
                self._follow(name, car, 0)

    def _count(self, car: _Car, change: int, left: int) -> None:
        self.waiting_by_cell[car.cell] += change
        self.waited[car.cell] += change * left

    def _new(self, name: str, due: float) -> _Car:
        car = self.cars[name] = _Car()
        car.kind = self.layout.kind_of(vehicle.getTypeID(name)) if self.layout.kinds else 0
        car.route, car.due, car.since, car.charged, car.departed = vehicle.getRoute(name), due, due, 0.0, None
        car.ahead = self.ahead(car.route, car.kind)
        car.cell, car.place = car.ahead[max(_route_index(name), 0)]
        self.joined[car.cell] += 1
        return car

    def _drop_if_astray(self, name: str) -> bool:
        """SUMO counts on teleporting a car off a broken route. Here it would block its road for good."""
        if not self.admits_broken_routes or vehicle.isRouteValid(name):
            return False
        vehicle.remove(name)
        self.dropped.append(name)
        return True

    def _hold_outside(self, name: str) -> _Car | None:
        """SUMO routes a trip only when it can enter. Route it now, and bind it to that way up to its next signal."""
        if vehicle.getParameter(name, "has.rerouting.device") == "true":
            vehicle.rerouteTraveltime(name)
            route = vehicle.getRoute(name)
            place = self.ahead(route, 0)[0][1]
            keeps_all = place < 0 or vehicle.getVia(name) or vehicle.getStops(name)
            if vehicle.isRouteValid(name):
                vehicle.setVia(name, route[1:-1] if keeps_all else route[1 : min(place + 2, len(route) - 1)])
        if self._drop_if_astray(name):
            return None
        return self._new(name, simulation.getTime() - vehicle.getDepartDelay(name))

    def _depart(self, name: str, left: int) -> None:
        departed, car = vehicle.getDeparture(name), self.cars.get(name)
        if car is None:
            if self._drop_if_astray(name):
                return
            self._new(name, departed - vehicle.getDepartDelay(name)).departed = departed
        else:
            car.departed = departed
            self._follow(name, car, left, rerouted=True)

    def _follow(self, name: str, car: _Car, left: int, rerouted: bool = False) -> None:
        """Bring a car's target up to date."""
        old = car.place
        if (rerouted or self.reroutes) and (route := vehicle.getRoute(name)) != car.route:
            car.route, car.ahead, old = route, self.ahead(route, car.kind), -1
        elif old < 0:
            return
        place = max(_route_index(name), 0)
        if place < old:
            return
        place += _road(name).startswith(":")
        if (car.cell, car.place) != car.ahead[place]:
            waits = name in self.waiting
            self._count(car, -waits, left)
            self._move_on(name, car, place, old)
            self._count(car, waits, left)

    def _move_on(self, name: str, car: _Car, place: int, old: int) -> None:
        """Charge the loss so far to the target that the car has left, and join every one since."""
        if car.departed is not None:
            loss = _time_loss(name) + car.departed - car.due
            self.lost[car.cell] += loss - car.charged
            car.charged = loss
        if old < 0:  # Its route has changed, so it never reached that target.
            self.joined[car.cell] -= 1
        for cell, _ in dict.fromkeys(car.ahead[old + 1 if old >= 0 else place : place + 1]):
            self.joined[cell] += 1
        car.cell, car.place = car.ahead[place]

    def _arrive(self, name: str, left: int, time: float) -> None:
        car = self.cars.pop(name, None)
        if car is not None and name in self.waiting:
            self.waiting.remove(name)
            self._count(car, -1, left)
        if car is not None and car.departed is not None:
            # SUMO still knows the car, through `keep-after-arrival`.
            if car.place >= 0:
                self._move_on(name, car, _route_index(name), car.place)
            self.lost[car.cell] += _time_loss(name) + car.departed - car.due - car.charged
            self.finished[car.kind] += 1
            self.trip_seconds[car.kind] += time - car.departed

    def sightings(self) -> array:
        """Four numbers for each car with a target: its cell, whether it waits, its metres to go and its wait."""
        found = array("d")
        for name, car in self.cars.items():
            if name in self.waiting:
                found.extend((car.cell, 1, 0, self.end - car.since))
            elif car.place >= 0:
                approach = car.route[car.place]
                metres = vehicle.getDrivingDistance(name, approach, _length(approach))
                if metres >= 0:
                    found.extend((car.cell, 0, metres, 0))
        return found

    def trips(self) -> Sequence[Sequence[float]]:
        """As `Physics.trips`."""
        driving, outside, seconds = [0] * len(self.finished), [0] * len(self.finished), list(self.trip_seconds)
        for car in self.cars.values():
            if car.departed is None:
                outside[car.kind] += 1
            else:
                driving[car.kind] += 1
                seconds[car.kind] += self.end - car.departed
        # Those that fell due within the last second have not been tried yet, but SUMO's tripinfo counts them.
        for name in vehicle.getLoadedIDList():
            if name not in self.cars and vehicle.getDeparture(name) < 0 <= vehicle.getDepartDelay(name):
                outside[self.layout.kind_of(vehicle.getTypeID(name))] += 1
        return self.finished, driving, outside, seconds


@cache
def _length(edge: str) -> float:
    return lane.getLength(f"{edge}_0")
