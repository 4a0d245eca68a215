package api

// ErrInputUncertain answers a repeat of an input that may or may not have reached the terminal.
var ErrInputUncertain = Conflict(CodeInputUncertain, "this input may have been typed already, so it was not typed again").
	WithHint("look at the terminal; if the input is missing, send it as a new one")
