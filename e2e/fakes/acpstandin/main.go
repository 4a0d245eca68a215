// Acpstandin stands in for an agent that speaks the Agent Client Protocol, such as OpenCode or Gemini CLI.
// Tests use it for the cases that a real agent can't be made to produce.
//
// It has no model. Each line of a prompt is one of these commands:
//
//	say TEXT        send a message
//	update JSON     send a session update
//	ask JSON        ask for permission with these params, and then say which option was chosen
//	raw TEXT        print a line that is not JSON-RPC
//	flood N         send N chunks of one letter
//	chatter N       send N numbered messages of Markdown
//	huge N          send a message of N bytes
//	wait            wait for a cancel, and end the turn as cancelled
//	deaf            wait for a cancel, and ignore it
//	result JSON     end the prompt with this result; by default, the turn ends normally
//	error JSON      end the prompt with this error
//	later COMMAND   run the command after the prompt has ended
//	expire          require a new login
//	exit            exit with an error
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
	forgetful = flag.Bool("forgetful", false, "do not support session/load")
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

// later holds the commands to run after the current prompt has ended.
var later string

// next reads the next message from Andon, and exits when the input ends.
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
	flag.Usage = func() {} // The usage text would push the error out of the few lines that Andon quotes.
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

// answer returns the "result" or "error" field of the response to a request.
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

// runCommands runs each line of a prompt, and returns the "result" or "error" field of the response.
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
	for {
		if m := next(); m.Method == "session/cancel" {
			return
		}
	}
}

// ask sends a request for permission, waits for the answer, and says which option was chosen.
// It returns false if the turn was cancelled meanwhile.
func ask(params string) (continues bool) {
	fmt.Printf(`{"jsonrpc":"2.0","id":"ask","method":"session/request_permission","params":%s}`+"\n", params)
	continues = true
	for {
		switch m := next(); m.Method {
		case "session/cancel":
			continues = false
		case "":
			say(fmt.Sprintf("got %s%s", m.Result.Outcome.Outcome, strings.TrimRight(" "+m.Result.Outcome.OptionID, " ")))
			return continues
		}
	}
}

// say sends a message. It does not escape the text, so U+2028 stays as it is, as in JavaScript's JSON.
func say(text string) {
	update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}}`)
}

func update(body string) {
	fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"only","update":%s}}`+"\n", body)
}
