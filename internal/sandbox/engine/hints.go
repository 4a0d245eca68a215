package engine

// RestartHint is added to a hint whose fix, such as joining a group or setting
// a variable, takes effect only after the worker restarts.
const RestartHint = "restart the worker (for a core on your own machine, `andon shutdown` and `andon`)"
