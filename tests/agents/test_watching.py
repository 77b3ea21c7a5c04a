"""What a run's curves and reports say of its scores."""

from baselines import IPPO
from fair_envs.welfare import MaxMin


def test_a_domain_that_is_judged_ex_post_is_watched_ex_post():
    """In 3 steps at most three of four agents are paid, but over many episodes all are."""
    reports, options = [], {"max_episode_steps": 3}
    agent = IPPO("fair/JobScheduling-v0", welfare=MaxMin(4), env_kwargs=options, n_envs=2)
    agent.learn(2, callback=reports.append, eval_every=2, eval_episodes=256)
    assert agent.curves.eval_welfare.tolist() == [[0]] and "score 0;" in str(reports[-1])
    assert reports[-1].scores[0].welfare > 0
