package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/roundseal/roundseal/internal/rules"
	"github.com/roundseal/roundseal/internal/text"
)

// wrapFlags are as they were typed.
type wrapFlags struct {
	deny, ask, allow []string
	page, list       bool
	grant            time.Duration
	audit, name      string
}

func wrapCommand() *cobra.Command {
	var flags wrapFlags
	command := &cobra.Command{
		Use:   "wrap [flags] -- COMMAND [ARG...]",
		Short: "Ask before a stdio server's destructive tools run",
		Long: `Stand in a client's configuration in the place of any stdio MCP server, and ask
the user before its destructive tools run: in the client, or else on a page in
their browser. Everything else passes through.

A RULE is a tool's name, in which * matches anything, with an optional "if" and
a condition in CEL about the call's "args". Repeat a flag for each rule. Deny
wins over ask, and ask over allow. With no match, a tool asks unless the server
says that it is read-only or not destructive. See what that means with --list.

The exit code is the server's, or 128 plus its signal.`,
		Example: `  roundseal wrap --list -- npx -y @modelcontextprotocol/server-filesystem /tmp
  roundseal wrap --deny move_file --ask 'create_*' -- npx -y @modelcontextprotocol/server-filesystem /tmp
  roundseal wrap --allow 'write_file if args.path.under("/tmp/scratch")' -- npx -y @modelcontextprotocol/server-filesystem /tmp
  roundseal wrap --ask '*' --grant 15m --audit audit.jsonl -- npx -y @modelcontextprotocol/server-filesystem /tmp`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			set, err := flags.check(command, args)
			if err != nil {
				return exitInOneLine(2, err)
			}
			return exitInOneLine(flags.run(set, args))
		},
	}
	command.SetFlagErrorFunc(flagError)
	set := command.Flags()
	set.SetInterspersed(false) // so that a server's own flags are not taken for ours if "--" is missing
	set.SortFlags = false
	set.StringArrayVar(&flags.deny, "deny", nil, "refuse the calls that match `RULE`")
	set.StringArrayVar(&flags.ask, "ask", nil, "ask before the calls that match `RULE`")
	set.StringArrayVar(&flags.allow, "allow", nil, "run the calls that match `RULE` without asking")
	set.BoolVar(&flags.page, "page", false, "ask only on pages, never through the client")
	set.DurationVar(&flags.grant, "grant", 0, "ask on pages, and offer to allow the tool for `DURATION`, such as 15m")
	set.StringVar(&flags.audit, "audit", "", "append each decision and denial, with its arguments, to `FILE`")
	set.StringVar(&flags.name, "name", "", "call the server `NAME` on pages; the default is what it calls itself")
	set.BoolVar(&flags.list, "list", false, "print each tool, what would happen to it and why, and exit")
	return command
}

// exitInOneLine is for errors that quote a rule, a path or a server, any of which may have a line break.
func exitInOneLine(code int, err error) error {
	if err != nil {
		err = errors.New(oneLine(err))
	}
	return exit{code, err}
}

// check returns the rules, or a misuse. It quotes nothing of the server's command, which may hold a secret.
func (f *wrapFlags) check(command *cobra.Command, args []string) (set rules.Set, _ error) {
	for _, flag := range []struct {
		action rules.Action
		texts  []string
	}{{rules.Deny, f.deny}, {rules.Ask, f.ask}, {rules.Allow, f.allow}} {
		for _, text := range flag.texts {
			rule, err := rules.Parse(flag.action, text)
			if err != nil {
				return nil, err
			}
			set = append(set, rule)
		}
	}
	switch dashed := command.ArgsLenAtDash() == 0; {
	case strings.HasPrefix(f.audit, "-"), strings.HasPrefix(f.name, "-"):
		return nil, errors.New("--audit or --name is followed by a flag, which it would swallow: give it a value")
	case !dashed && slices.Contains(args, "--"):
		return nil, errors.New(`a word before "--" belongs to no flag: repeat the flag for each rule, and keep a rule with spaces or * in one argument, in quotes for a shell`)
	case !dashed || len(args) == 0:
		return nil, errors.New(`the server's command must follow "--", as in: roundseal wrap -- npx -y @modelcontextprotocol/server-filesystem /tmp`)
	case command.Flags().Changed("grant") && f.grant < time.Second:
		return nil, errors.New("--grant is under a second: give a duration such as 15m, or leave the flag out")
	case command.Flags().Changed("audit") && f.audit == "":
		return nil, errors.New("--audit names no file: give its path, or leave the flag out")
	}
	return set, nil
}

// unknownFlag matches what the flag parser says before a word that it does not know.
var unknownFlag = regexp.MustCompile(`^(unknown flag:|unknown shorthand flag: .*? in|bad flag syntax:) `)

// flagError quotes only the start of an unknown flag, since a whole command may follow in the same word.
func flagError(command *cobra.Command, err error) error {
	cause, mend := err.Error(), `see "roundseal wrap --help", and put the server's own flags after "--"`
	if word := unknownFlag.ReplaceAllString(cause, ""); word != cause {
		if cause = "unknown flag " + startOf(word); strings.Contains(word, " ") {
			mend = "give each flag, each value and each word of the command as an item of its own"
		}
	} else if strings.Contains(cause, `"--grant"`) {
		mend = "give a duration such as 15m or 8h"
	}
	return exitInOneLine(2, fmt.Errorf("%w: %s", command.Root().FlagErrorFunc()(command, errors.New(cause)), mend))
}

// checkCommand returns why a program cannot be run, or nil.
func checkCommand(name string) error {
	_, err := exec.LookPath(name)
	shown := startOf(name)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("the command %q may not be run: make it executable, or put its interpreter before it", shown)
	case strings.HasSuffix(shown, "=…"):
		return fmt.Errorf(`the command starts with %q, which only a shell takes for a variable: set that in the "env" of the client's entry`, shown)
	case shown != name:
		return fmt.Errorf("the command %q was not found: check its path, and give the program and each of its arguments as a word of its own", shown)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("the command %q was not found on PATH: install it, or give its full path, since a client may start servers with another PATH", shown)
	}
	return fmt.Errorf("the command cannot be run: %w: give the full path of a program, with no ~", errors.Unwrap(err))
}

// startOf cuts a word after its first space, = or ://, since a secret may follow.
func startOf(word string) string {
	if end := regexp.MustCompile(`\s|=|://`).FindStringIndex(word); end != nil {
		word = word[:end[1]] + "…"
	}
	return text.Shorten(word, maxName)
}
