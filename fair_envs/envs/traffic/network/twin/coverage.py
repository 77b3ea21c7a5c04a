"""What the twin makes of each of SUMO's elements, attributes, parameters and options.

Each is modelled, known to be harmless, or unmodelled. Whatever is not listed here counts as unmodelled too.
The lists are words, each a regular expression. `name=values` holds only for those values.
"""

import re
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

TRUE, _FALSE = "(?i:true|1|yes|on|x|t)", "(?i:false|0|no|off|-|f)"
_NUMBER, _TIME, _ZERO, _ONE = r"[-+\d.eE]+", r"[-+\d.:eE]+|begin", r"0(\.0*)?", r"1(\.0*)?"


class Verdict(Enum):
    MODELLED, HARMLESS, UNMODELLED, UNKNOWN = range(4)

    @property
    def is_covered(self) -> bool:
        return self in (Verdict.MODELLED, Verdict.HARMLESS)


class Names(NamedTuple):
    modelled: str = ""
    harmless: str = ""
    unmodelled: str = ""

    def verdict(self, name: str, value: str | None = None) -> Verdict:
        """Without a value, the most favourable verdict that any value could get."""
        return _verdict(self, name, value if _depends_on_value(self, name) else None)


UNMODELLED_CLASSES = ("ship", "cable_car", "aircraft", "drone")
_PASSIVE_DEVICES = "(battery|btreceiver|btsender|emissions|example|fcd|ssm|tripinfo|vehroute)"
_ACTIVE_DEVICES = "(bluelight|driverstate|elechybrid|fcd-replay|friction|glosa|stationfinder|taxi|toc)"
_STOPPING_PLACES = "parkingArea containerStop chargingStation"
_AREAS = "(from|to|via)(Taz|Junctions?|XY|LonLat)"

_TYPE = Names(
    modelled="id refId vClass probability length minGap maxSpeed desiredMaxSpeed speedFactor speedDev accel decel "
    "sigma tau carFollowModel=Krauss laneChangeModel=LC2013|default lcStrategic=[^-].* lcCooperative "
    "lcCooperativeSpeed lcAssertive lcSpeedGain lcSpeedGainRight lcKeepRight",
    harmless="color guiShape imgFile osgFile width height mass emissionClass emergencyDecel collisionMinGapFactor "
    "timeToTeleport(Bidi)? "  # The env takes them out for SUMO too.
    # These matter only beside something that is unmodelled: passengers, parking areas, sublanes, or another model.
    "(person|container)Capacity (boarding|loading)Duration boardingFactor parkingBadges maneuverAngleTimes "
    "latAlignment minGapLat maxSpeedLat lc(Sublane|Pushy|PushyGap|AccelLat|Impatience|TimeToImpatience|Opposite) "
    "lc(Max(Speed|Dist)Lat(Standing|Factor)|TurnAlignmentDistance|LaneDiscipline) "
    r"delta stepping adapt(Time|Factor) tmp\d tauLast apProb k phi security estimation cc\d c1 cc(Accel|Decel) "
    "(speedControl|gapClosingControl|gapControl|collisionAvoidance).* tauCACCToACC applyDriverState constSpacing kp "
    "lambda omegaN tauEngine xi lanesCount (ploeg|flatbed).* tPers(Drive|Estimate) tpreview treaction ccoolness "
    "sigma(leader|gap|error) jerkmax epsilonacc taccmax Mflatness Mbegin vehdynamics maxvehpreview trainType "
    "(speed|traction|resistance)Table massFactor max(Power|Traction) (resCoef|roeckl)_.* curve(Resistance|Integration) "
    # And these are SUMO's defaults.
    f"(scale|actionStepLength|sigmaStep|jmTimegapMinor|jmStoplineGap|lcCooperativeRoundabout)={_ONE} "
    f"(startupDelay|impatience|lcSigma|lcOvertakeRight|jmIgnore.*(Prob|Speed)|jmExtraGap)={_ZERO} "
    rf"jm(DriveAfter.*|IgnoreKeepClear)Time=-{_ONE} lcLookaheadLeft=2(\.0*)? jmCrossingGap=10(\.0*)?",
    unmodelled="lc[A-Z].* jm[A-Z].* actionStepLength startupDelay sigmaStep impatience apparentDecel scale "
    "(max|des)AccelProfile hasDriverState speedFactorPremature",
)
_FLOW = f"begin={_TIME} end period (vehs|persons)PerHour perHour probability number"
_VEHICLE = Names(
    modelled=f"id type route from to via depart={_TIME} {_FLOW} departLane arrivalPos={_NUMBER}|max "
    f"departPos={_NUMBER}|base|random|random_free departSpeed={_NUMBER}|random|max|desired|speedLimit|avg|last",
    harmless="color line arrival routeLength (person|container)Number parkingBadges (depart|arrival)PosLat "
    f"arrival(Lane|Speed)=current insertionChecks=all reroute={_FALSE}",
    unmodelled=f"{_AREAS} (depart|arrival)Edge arrival(Lane|Speed) speedFactor insertionChecks reroute",
)
_PERSON = Names(
    modelled=f"id type depart={_TIME} {_FLOW} departPos={_NUMBER}",
    harmless="color arrival",
    unmodelled="arrivalPos modes vTypes speedFactor",
)
_WALK = Names(
    modelled=f"edges route from to busStop trainStop arrivalPos={_NUMBER}|max",
    harmless="depart(Pos|PosLat|Lane) costs? routeLength exitTimes started ended waitingTime walkFactor group",
    unmodelled=f"{_AREAS} {_STOPPING_PLACES} speed duration modes vTypes lines",
)
_BUS_STOP = Names("id lane startPos endPos friendlyPos", "name color angle lines personCapacity parkingLength")

