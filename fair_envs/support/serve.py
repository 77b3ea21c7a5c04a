"""The child's side of `worker.Worker`. It runs as a script and imports only the standard library."""

import os
import pickle
import runpy
import sys
import threading
import time
import traceback
from typing import Any


def exit_with_parent(parent: int) -> None:
    # A closed pipe is not enough: a busy child does not read it, and the parent's forks hold it open.
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def serve(parent: int) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the served code reads or prints must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    served: Any = None
    refusal = b""
    while True:
        method, arguments = pickle.load(requests)
        try:
            if refusal:
                reply = refusal
            elif served is None:
                sys.path[:], module, name, arguments = arguments
                served = runpy.run_path(module)[name](*arguments)
                # Only now, because a process with threads cannot enter a user namespace.
                if os.name == "posix":
                    threading.Thread(target=exit_with_parent, args=[parent], daemon=True).start()
                reply = pickle.dumps(("", None))
            else:
                reply = pickle.dumps(("", getattr(served, method)(*arguments)))
        except Exception as error:
            kind = "input" if isinstance(error, ValueError) else "error"
            reply = refusal = pickle.dumps((kind, (str(error) or repr(error), traceback.format_exc())))
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    try:
        serve(int(sys.argv[1]))
    except (EOFError, BrokenPipeError):
        os._exit(0)
