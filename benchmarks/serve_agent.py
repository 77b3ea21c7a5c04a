"""An agent of whichever release is on the path: NAME ENV OPTIONS SEEDS STEPS SETTINGS, as Python literals."""

import ast
import sys
from functools import partial

from other_process import serve
from timing import repeated

import baselines

if __name__ == "__main__":
    name, env, options, seeds, steps, settings = map(ast.literal_eval, sys.argv[1:])
    agent = getattr(baselines, name)(env, seeds=seeds, env_kwargs=options, **settings)
    serve(repeated(partial(agent.learn, steps, progress=False), steps * seeds))
