package engine

// RestartHint is part of a hint whose fix, such as a new group or variable, has no effect on a running worker.
const RestartHint = "restart the worker (for a core on your own machine, `andon shutdown` and `andon`)"
