package engine

// RestartAdvice is for a hint whose remedy, such as a new group or variable, does not reach a running worker.
const RestartAdvice = "restart the worker (for a core on your own machine, `andon shutdown` and `andon`)"