ATTRIBUTES = {
    "vType": _TYPE,
    "carFollowing-Krauss": _TYPE,
    "vTypeDistribution": Names("id vTypes probabilities", unmodelled="deterministic"),
    "routeDistribution": Names("id routes probabilities", "last"),
    "route": Names(
        "id refId edges probability",
        "color cost savings exitTimes routeLength reason replaced.* cycleTime repeat=0",
        "repeat",
    ),
    "stop": Names(
        f"lane edge busStop trainStop startPos endPos friendlyPos duration until parking={TRUE}|{_FALSE}",
        "actType tripId line posLat arrival actualArrival depart started ended priorEdges(Length)? priority permitted "
        f"(triggered|containerTriggered|onDemand|collision)={_FALSE} speed={_ZERO}",
        f"{_STOPPING_PLACES} lon lat extension index triggered containerTriggered expected(Containers)? split join "
        "speed onDemand jump(Until)? collision",
    ),
    **dict.fromkeys(("vehicle", "trip", "flow"), _VEHICLE),
    **dict.fromkeys(("person", "personFlow"), _PERSON),
    **dict.fromkeys(("walk", "personTrip"), _WALK),
    **dict.fromkeys(("busStop", "trainStop"), _BUS_STOP),
    "interval": Names("begin end"),
    "include": Names("href"),
    "param": Names("key value"),
    "tlLogic": Names("id programID offset type=static|actuated|off", "nodes pos"),
    "phase": Names(
        r"duration state (min|max)Dur=[^-].* next=\s*\S+\s*",
        "name yellow red vehext",
        "(earliest|latest)End (early|final)Target",
    ),
    "edge": Names(
        "id function from to crossingEdges", "name priority length type routingType shape distance spreadType bidi"
    ),
    "lane": Names(
        "id index allow disallow speed length shape width change(Left|Right)",
        "prefer friction endOffset acceleration customShape outlineShape type",
    ),
    "junction": Names("id type incLanes intLanes", "[xyz] name shape radius customShape rightOfWay fringe roundabout"),
    "request": Names("index response foes cont"),
    # netconvert has worked the harmless ones into the lanes and the right of way.
    "connection": Names(
        "from to (from|to)Lane via tl linkIndex dir state keepClear visibility",
        f"pass contPos allow disallow speed length shape uncontrolled change(Left|Right) type indirect={_FALSE}",
        "linkIndex2 indirect",
    ),
    "type": Names(harmless=".*"),
    "laneType": Names(harmless=".*"),
}
"""The attributes of each element that the twin reads."""

