package background

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// kind says what a command's text reveals about whether it will end. When the
// kinds of several steps are combined, the highest constant wins.
type kind int

const (
	trivial kind = iota // it only prepares for another step, or reports on one
	server              // a server or a watcher, which runs until it is stopped
	unknown             // it is a server if it listens on a port
	finite              // it will end, even if it listens on a port meanwhile
)

// classifyLine classifies a shell command line by its last step that is not trivial. helpers is the
// number of other steps, started with &, that run in the background meanwhile.
func classifyLine(line string) (_ kind, helpers int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return unknown, 0
	}
	return classifyList(file.Stmts)
}

func classifyList(statements []*syntax.Stmt) (_ kind, helpers int) {
	var last, detached kind
	for _, statement := range statements {
		switch step := classifyStatement(statement); {
		case step == trivial:
		case statement.Background:
			detached = max(detached, step)
			helpers++
		default:
			last = step
		}
	}
	if len(statements) > 0 && firstWord(statements[len(statements)-1]) == "wait" {
		return detached, max(0, helpers-1)
	}
	return last, helpers
}

func classifyStatement(statement *syntax.Stmt) kind {
	var body []*syntax.Stmt
	switch command := statement.Cmd.(type) {
	case nil, *syntax.DeclClause, *syntax.TestClause, *syntax.FuncDecl:
		return trivial
	case *syntax.CallExpr:
		return classifyProgram(words(statement))
	case *syntax.BinaryCmd:
		return classifyPair(command)
	case *syntax.WhileClause:
		if isEndless(command) {
			return server
		}
		return unknown
	case *syntax.Subshell:
		body = command.Stmts
	case *syntax.Block:
		body = command.Stmts
	case *syntax.TimeClause:
		if command.Stmt != nil {
			body = []*syntax.Stmt{command.Stmt}
		}
	default:
		return unknown
	}
	last, _ := classifyList(body)
	return last
}

func classifyPair(pair *syntax.BinaryCmd) kind {
	left := classifyStatement(pair.X)
	right := classifyStatement(pair.Y)
	switch {
	case pair.Op == syntax.AndStmt && right != trivial:
		return right
	case pair.Op == syntax.AndStmt, pair.Op == syntax.OrStmt:
		return max(left, right)
	case left == server && stopsReading(words(pair.Y)):
		return unknown
	case left == trivial:
		return right
	}
	return left // The rest of a pipeline lasts as long as its input.
}

// stopsReading reports whether a filter ends before its input does, and so ends a pipeline.
func stopsReading(argv []string) bool {
	return len(argv) > 0 && (argv[0] == "head" || argv[0] == "grep" && (hasShortFlag(argv, 'm') || hasShortFlag(argv, 'q')))
}

func isEndless(loop *syntax.WhileClause) bool {
	endless := !loop.Until && len(loop.Cond) == 1 && slices.Contains([]string{"true", ":", "sleep"}, firstWord(loop.Cond[0]))
	syntax.Walk(loop, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok && slices.Contains([]string{"break", "exit", "return"}, firstWord(statement)) {
			endless = false
		}
		return endless
	})
	return endless
}

func firstWord(statement *syntax.Stmt) string {
	if argv := words(statement); len(argv) > 0 {
		return argv[0]
	}
	return ""
}

// words returns the arguments of a simple command without their quotes, and nil for any other.
func words(statement *syntax.Stmt) (argv []string) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			argv = append(argv, literal(word.Parts))
		}
	}
	return argv
}

// literal returns the text of a word, with a question mark for each part that only the shell could expand.
func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		default:
			text.WriteString("?")
		}
	}
	return text.String()
}
