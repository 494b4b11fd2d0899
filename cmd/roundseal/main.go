// Command roundseal guards any stdio server's tools, makes and rotates keyrings, and
// explains why a token was rejected. Run "roundseal help".
//
// Results go to standard output and messages to standard error. The exit code is
// 0 for success, 1 if the answer is no or the work failed, and 2 for misuse. That
// of "wrap" is its server's.
package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/roundseal/roundseal/internal/format/keyset"
)

func main() {
	command, err := rootCommand().ExecuteC()
	if err == nil {
		return
	}
	ended, exits := errors.AsType[exit](err)
	if !exits {
		ended = exit{2, fmt.Errorf("%w\nRun '%s --help' for usage.", err, command.CommandPath())} //nolint:staticcheck // it is a sentence for the user
	}
	if ended.err != nil {
		tell("roundseal: %v", ended.err)
	}
	os.Exit(ended.code)
}

// An exit ends a command with this code and, if there is an error, its text. Any other error is misuse.
type exit struct {
	code int
	err  error
}

// errNo ends a command that has already printed its answer.
var errNo = exit{code: 1}

func (e exit) Error() string { return fmt.Sprint("exit code ", e.code) }

// work returns a cobra function that prints what run gathered, and marks run's
// error as a failure.
func work(run func(out *output, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		var out output
		err := run(&out, args)
		if _, writeErr := out.WriteTo(os.Stdout); err == nil {
			err = writeErr
		}
		if err == nil || errors.Is(err, errNo) {
			return err
		}
		return exit{1, err}
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "roundseal",
		Short: "Guard an MCP server's tools, and manage the keys that seal its requestState",
		Long: `Ask before the destructive tools of any stdio MCP server run. Manage the keys
that seal a server's requestState, and inspect its tokens.

The exit code is 0 for success, 1 if the answer is no or the work failed,
and 2 for misuse.`,
		Example: `  roundseal wrap --list -- npx -y @modelcontextprotocol/server-filesystem /tmp
  roundseal keys init keyring.json
  roundseal keys rotate keyring.json
  roundseal inspect - < token.txt`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(wrapCommand(), keysCommand(), secretCommand(), inspectCommand())
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if keyset.HoldsSecret(err.Error()) { // base64url can start with a dash
			return errors.New("an argument is no valid flag, and is not shown, since it looks like keys")
		}
		return err
	})
	root.InitDefaultCompletionCmd()
	needsSubcommand(root)
	return root
}

// needsSubcommand makes a missing or unknown subcommand misuse, at every level.
// Cobra would print help and succeed, or echo an argument that may be a token.
func needsSubcommand(command *cobra.Command) {
	if !command.HasSubCommands() {
		return
	}
	var names []string
	for _, sub := range command.Commands() {
		names = append(names, sub.Name())
		needsSubcommand(sub)
	}
	command.Args = cobra.ArbitraryArgs
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("a command is needed: one of %q", names)
		}
		return fmt.Errorf("unknown command: use one of %q", names)
	}
}

// operands requires exactly the arguments that a command's usage line names.
func operands(count int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("wrong number of arguments (%d); usage: %s", len(args), command.UseLine())
		}
		return nil
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func secretCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "secret",
		Short:   "Print one new secret, for an environment variable",
		Example: `  export ROUNDSEAL_KEYS="$(roundseal secret)"`,
		Args:    operands(0),
		RunE: work(func(out *output, _ []string) error {
			out.line("%s", base64.StdEncoding.EncodeToString(keyset.NewSecret()))
			return nil
		}),
	}
}