ELEMENTS = Names(
    modelled=" ".join([*ATTRIBUTES, "routes route-alternatives additional add net"]),
    # Detectors, outputs and drawings; and places whose use is what is unmodelled.
    harmless="e[123]Detector (instantI|i)nductionLoop laneAreaDetector entryExitDetector (edge|lane)Data "
    f"(vType|route)Probe timedEvent poly poi location metadata taz {_STOPPING_PLACES} access overheadWire.* "
    "tractionSubstation meso prohibition roundabout conflict",
    unmodelled="carFollowing-.* ride container(Flow)? rerouter variableSpeedSign calibrator vaporizer WAUT "
    "wautJunction condition assignment function railSignalConstraints deadlock preference neigh stopOffset restriction",
)
"""The verdict on a harmless or an unmodelled element holds for all that is inside it."""

_ANY = Names(harmless=".*")
_OF_TRAVELLERS = Names(
    harmless=rf"name completeness missing(Before|After) has\.{_PASSIVE_DEVICES}\.device device\.{_PASSIVE_DEVICES}\..* "
    rf"has\..*\.device={_FALSE} (maximum|actual)BatteryCapacity (vehicleM|rotatingM|m)ass maximumPower "
    "frontSurfaceArea .*DragCoefficient constantPowerIntake (propulsion|recuperation)Efficiency stoppingThreshold "
    "scaleVisual seatingWidth locomotiveLength carriage(Length|Gap|Images|Doors)"
)
PARAMETERS = {
    **dict.fromkeys(("vType", "vehicle", "trip", "flow", "person", "personFlow"), _OF_TRAVELLERS),
    **dict.fromkeys(("edge", "lane", "connection", "route", "stop", "busStop", "trainStop"), _ANY),
    "junction": Names(harmless="origId origEdgeIds"),
    "tlLogic": Names("max-gap detector-gap passing-time jam-threshold", r"show-detectors file freq linkSignalID:\d+"),
}
"""The keys of a `<param>`, by the element that holds it."""

OPTIONS = Names(
    modelled=r"(net-file|(route|additional)-files) begin end scale time-to-impatience ignore-route-errors "
    r"default\.(departlane|departspeed|speeddev) tls\.actuated\.jam-threshold "
    r"device\.rerouting\.adaptation-interval device\.rerouting\.adaptation-steps=[1-9].*",
    harmless=r"route-steps scale-suffix waiting-time-memory routing-algorithm astar\..* junction-taz mapmatch\..* "
    r"default\.emergencydecel emergencydecel\..* collision\..* slope-centered startup-wait-threshold weight-attribute "
    r"tls\.(actuated\.show-detectors|delay_based\..*) emissions\..* phemlight-.* overhead-wire\..* parking\.maneuver "
    rf"(person-)?device\.{_PASSIVE_DEVICES}\..* fcd-output\..* persontrip\..* ride\..* pedestrian\.jupedsim\..* "
    rf"device\.{_ACTIVE_DEVICES}\.(?!probability|explicit).*",
    unmodelled=rf"device\.{_ACTIVE_DEVICES}\.(probability|explicit) (person-)?device\.rerouting\..* replay-rerouting "
    r"weights\..* weight-files step-length step-method\.ballistic default\.(action-step-length|carfollowmodel) "
    r"(eager|emergency|sloppy)-insert insertion-checks extrapolate-departpos random-depart-offset max-num-.* "
    r"ignore-(accidents|junction-blocker) lanechange\..* lateral-resolution no-internal-links use-stop-.* "
    r"pedestrian\.(model|striping\..*|timegap-crossing) rail(signal|way)[-.].* "
    r"tls\.(actuated\.detector-length|yellow\.min-decel)",
)
"""The options that the env hands to SUMO. An unmodelled one does no harm at SUMO's default."""


@cache
def _rules(names: Names, name: str) -> list[tuple[Verdict, str]]:
    """The verdicts that a name can get, each with the values that it needs."""
    lists = zip(Verdict, names, strict=False)
    words = ((verdict, word.partition("=")) for verdict, text in lists for word in text.split())
    return [(verdict, values or ".*") for verdict, (pattern, _, values) in words if re.fullmatch(pattern, name)]


def _depends_on_value(names: Names, name: str) -> bool:
    return any(values != ".*" for _, values in _rules(names, name))


@lru_cache(4096)
def _verdict(names: Names, name: str, value: str | None) -> Verdict:
    rules = _rules(names, name)
    matching = (verdict for verdict, values in rules if value is None or re.fullmatch(values, value.strip(), re.DOTALL))
    return next(matching, Verdict.UNMODELLED if rules else Verdict.UNKNOWN)
