// Acpstandin is a stand-in for an ACP agent, for the corners of the protocol
// that no real agent reaches on demand. It has no model: each line of a prompt
// is an order.
//
//	say TEXT       a message
//	update JSON    a session update
//	ask JSON       a request for permission, with these params; it says which option it got
//	raw TEXT       a line of output, as it is
//	flood N        N chunks of one letter
//	chatter N      N numbered messages of Markdown
//	huge N         a message of N bytes
//	wait           until it is cancelled
//	deaf           ignore the next cancel
//	result JSON    answer the prompt so; by default it ends the turn
//	error JSON     answer it with this error
//	later ORDER    obey it once the prompt is answered
//	expire         need a new login
//	exit           die
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
)

var (
	loggedOut = flag.Bool("logged-out", false, "refuse to open a session")
	forgetful = flag.Bool("forgetful", false, "have no session/load")
	logins    = flag.String("logins", "", "offer these ways to log in, of which only \"key\" works; \"terminal\" is of that type")
	version   = flag.Int("version", 1, "the version of ACP")
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID, Value, MethodID string
		Prompt                     []struct{ Text string }
	}
	Result struct {
		Outcome struct{ Outcome, OptionID string }
	}
}

var input = json.NewDecoder(bufio.NewReader(os.Stdin))

var later string // orders for after the answer

func next() (m message) {
	if input.Decode(&m) != nil {
		os.Exit(0)
	}
	return m
}

func models(current string) string {
	return fmt.Sprintf(`"configOptions":[{"id":"m","name":"Model","category":"model","type":"select","currentValue":%q,`+
		`"options":[{"value":"small","name":"Small"},{"value":"large","name":"Large"}]}]`, current)
}

func main() {
	flag.Usage = func() {} // It would push the error out of what Andon quotes.
	flag.Parse()
	for {
		if m := next(); m.ID != nil && m.Method != "" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.ID, answer(m))
			commands := later
			later = ""
			runCommands(commands)
		}
	}
}

func answer(m message) string {
	switch {
	case m.Method == "initialize":
		return fmt.Sprintf(`"result":{"protocolVersion":%d,"agentCapabilities":{"loadSession":%t},"authMethods":[%s]}`,
			*version, !*forgetful, authMethods())
	case m.Method == "authenticate" && m.Params.MethodID == "key":
		*loggedOut = false
		return `"result":{}`
	case *loggedOut:
		return `"error":{"code":-32000,"message":"Authentication required"}`
	case m.Method == "session/new":
		return `"result":{"sessionId":"only",` + models("small") + `}`
	case m.Method == "session/load" && m.Params.SessionID == "only":
		say("replayed history")
		return `"result":{` + models("small") + `}`
	case m.Method == "session/set_config_option" && (m.Params.Value == "small" || m.Params.Value == "large"):
		return `"result":{` + models(m.Params.Value) + `}`
	case m.Method == "session/prompt":
		return runCommands(m.Params.Prompt[0].Text)
	}
	return `"error":{"code":-32602,"message":"Invalid params"}`
}

func authMethods() string {
	var methods []string
	for id := range strings.FieldsSeq(*logins) {
		kind := "agent"
		if id == "terminal" {
			kind = id
		}
		methods = append(methods, fmt.Sprintf(`{"id":%q,"name":"By %s","type":%q}`, id, id, kind))
	}
	return strings.Join(methods, ",")
}

func runCommands(commands string) string {
	const cancelled = `"result":{"stopReason":"cancelled"}`
	for line := range strings.SplitSeq(commands, "\n") {
		command, rest, _ := strings.Cut(line, " ")
		count, _ := strconv.Atoi(rest)
		switch command {
		case "say":
			say(rest)
		case "update":
			update(rest)
		case "ask":
			if !ask(rest) {
				return cancelled
			}
		case "raw":
			fmt.Println(rest)
		case "flood":
			for range count {
				say("x")
			}
		case "chatter":
			chatter(count)
		case "huge":
			say(strings.Repeat("x", count))
		case "deaf":
			awaitCancel()
		case "wait":
			awaitCancel()
			return cancelled
		case "result", "error":
			return fmt.Sprintf("%q:%s", command, rest)
		case "later":
			later += rest + "\n"
		case "expire":
			*loggedOut = true
		case "exit":
			log.Fatal("told to die")
		}
	}
	return `"result":{"stopReason":"end_turn"}`
}

func chatter(count int) {
	tails := []string{"", "\n\n- one\n- two", "\n\n```go\nfmt.Println(1)\n```"}
	for n := 1; n <= count; n++ {
		text := fmt.Sprintf("Message **%d** of many.%s", n, tails[n%len(tails)])
		update(fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","messageId":"%d","content":{"type":"text","text":%q}}`, n, text))
	}
}

func awaitCancel() {
	for m := next(); m.Method != "session/cancel"; {
		m = next()
	}
}

// ask reports whether the turn goes on.
func ask(params string) (continues bool) {
	fmt.Printf(`{"jsonrpc":"2.0","id":"ask","method":"session/request_permission","params":%s}`+"\n", params)
	for continues = true; ; {
		switch m := next(); m.Method {
		case "session/cancel":
			continues = false
		case "":
			say(fmt.Sprintf("got %s%s", m.Result.Outcome.Outcome, strings.TrimRight(" "+m.Result.Outcome.OptionID, " ")))
			return continues
		}
	}
}

// say leaves U+2028 unescaped, as JavaScript does.
func say(text string) {
	update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}}`)
}

func update(body string) {
	fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"only","update":%s}}`+"\n", body)
}
