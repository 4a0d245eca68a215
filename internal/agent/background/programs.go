package background

import (
	"path"
	"slices"
	"strings"
)

// Each of these constants is a list of words, separated by spaces. The lists need not
// be complete: a server that is missing here is recognized by the port that it opens.
const (
	trivialPrograms = ": [ cat cd echo exit false grep head mkdir printf rm set tail tee test touch true wait"
	// wrappers run the rest of their arguments as a command. launchers do the
	// same if their first argument is one of launchWords.
	wrappers    = "bunx command cross-env env exec nice nohup npx pnpx stdbuf sudo time uvx"
	launchers   = "bundle hatch npm pdm pipenv pnpm poetry uv yarn"
	launchWords = "dlx exec run"

	shells         = "bash dash sh zsh"
	interpreters   = "node php python ruby ts-node tsx"
	packageRunners = "bun composer deno npm pnpm yarn"
	targetRunners  = "gradle gradlew just make mvn mvnw nx rake task turbo"

	serverPrograms = "air daphne entr gunicorn http-server http.server hypercorn live-server nodemon puma serve " +
		"uvicorn watch watchexec webpack-dev-server"
	// frameworks start a server with one of serverCommands.
	frameworks     = "astro cargo django-admin dotnet fastapi flask gatsby hugo jekyll manage mkdocs next ng nuxt rails storybook vite vitest webpack wrangler"
	serverCommands = "dev preview runserver s serve server start watch"
	// shortWatchers are the programs for which -w means --watch.
	shortWatchers = "babel rollup sass tailwindcss tsc webpack"
	// remoteTools watch something that ends, such as a CI run.
	remoteTools = "gh glab"

	finiteWords = "bench build check checks ci clippy compile coverage cypress e2e eslint install jest lint migrate mocha " +
		"nextest nox package playwright pytest rspec spec test tests tox tsc typecheck unittest verify vet vitest"
	serverWords = "dev preview serve server start storybook"

	// valueFlags take the next argument, which is therefore not a target or a program.
	valueFlags = "-C -F -f -p --app --cwd --dir --directory --extra --file --filter --group --host --package --port --prefix " +
		"--profile --project --python --with --workspace"
)

