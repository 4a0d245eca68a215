package engine

// RestartAdvice is part of a hint whose fix, such as a new group or variable, has no effect on a running worker.
const RestartAdvice = "restart the worker (for a core on your own machine, `andon shutdown` and `andon`)"
