// Mimic stands in for a terminal agent such as Claude Code or Aider. It has the behaviours that
// make such an agent hard to type into: a slow start, dialogs, and an Enter that is ignored
// after a paste. It logs every message and dialog answer that it receives.
//
// With Claude Code's --settings flag, it draws Claude Code's input line and calls the hooks
// in that file. Otherwise its prompt is "> ". These messages are commands:
//
//	dialog    show a menu, with Yes highlighted
//	spin      start a turn and show a spinner until any key, and never report the turn's end
//	prompt    like spin, and also report that it is waiting for the user
//	stubborn  like spin, but only Ctrl-C stops it
//	pager     hide the input line until q is pressed
//	silent    start a turn, and print nothing until the file "go" exists
//	tool      with hooks: ask for approval to run a command
//	question  with hooks: ask a question while the spinner shows
//	compact   with hooks: end the turn; after any key, compact until Ctrl-C
//	nested    with hooks: call the Stop hook as a sub-agent and as a nested agent, and then act like silent
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/term"
)

var (
	logFile  = flag.String("log", "", "file for submissions and answers, a quoted line each")
	slow     = flag.Duration("slow", 0, "how long to wait after printing the banner, before reading any input")
	trust    = flag.String("trust", "", "start with a trust dialog whose default is Yes or No")
	deaf     = flag.Duration("deaf", 0, "how long after a paste to ignore Enter")
	settings = flag.String("settings", "", "as for Claude")
	_        = flag.String("permission-mode", "", "as for Claude")
	resume   = flag.String("resume", "", "as for Claude")

	keys = make(chan string, 1024) // each item is one character, or one whole paste
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

func main() {
	flag.Parse()
	_, err := term.MakeRaw(int(os.Stdin.Fd()))
	check(err)
	fmt.Print("\x1b[?2004hMimic 1.0\r\n")
	time.Sleep(*slow)
	go readKeys()
	if *trust != "" {
		menu("Trust this folder?", *trust)
	}
	if *settings != "" {
		startSession(*resume)
	}
	for {
		message := readLine()
		logEntry(message)
		act(message)
	}
}

func readKeys() {
	input := bufio.NewReader(os.Stdin)
	for {
		first, _, err := input.ReadRune()
		check(err)
		key := string(first)
		if key == "\x1b" && input.Buffered() > 0 {
			for !strings.HasSuffix(key, pasteEnd) {
				more, err := input.ReadString('~')
				check(err)
				key += more
			}
		}
		keys <- key
	}
}

func readLine() (line string) {
	mark := "> "
	if *settings != "" {
		mark = "❯ "
	}
	var pasted time.Time
	for {
		fmt.Print("\r\x1b[K", mark, strings.ReplaceAll(line[max(0, len(line)-100):], "\n", "↵"))
		switch key := <-keys; {
		case key == "\r" && time.Since(pasted) >= *deaf && line != "":
			fmt.Print("\r\n")
			return line
		case key == "\x15" || key == "\x03":
			line = ""
		case strings.HasPrefix(key, pasteStart):
			line += key[len(pasteStart) : len(key)-len(pasteEnd)]
			pasted = time.Now()
		case key >= " ":
			line += key
		}
	}
}

// menu shows a dialog, and logs the next key as its answer. The dialog stays on the screen afterwards.
func menu(question, highlighted string) {
	fmt.Print(question, "\r\n")
	for _, choice := range []string{"Yes", "No"} {
		pointer := " "
		if choice == highlighted {
			pointer = "❯"
		}
		fmt.Printf(" %s %s\r\n", pointer, choice)
	}
	logEntry("answer " + <-keys)
}

func act(message string) {
	switch message {
	case "dialog":
		menu("Delete everything?", "Yes")
	case "spin", "prompt":
		startTurn(message)
		if message == "prompt" {
			report("prompting")
		}
		spin(nil)
	case "stubborn":
		startTurn(message)
		spinUntilCtrlC()
	case "compact":
		startTurn(message)
		endTurn()
		<-keys
		hook("PreCompact", fields{"trigger": "manual"})
		spinUntilCtrlC()
	case "pager":
		startTurn(message)
		fmt.Print("\x1b[?1049h\x1b[Ha long page\r\n")
		endTurn()
		for key := ""; key != "q"; {
			key = <-keys
		}
		fmt.Print("\x1b[?1049l")
	case "silent", "nested":
		startTurn(message)
		if message == "nested" {
			sendNestedHooks()
		}
		awaitFile("go")
		endTurn()
	case "tool", "question":
		startTurn(message)
		useTool(message)
	default:
		if *settings != "" {
			startTurn(message)
			endTurn()
		}
		fmt.Print("noted\r\n")
	}
}

// spin shows a spinner until a key is pressed or done is closed. It returns the key, or "" for done.
func spin(done <-chan struct{}) string {
	defer fmt.Print("\r\x1b[K")
	for frame := 0; ; frame++ {
		fmt.Printf("\r%c thinking", `-\|/`[frame%4])
		select {
		case key := <-keys:
			return key
		case <-done:
			return ""
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func awaitFile(name string) {
	for {
		if _, err := os.Stat(name); err == nil {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func spinUntilCtrlC() {
	for key := ""; key != "\x03"; {
		key = spin(nil)
	}
}

func startTurn(message string) {
	if *settings == "" {
		report("working")
		return
	}
	submitPrompt(message)
}

func endTurn() {
	if *settings == "" {
		report("idle")
		return
	}
	finishReply()
}

func report(status string) { check(exec.Command("andon", "report", status).Run()) }

func logEntry(text string) { appendLine(*logFile, fmt.Sprintf("%q", text)) }

func appendLine(path, line string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(err)
	defer file.Close()
	_, err = file.WriteString(line + "\n")
	check(err)
}

func check(err error) {
	if err != nil {
		log.Fatal("mimic: ", err)
	}
}