func inList(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// classifyProgram classifies one command by its program, script or target, and never by any other argument.
func classifyProgram(argv []string) kind {
	if len(argv) == 0 {
		return trivial
	}
	program := path.Base(argv[0])
	arguments := argv[1:]
	rest := skipFlags(arguments)
	switch {
	case program == "tail" && (hasShortFlag(arguments, 'f') || hasShortFlag(arguments, 'F') || hasFlag(arguments, "--follow")):
		if hasFlag(arguments, "--pid") {
			return finite
		}
		return server
	case program == "sleep" && inList("infinity inf", first(rest)):
		return server
	case program == "timeout", program == "sleep", inList(remoteTools, program):
		return finite
	case inList(trivialPrograms, argv[0]):
		return trivial
	case inList(wrappers, program), inList(launchers, program) && inList(launchWords, first(rest)) && !runsScript(program, rest):
		if !inList(wrappers, program) {
			rest = skipFlags(rest[1:])
		}
		return classifyProgram(rest)
	case inList(shells, program) && hasShortFlag(arguments[:len(arguments)-len(rest)], 'c'):
		kind, _ := classifyLine(first(rest))
		return kind
	case hasFlag(arguments, "--watch"), hasFlag(arguments, "--watchAll"), inList(shortWatchers, program) && hasFlag(arguments, "-w"):
		return server
	case inList(shells, program), inList(interpreters, strings.TrimRight(program, "0123456789.")):
		return classifyScript(rest)
	}
	return classifyTool(program, arguments)
}

func classifyScript(argv []string) kind {
	if kind := classifyProgram(argv); kind != trivial {
		return kind
	}
	return unknown // The script is given inline, or has the name of a trivial program.
}

func runsScript(program string, rest []string) bool {
	return inList(packageRunners, program) && first(rest) == "run"
}

func classifyTool(program string, arguments []string) kind {
	rest := skipFlags(arguments)
	name := strings.TrimSuffix(program, path.Ext(program))
	switch command := first(rest); {
	case inList(serverPrograms, program), inList(frameworks, name) && inList(serverCommands, command),
		name == "vite" && command == "", name == "flask" && command == "run":
		return server
	case inList(packageRunners, program):
		if inList("run run-script task", command) {
			rest = skipFlags(rest[1:])
		}
		if inList(frameworks+" "+serverPrograms, first(rest)) {
			return classifyProgram(rest)
		}
		return classifyName(first(rest), serverWords)
	case inList(targetRunners, program):
		return classifyTargets(rest)
	case inList("docker docker-compose podman", program):
		return classifyContainers(arguments)
	case inList(finiteWords, command):
		return finite
	}
	return classifyName(program, "dev serve server")
}

// classifyTargets classifies by the last target. It ignores the names "server" and "dev", which in a Makefile often build or install.
func classifyTargets(targets []string) kind {
	last := finite // The default target is a build.
	for ; len(targets) > 0; targets = skipFlags(targets[1:]) {
		if strings.Trim(targets[0], "0123456789") != "" { // A number belongs to -j.
			last = classifyName(targets[0], "serve")
		}
	}
	return last
}

// classifyContainers classifies a docker or podman command. A container's ports are opened by the engine
// and not by the command, so a server must be recognized from the text alone.
func classifyContainers(arguments []string) kind {
	rest := skipFlags(arguments)
	if first(rest) == "compose" {
		rest = skipFlags(rest[1:])
	}
	ends := slices.ContainsFunc([]string{"-d", "--detach", "--wait", "--abort-on-container-exit", "--exit-code-from"},
		func(flag string) bool { return hasFlag(rest, flag) })
	switch command := first(rest); {
	case ends:
	case command == "up", command == "watch", command == "logs" && (hasFlag(rest, "-f") || hasFlag(rest, "--follow")),
		command == "run" && publishesPort(rest[1:]):
		return server
	}
	return finite
}

func publishesPort(arguments []string) bool {
	i := slices.IndexFunc(arguments, func(argument string) bool { return argument == "-p" || argument == "--publish" })
	return i >= 0 && strings.Contains(first(arguments[i+1:]), ":")
}

// classifyName classifies a script or a target by its name. A word of serverNames counts only as the whole name: build:dev is a build.
func classifyName(name, serverNames string) kind {
	name = path.Base(strings.ToLower(name))
	stem := strings.TrimSuffix(name, path.Ext(name))
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_.", r) })
	switch {
	case inList(serverNames, stem) && path.Ext(name) != ".test", stem == "watch" && path.Ext(name) != ".test",
		strings.HasPrefix(name, "watch:"), strings.HasSuffix(name, ":watch"), strings.HasSuffix(name, "-watch"):
		return server
	case inList(serverWords, first(parts)) && path.Ext(name) != ".test": // such as serve:build
		return unknown
	case slices.ContainsFunc(parts, func(part string) bool { return inList(finiteWords, part) }):
		return finite
	}
	return unknown
}

// skipFlags drops the leading flags, their values and variable assignments from arguments.
func skipFlags(arguments []string) []string {
	for i := 0; i < len(arguments); i++ {
		switch argument := arguments[i]; {
		case inList(valueFlags, argument):
			i++
		case !strings.HasPrefix(argument, "-") && !isAssignment(argument):
			return arguments[i:]
		}
	}
	return nil
}

func isAssignment(argument string) bool {
	return strings.Contains(argument, "=") && !strings.Contains(argument, " ")
}

func first(arguments []string) string {
	if len(arguments) == 0 {
		return ""
	}
	return arguments[0]
}

// hasFlag reports whether a flag is given, and not turned off.
func hasFlag(arguments []string, flag string) bool {
	for i, argument := range arguments {
		name, value, hasValue := strings.Cut(argument, "=")
		if !hasValue {
			value = first(arguments[i+1:])
		}
		if name == flag && value != "false" {
			return true
		}
	}
	return false
}

// hasShortFlag reports whether a one-letter flag is given, alone or in a group such as -fn.
func hasShortFlag(arguments []string, letter rune) bool {
	return slices.ContainsFunc(arguments, func(argument string) bool {
		return strings.HasPrefix(argument, "-") && !strings.HasPrefix(argument, "--") && strings.ContainsRune(argument, letter)
	})
}
