package agent

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
)

// Definition is everything that Andon knows about one agent. Each agent has a
// package below this one that returns its Definition, and internal/serve lists them.
type Definition struct {
	// Name identifies the agent on the command line and in the config. It is also the name of
	// its program: a configured agent whose command runs that program uses this definition.
	// It is empty for a definition that only serves as a Fallback.
	Name string
	// Command starts the agent. If it is empty, the agent is offered only when the config gives it a command.
	Command []string
	// Protocol is how Andon talks to the agent.
	Protocol api.Protocol
	// Fallback makes this the definition of every unknown program that
	// speaks Protocol. Each protocol has exactly one fallback.
	Fallback bool
	// NewDriver makes the driver for one run. The agent's terminal profile, hook dialect
	// or ACP quirks are arguments that this function passes to its protocol's package.
	NewDriver func(*Controller) Driver

	// Capabilities are the features that a session gets from the agent.
	Capabilities []api.Capability
	// AsksApproval is true if the agent asks Andon before it runs a command.
	AsksApproval bool
	// SteersDuringTools is true if a steering message leaves a running tool undisturbed.
	SteersDuringTools bool

	// ProtectedFiles names the files and folders of a worktree from which the agent loads
	// permissions, hooks or extensions. Writing one can run commands, so every agent
	// needs approval to edit any of them. Names are in lower case.
	// A test rejects nil, so an agent that has none must say so with an empty list.
	ProtectedFiles []string
	// ToolEnv describes the environment variables that the agent sets for the commands that it runs.
	ToolEnv ToolEnv
	// CommandLine lets a plain command that starts the agent become a session of the agent. It is optional.
	CommandLine CommandLine
	// History copies the agent's conversation for a fork. It is set if Capabilities has api.CanHistory.
	History History
}

// CommandLine describes the command lines that start an agent's terminal interface.
type CommandLine struct {
	// NPMPackage is the name under which npx and bunx run the agent.
	NPMPackage string
	// BatchWords are the flags and subcommands with which the agent does something other than hold a conversation.
	BatchWords []string
}

// History is an agent's saved conversation, which it keeps in Config.Home. The worker calls these methods.
type History interface {
	// Copy copies the conversation in fromHome to toHome. It stops at the end
	// of the turn that has this history mark (see Turn.SetMark).
	Copy(fromHome, toHome, historyMark string) error
	// HasUnusedCopy reports whether the agent in home has a copied conversation that it has not started from yet.
	HasUnusedCopy(home string) bool
}

// Definitions lists the agents that Andon supports.
type Definitions []Definition

// named returns the definition with this name, if there is one.
func (all Definitions) named(name string) (_ Definition, found bool) {
	index := slices.IndexFunc(all, func(d Definition) bool { return d.Name == name })
	if index < 0 || name == "" {
		return Definition{}, false
	}
	return all[index], true
}

// find returns the definition with this name and protocol, or else the protocol's fallback.
func (all Definitions) find(name string, protocol api.Protocol) (_ Definition, found bool) {
	if definition, found := all.named(name); found && definition.Protocol == protocol {
		return definition, true
	}
	index := slices.IndexFunc(all, func(d Definition) bool { return d.Fallback && d.Protocol == protocol })
	if index < 0 {
		return Definition{}, false
	}
	return all[index], true
}

// Spec is what a session runs: an agent's definition with the user's config applied, or a plain command.
type Spec struct {
	Command  []string
	Env      map[string]string
	Protocol api.Protocol
	Kind     string // the name of the built-in agent that Command runs, if any
	Plain    bool   // Command is a shell or another program that is not an agent

	// These come from the Definition.
	Capabilities []api.Capability
	AsksApproval bool
	History      History
}

// Shell returns the command for the user's shell. It is not a login shell, which would reset the user's PATH.
func Shell() []string { return []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")} }

// Configured returns the agents that a user can choose, by name: the shell and
// the built-in agents, with the changes and additions of the config.
func (all Definitions) Configured(settings config.Config) map[string]Spec {
	specs := map[string]Spec{api.DefaultAgent: {Command: Shell(), Protocol: api.ProtocolTerminal, Plain: true}}
	for _, definition := range all {
		if len(definition.Command) > 0 {
			specs[definition.Name] = Spec{Command: slices.Clone(definition.Command), Protocol: definition.Protocol, Kind: definition.Name}
		}
	}
	for name, configured := range settings.Agents {
		specs[name] = all.applyConfig(specs[name], configured)
	}
	for name, spec := range specs {
		specs[name] = all.complete(spec)
	}
	return specs
}

// applyConfig applies an entry of the config to a spec, which is empty for an agent that is not built in.
func (all Definitions) applyConfig(spec Spec, configured config.Agent) Spec {
	if len(configured.Command) > 0 {
		spec.Command = configured.Command
		if definition, found := all.named(filepath.Base(spec.Command[0])); found {
			spec.Kind = definition.Name
		}
	}
	spec.Env = configured.Env
	spec.Protocol = cmp.Or(api.Protocol(configured.Protocol), spec.Protocol, api.ProtocolTerminal)
	if definition, found := all.named(spec.Kind); found && definition.Protocol != spec.Protocol {
		spec.Kind = "" // A definition describes the agent under one protocol only.
	}
	spec.Plain = spec.Plain && spec.Protocol == api.ProtocolTerminal
	return spec
}

// complete fills in the fields of a spec that come from its definition.
func (all Definitions) complete(spec Spec) Spec {
	definition, _ := all.find(spec.Kind, spec.Protocol)
	spec.Capabilities = append([]api.Capability{}, definition.Capabilities...) // The API shows an empty list, not null.
	spec.AsksApproval = definition.AsksApproval
	spec.History = definition.History
	return spec
}

// Resolve returns what a session runs.
func (all Definitions) Resolve(session api.SessionCreated, settings config.Config) (Spec, error) {
	if len(session.Command) > 0 {
		return all.complete(Spec{Command: session.Command, Protocol: api.ProtocolTerminal, Plain: true}), nil
	}
	specs := all.Configured(settings)
	spec, known := specs[strings.ToLower(session.Agent)]
	switch {
	case len(session.AgentCommand) > 0:
		return all.complete(Spec{Command: session.AgentCommand, Env: spec.Env, Protocol: api.ProtocolTerminal, Kind: session.Agent}), nil
	case !known:
		return spec, api.Invalid(api.CodeUnknownAgent, "there is no agent %q", session.Agent).
			WithHint("choose from %s, or add it to the config", strings.Join(slices.Sorted(maps.Keys(specs)), ", "))
	case len(spec.Command) == 0:
		return spec, api.Invalid(api.CodeUnknownAgent, "the agent %q has no command", session.Agent).WithHint("give it one in the config")
	}
	return spec, nil
}
