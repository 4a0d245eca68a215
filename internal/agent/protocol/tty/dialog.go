package tty

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// dialog is the part of a screen that seems to wait for an answer.
type dialog struct {
	asks  string // the question or the choices, whichever of them is highlighted
	after string // what follows that
}

// isLeftFrom reports whether this is only the remains of an answered dialog:
// a program that does not clear its screen prints on below.
func (d dialog) isLeftFrom(answered dialog) bool {
	return d.asks == answered.asks && len(d.after) > len(answered.after) && strings.HasPrefix(d.after, answered.after)
}

const (
	// A dialog is within the last dialogRows of text, and has at most footerRows below it.
	dialogRows = 16
	footerRows = 4

	pointers = `❯›>▶►▸→●◉*`
	verdicts = `(yes|no|allow|deny|accept|reject|approve|cancel|exit|quit|trust|don't)\b`
)

var (
	yesOrNo = lazyregexp.New(`(?i)(\(y\)es/\(n\)o.*\]|\b(y(es)? ?(/|\||or) ?no?|no?/y(es)?)\b[^\s\])]*[\])]?( ?[\[(]\w+[\])])?)[\s:?>]*`)
	buttons = lazyregexp.New(`(?i)^\W*` + verdicts + `\W{2,}` + verdicts + `\W*$|\?\W+(yes\W+no|no\W+yes)\W*$`)
	keyHint = lazyregexp.New(`(?i)\b(press|hit) \W?(enter|return|any key)\b.*|\benter(/esc)? (to )?(confirm|continue|select|accept)\b.*|\besc (to )?close\b.*`)
	sendKey = lazyregexp.New(`(?i)to (send|submit)|new ?line`)
	trust   = lazyregexp.New(`(?i)\btrust\b.*\?`)
	// query counts only with the cursor on it.
	query = lazyregexp.New(`(?i)\b(allow|approve|proceed|continue|overwrite|confirm|are you sure)\b.*\?$|` +
		`\b(password|passphrase|api key|choice|choose|select)\b.*[:?>]$`)

	pointer  = lazyregexp.New(`^(?:[` + pointers + `]|\([*•x]\)) +`)
	numbered = lazyregexp.New(`^[\[(]?\d[.)\]] +`)
	verdict  = lazyregexp.New(`(?i)^` + verdicts)
	prompt   = lazyregexp.New(`^([\w@~:/.()[\]-]{0,40} ?[>$#%]+|[❯›»])( |$)`)
)

// row is a row of text, without its frame.
type row struct {
	text      string
	label     string // the text without a pointer
	column    int    // of the label
	inverse   bool
	hasCursor bool
}

func (r row) isHighlighted() bool { return r.label != r.text || r.inverse }

func (r row) isVerdict() bool { return verdict().MatchString(numbered().ReplaceAllString(r.label, "")) }

func (r row) leadsOn() bool { return strings.HasSuffix(r.text, "?") || strings.HasSuffix(r.text, ":") }

func isFrame(r rune) bool { return r == ' ' || r == '\u00a0' || '─' <= r && r <= '╿' }

// lastRows gives the last rows that have text.
func lastRows(screen agent.Screen) (rows []row) {
	for y, line := range screen.Rows {
		text := strings.TrimFunc(line, isFrame)
		if text == "" {
			continue
		}
		label := strings.TrimLeft(pointer().ReplaceAllString(text, ""), "○◯ ")
		rows = append(rows, row{
			text: text, label: label, column: len([]rune(line[:strings.LastIndex(line, label)])),
			// One inverse cell is a drawn cursor.
			inverse: len([]rune(strings.TrimSpace(screen.Inverse[y]))) > 1, hasCursor: y == screen.CursorY,
		})
	}
	return rows[max(0, len(rows)-dialogRows):]
}

// showsPrompt reports whether the screen ends in something like "> ".
func showsPrompt(screen agent.Screen) bool {
	rows := lastRows(screen)
	return slices.ContainsFunc(rows[max(0, len(rows)-footerRows):], func(r row) bool { return prompt().MatchString(r.text) })
}

// findDialog errs towards seeing one: that holds a message up, where missing
// one could answer it. What isStale accepts is passed over.
func findDialog(screen agent.Screen, isStale func(dialog) bool) *dialog {
	rows := lastRows(screen)
	for end := len(rows); end > max(0, len(rows)-1-footerRows); end-- {
		below := rows[end:]
		promptAt := slices.IndexFunc(below, func(r row) bool { return prompt().MatchString(r.text) })
		for _, asks := range []string{question(rows[end-1], promptAt), menu(rows[:end], promptAt)} {
			found := dialog{asks: asks}
			if !rows[end-1].hasCursor {
				found.after = "\n"
			}
			for _, r := range below {
				found.after += r.text + "\n"
			}
			if asks != "" && !isStale(found) {
				return &found
			}
		}
	}
	return nil
}

// question gives what a row asks, if anything. promptAt counts the rows between
// it and a prompt below, and is negative if there is none.
func question(r row, promptAt int) string {
	if at := yesOrNo().FindStringIndex(r.text); at != nil {
		isBracketed := strings.ContainsAny(r.text[at[0]:at[1]], "/|")
		if unanswered := at[1] == len(r.text); unanswered && promptAt <= 0 || isBracketed && r.hasCursor {
			return r.text[:at[1]]
		}
		return ""
	}
	switch {
	case promptAt >= 0:
	case buttons().MatchString(r.text), trust().MatchString(r.text), r.hasCursor && query().MatchString(r.text),
		keyHint().MatchString(r.text) && !sendKey().MatchString(r.text):
		return r.text
	}
	return ""
}

// menu gives the choices that end with the last of these rows, if it is one.
func menu(rows []row, promptAt int) string {
	last := rows[len(rows)-1]
	isNumbered := numbered().MatchString(last.label)
	start, choices := len(rows), []row{}
	for at, r := range slices.Backward(rows) {
		if r.column > last.column {
			continue // It explains a choice.
		}
		if r.column < last.column || numbered().MatchString(r.label) != isNumbered || r.leadsOn() {
			break
		}
		start, choices = at, append(choices, r)
	}
	count := func(is func(row) bool) int {
		return len(slices.DeleteFunc(slices.Clone(choices), func(r row) bool { return !is(r) }))
	}
	var (
		isAsked     = slices.ContainsFunc(rows[max(0, start-footerRows):start], row.leadsOn)
		highlighted = count(row.isHighlighted) == 1
		verdicts    = count(row.isVerdict) >= 2 && last.isVerdict()
	)
	switch {
	case len(choices) < 2:
	case promptAt == 0 && verdicts && (isNumbered || highlighted),
		promptAt < 0 && (verdicts || isNumbered && (highlighted || isAsked) || highlighted && isAsked && last.column > 0),
		promptAt < 0 && isAsked && count(func(r row) bool { return r.inverse }) == 1:
		var labels []string
		for _, r := range rows[start:] {
			labels = append(labels, r.label)
		}
		return strings.Join(labels, "\n")
	}
	return ""
}

// echoes reports whether a dialog is only our own message, shown back to us.
func (d dialog) echoes(message string) bool {
	asks, message := squeeze(prompt().ReplaceAllString(d.asks, "")), squeeze(message)
	return strings.Contains(message, asks) || len(message) > len("(yes/no)") && strings.HasSuffix(asks, message)
}

// squeeze drops what wrapping a text may change.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
