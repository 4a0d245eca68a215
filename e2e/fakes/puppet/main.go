// Puppet stands in for any program in a session's terminal. The Go and browser
// tests use it to produce exact output and to record exact input.
//
// It puts its terminal in raw mode, does what its flags ask in the order
// below, and then stays until it is killed or its terminal closes.
//
//	-ignore INT,TERM,HUP  survive these signals
//	-signals FILE         append the name of each one survived ("SIGINT\n")
//	-daemon FILE          leave a daemon (own session, orphaned, empty
//	                      environment, ignores HUP) and write its pid
//	-paste                turn bracketed paste on
//	-query                ask the terminal ESC[c and ESC[6n
//	                      (here it prints "ready")
//	-record FILE          from now on, append every input byte
//	-echo                 from now on, print every input byte, CR as CR LF
//	-wait                 wait for the first input before going on
//	-lines N              print "line 1" to "line N", then "done"
//	  -pace 10ms          with a pause after each
//	  -color              in changing colours
//	  -wide               each followed by " é世界🙂"
//	-flood N              print N bytes, in lines of 78 x and CR LF, then "done"
//	-exit CODE            exit
//
// The files that the flags name exist by the time that it prints "ready".
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

var (
	ignore   = flag.String("ignore", "", "signals to survive, split by commas")
	signals  = flag.String("signals", "", "file for the names of the signals survived")
	daemon   = flag.String("daemon", "", "file for the pid of a daemon to leave")
	paste    = flag.Bool("paste", false, "turn bracketed paste on")
	query    = flag.Bool("query", false, "send terminal queries")
	record   = flag.String("record", "", "file for every input byte")
	echo     = flag.Bool("echo", false, "print every input byte")
	wait     = flag.Bool("wait", false, "hold lines, flood and exit until the first input")
	lines    = flag.Int("lines", 0, "how many numbered lines to print")
	pace     = flag.Duration("pace", 0, "pause after each line")
	color    = flag.Bool("color", false, "colour the lines")
	wide     = flag.Bool("wide", false, "add multi-byte text to the lines")
	flood    = flag.Int("flood", 0, "how many bytes to print")
	exitCode = flag.Int("exit", -1, "code to exit with; by default it stays")
	stage    = flag.String("stage", "", "internal: which half of the daemon's double fork this process is")
)

func main() {
	flag.Parse()
	if *stage != "" {
		runDaemonStage(*stage, *daemon)
		return
	}
	_, err := term.MakeRaw(int(os.Stdin.Fd()))
	check(err)
	if *ignore != "" {
		ignoreSignals(*ignore, appendTo(*signals))
	}
	if *daemon != "" {
		check(daemonStage("parent", *daemon).Run())
	}
	if *paste {
		fmt.Print("\x1b[?2004h")
	}
	if *query {
		fmt.Print("\x1b[c\x1b[6n")
	}
	recording := appendTo(*record)
	fmt.Print("ready\r\n")

	typed, closed := readInput(recording)
	if *wait {
		select {
		case <-typed:
		case <-closed:
		}
	}
	printLines()
	printFlood()
	if *exitCode >= 0 {
		os.Exit(*exitCode)
	}
	<-closed
	if *ignore != "" {
		time.Sleep(maxLifetime) // Stay alive without a terminal, so that only SIGKILL ends a puppet that ignores signals.
	}
}

// readInput records and echoes input in the background. It closes typed at the first input, and closed when the input ends.
func readInput(recording io.Writer) (typed, closed chan struct{}) {
	typed = make(chan struct{})
	closed = make(chan struct{})
	reportTyped := sync.OnceFunc(func() { close(typed) })
	go func() {
		defer close(closed)
		buffer := make([]byte, 64<<10)
		for {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			_, err = recording.Write(buffer[:n])
			check(err)
			if *echo {
				fmt.Printf("%s", bytes.ReplaceAll(buffer[:n], []byte("\r"), []byte("\r\n")))
			}
			reportTyped()
		}
	}()
	return typed, closed
}

func printLines() {
	for n := 1; n <= *lines; n++ {
		line := fmt.Sprint("line ", n)
		if *wide {
			line += " é世界🙂"
		}
		if *color {
			line = fmt.Sprintf("\x1b[38;5;%dm%s\x1b[0m", 16+n%216, line)
		}
		fmt.Print(line, "\r\n")
		time.Sleep(*pace)
	}
	if *lines > 0 {
		fmt.Print("done\r\n")
	}
}

func printFlood() {
	block := bytes.Repeat(append(bytes.Repeat([]byte("x"), 78), "\r\n"...), 800)
	for left := *flood; left > 0; left -= len(block) {
		_, err := os.Stdout.Write(block[:min(left, len(block))])
		check(err)
	}
	if *flood > 0 {
		fmt.Print("done\r\n")
	}
}

func appendTo(path string) io.Writer {
	if path == "" {
		return io.Discard
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(err)
	return file
}

func check(err error) {
	if err != nil {
		log.Fatal("puppet: ", err)
	}
}
