from fair_envs.cli import main

main(prog_name="fair-envs")
