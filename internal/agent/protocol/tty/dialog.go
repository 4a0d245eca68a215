package tty

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// dialog is the part of a screen that seems to wait for an answer.
type dialog struct {
	question string // the question, or the choices without their highlight
	after    string // the text below the question
}

// isRemainderOf reports whether d is an answered dialog that is still visible.
// A program that does not clear its screen leaves the dialog there, and prints more below it.
func (d dialog) isRemainderOf(answered dialog) bool {
	return d.question == answered.question && len(d.after) > len(answered.after) && strings.HasPrefix(d.after, answered.after)
}

const (
	// A dialog is within the last dialogRows of text, and has at most footerRows below it.
	dialogRows = 16
	footerRows = 4

	pointers  = `❯›>▶►▸→●◉*`
	decisions = `(yes|no|allow|deny|accept|reject|approve|cancel|exit|quit|trust|don't)\b`
)

var (
	yesOrNo = lazyregexp.New(`(?i)(\(y\)es/\(n\)o.*\]|\b(y(es)? ?(/|\||or) ?no?|no?/y(es)?)\b[^\s\])]*[\])]?( ?[\[(]\w+[\])])?)[\s:?>]*`)
	buttons = lazyregexp.New(`(?i)^\W*` + decisions + `\W{2,}` + decisions + `\W*$|\?\W+(yes\W+no|no\W+yes)\W*$`)
	keyHint = lazyregexp.New(`(?i)\b(press|hit) \W?(enter|return|any key)\b.*|\benter(/esc)? (to )?(confirm|continue|select|accept)\b.*|\besc (to )?close\b.*`)
	sendKey = lazyregexp.New(`(?i)to (send|submit)|new ?line`)
	trust   = lazyregexp.New(`(?i)\btrust\b.*\?`)
	// query matches a row that counts as a question only if the cursor is on it.
	query = lazyregexp.New(`(?i)\b(allow|approve|proceed|continue|overwrite|confirm|are you sure)\b.*\?$|` +
		`\b(password|passphrase|api key|choice|choose|select)\b.*[:?>]$`)

	pointer  = lazyregexp.New(`^(?:[` + pointers + `]|\([*•x]\)) +`)
	numbered = lazyregexp.New(`^[\[(]?\d[.)\]] +`)
	decision = lazyregexp.New(`(?i)^` + decisions)
	prompt   = lazyregexp.New(`^([\w@~:/.()[\]-]{0,40} ?[>$#%]+|[❯›»])( |$)`)
)

// row is a row of the screen, without any box that is drawn around it.
type row struct {
	text      string
	label     string // the text without the pointer that marks a selected choice
	column    int    // where the label starts
	inverse   bool
	hasCursor bool
}

func (r row) isHighlighted() bool { return r.label != r.text || r.inverse }

func (r row) isDecision() bool {
	return decision().MatchString(numbered().ReplaceAllString(r.label, ""))
}

// isIntroduction reports whether the row could introduce a list of choices.
func (r row) isIntroduction() bool {
	return strings.HasSuffix(r.text, "?") || strings.HasSuffix(r.text, ":")
}

func isFrame(r rune) bool { return r == ' ' || r == '\u00a0' || '─' <= r && r <= '╿' }

// lastRows returns the last rows that have text, up to dialogRows of them.
func lastRows(screen agent.Screen) (rows []row) {
	for y, line := range screen.Rows {
		text := strings.TrimFunc(line, isFrame)
		if text == "" {
			continue
		}
		label := strings.TrimLeft(pointer().ReplaceAllString(text, ""), "○◯ ")
		rows = append(rows, row{
			text: text, label: label, column: len([]rune(line[:strings.LastIndex(line, label)])),
			// A single inverse cell is a cursor that the program draws, not a highlight.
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

// findDialog returns the lowest dialog on the screen for which isStale is false, or nil. When it is unsure, it
// reports a dialog. A wrong report only delays a message, whereas a missed dialog could be answered by that message.
func findDialog(screen agent.Screen, isStale func(dialog) bool) *dialog {
	rows := lastRows(screen)
	for end := len(rows); end > max(0, len(rows)-1-footerRows); end-- {
		below := rows[end:]
		promptAt := slices.IndexFunc(below, func(r row) bool { return prompt().MatchString(r.text) })
		for _, question := range []string{questionIn(rows[end-1], promptAt), menuIn(rows[:end], promptAt)} {
			found := dialog{question: question}
			if !rows[end-1].hasCursor {
				found.after = "\n"
			}
			for _, r := range below {
				found.after += r.text + "\n"
			}
			if question != "" && !isStale(found) {
				return &found
			}
		}
	}
	return nil
}

// questionIn returns the question that a row asks, or "". promptAt is the number of rows
// between this row and a prompt below it, and is negative if there is no such prompt.
func questionIn(r row, promptAt int) string {
	if match := yesOrNo().FindStringIndex(r.text); match != nil {
		isBracketed := strings.ContainsAny(r.text[match[0]:match[1]], "/|")
		if unanswered := match[1] == len(r.text); unanswered && promptAt <= 0 || isBracketed && r.hasCursor {
			return r.text[:match[1]]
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

// menuIn returns the choices of a menu that ends with the last of these rows, or "". promptAt is as for questionIn.
func menuIn(rows []row, promptAt int) string {
	last := rows[len(rows)-1]
	isNumbered := numbered().MatchString(last.label)
	start := len(rows)
	var choices []row
	for i, r := range slices.Backward(rows) {
		if r.column > last.column {
			continue // An indented row describes a choice.
		}
		if r.column < last.column || numbered().MatchString(r.label) != isNumbered || r.isIntroduction() {
			break
		}
		start = i
		choices = append(choices, r)
	}
	count := func(matches func(row) bool) int {
		return len(slices.DeleteFunc(slices.Clone(choices), func(r row) bool { return !matches(r) }))
	}
	var (
		isAsked         = slices.ContainsFunc(rows[max(0, start-footerRows):start], row.isIntroduction)
		highlighted     = count(row.isHighlighted) == 1
		offersDecisions = count(row.isDecision) >= 2 && last.isDecision()
	)
	switch {
	case len(choices) < 2:
	case promptAt == 0 && offersDecisions && (isNumbered || highlighted),
		promptAt < 0 && (offersDecisions || isNumbered && (highlighted || isAsked) || highlighted && isAsked && last.column > 0),
		promptAt < 0 && isAsked && count(func(r row) bool { return r.inverse }) == 1:
		var labels []string
		for _, r := range rows[start:] {
			labels = append(labels, r.label)
		}
		return strings.Join(labels, "\n")
	}
	return ""
}

// isEchoOf reports whether the dialog is really the echo of a message that was pasted.
func (d dialog) isEchoOf(message string) bool {
	question := WithoutSpace(prompt().ReplaceAllString(d.question, ""))
	message = WithoutSpace(message)
	return strings.Contains(message, question) || len(message) > len("(yes/no)") && strings.HasSuffix(question, message)
}
