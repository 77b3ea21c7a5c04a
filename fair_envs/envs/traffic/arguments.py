"""The descriptions of the traffic envs' options, as the `Args` of their docstrings."""

SHARED = """\
        simulator: "sumo" runs the traffic simulator SUMO, in a process for each env. "fast" runs the twin, a compiled
            surrogate of SUMO for training.
        reward: "waiting" pays each user minus its mean number of waiting vehicles. "per_vehicle" divides that by the
            user's mean arrival rate, which gives seconds a vehicle. On a network, "delay" pays minus the time that its
            vehicles lose each second, braking and crawling included.
        step_seconds: The seconds from one action to the next, from 1 to 600.
        yellow_seconds: How long a light shows yellow when the phase changes. "program" is 3 s at the built-in junction,
            and on a network the time in each signal's own program. On a network, `None` is no yellow.
"""

JUNCTION = """\
        demand: The built-in junction's vehicles an hour, as `{"north": (right, straight, left), ...}`, with at most
            3,600 for a lane. For the whole day it is the morning's, from which the other hours follow.
        schedule: The built-in junction's demand over time, as `[(seconds, demand), ...]`, for up to 30 days.
"""

NETWORK = """\
        sumocfg: The path of a SUMO configuration, whose network replaces the built-in junction. The options from here
            on are for networks alone.
        net_file: The path of a SUMO network. Beside `sumocfg` it replaces the configuration's.
        route_file: The path of the network's demand, or a list of paths. Beside `sumocfg` it replaces its route files.
        network: The name of a bundled network, such as "downtown" or "cologne8", in the place of files.
        users: Who the users are. `None` is the approaches. "vehicle_class" and "vehicle_type" are those of the demand,
            and "mode" is the classes and the pedestrians. `{"name": [...], ...}` makes groups of edges, or of classes,
            types and "pedestrian".
        observation: "lanes" counts the vehicles on each incoming lane. "movements" counts them by their way through the
            junction, wherever they wait, and by user where the users are vehicles.
        signals: The ids of the signals to control, or `None` for all. The others keep their own programs.
        begin: The second at which an episode starts, as a number or as "7:30:00". `None` is the configuration's, or
            else the minute of the first departure.
        end: The second at which it ends. `None` is the configuration's, or else an hour after `begin`.
        phases: "distinct" makes an action of each stage in a signal's program. "all" makes one of every green phase,
            including those that are repeated or brief.
        all_red_seconds: The time from the end of a yellow to the next greens. "program" takes it from each signal's own
            program, and `None` leaves it out.
        min_green_seconds: The least time for which a phase stays green. "program" is the phase's `minDur`, or else 5 s.
            `None` is no limit.
        max_red_seconds: The longest time for which a light stays red. "program" is 120 s, or the program's longest red
            if that is longer, and holds only where someone waits. A number holds everywhere, and `None` is no limit.
        long_queue: The vehicles on the way to one approach for which its own signal is charged. Every signal is charged
            for the growth of the rest, since a long queue blocks other junctions. `None` charges each signal for its
            own vehicles alone. It changes only the signals' own rewards.
        couple_metres: Two signals that an edge of at most this length joins see each other and share their own rewards.
        blocking_cost: In the own reward of such a signal, a vehicle that stands inside its junction counts as this many
            waiting ones.
        approximate: Whether the twin may run a scenario that has parts which it does not model. They are listed in
            `env.unwrapped.dynamics.approximations`.
        sumo_args: Further options for SUMO, as a text such as "--scale 1.2" or as a list.
        output_dir: The folder for SUMO's own outputs, in which each episode gets a folder. `None` writes nothing.
"""
