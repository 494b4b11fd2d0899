package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/roundseal/roundseal/internal/keyset"
)

// defaultTTL is how long a token lives unless a server says otherwise.
const defaultTTL = 10 * time.Minute

func keysCommand() *cobra.Command {
	keys := &cobra.Command{
		Use:   "keys",
		Short: "Make, rotate, revoke and list the keys of a keyring file",
		Example: `  roundseal keys init keyring.json
  roundseal keys list keyring.json`,
	}
	keys.AddCommand(initCommand(), rotateCommand(), revokeCommand(), listCommand())
	return keys
}

func initCommand() *cobra.Command {
	var direct bool
	command := &cobra.Command{
		Use:   "init FILE",
		Short: "Make a keyring with one key; never overwrites",
		Example: `  roundseal keys init keyring.json
  roundseal keys init --direct shared-with-juneau.json`,
		Args: operands(1),
		RunE: work(func(out *output, args []string) error {
			now, set := time.Now(), new(keyset.Set)
			added, err := set.Add(now, now.Truncate(time.Second), !direct)
			if err == nil {
				err = create(args[0], set)
			}
			if err != nil {
				return err
			}
			out.line("Created %s with key %s.", args[0], added.Key.ID())
			return nil
		}),
	}
	command.Flags().BoolVar(&direct, "direct", false, "seal with the key itself, not with subkeys, so that Juneau can share it")
	return command
}

func rotateCommand() *cobra.Command {
	var after, keep time.Duration
	var direct bool
	command := &cobra.Command{
		Use:   "rotate FILE",
		Short: "Stage a new key, and retire the earlier ones in time",
		Long: `Stage a new key that seals after --after. The earlier keys open for --keep past
that, and keys whose time is over are dropped. No paused call is lost if every
replica has the file by the time printed.`,
		Example: `  roundseal keys rotate keyring.json
  roundseal keys rotate keyring.json --after 15m --keep 2h`,
		Args: operands(1),
		PreRunE: func(*cobra.Command, []string) error {
			if after < 0 || keep < 0 {
				return errors.New("--after and --keep cannot be negative")
			}
			return nil
		},
	}
	command.RunE = work(func(out *output, args []string) error {
		var rotation keyset.Rotation
		var sealsNow bool
		err := edit(args[0], func(set *keyset.Set, now time.Time) (err error) {
			if !command.Flags().Changed("direct") {
				last := set.Newest(now)
				if last == nil {
					last = set.Entries[0]
				}
				direct = !last.Derive
			}
			rotation, err = set.Rotate(now, after, keep, !direct)
			sealsNow = keyset.Sealing(set.Entries, now) == 0
			return err
		})
		if err != nil {
			return err
		}
		if id, start := rotation.Added.Key.ID(), formatTime(rotation.Added.SealFrom); sealsNow {
			out.line("Added key %s, which seals at once.", id)
			out.line("Every replica must have this file now: one without it rejects the new key's tokens.")
		} else {
			out.line("Staged key %s, which seals from %s.", id, start)
			out.line("Every replica must have this file by %s, less any difference between their clocks.", start)
		}
		for _, e := range rotation.Retiring {
			out.line("Key %s opens until %s.", e.Key.ID(), formatTime(e.OpenUntil))
		}
		for _, e := range rotation.Dropped {
			out.line("Dropped key %s, whose time was over.", e.Key.ID())
		}
		if rotation.Delayed {
			tell("The new key starts later than --after asks, since an earlier rotation is staged until then.")
		}
		if keep < defaultTTL {
			tell("Warning: --keep is under the default Policy.TTL of 10m. A paused call that outlives its key is lost.")
		}
		return nil
	})
	command.Flags().DurationVar(&after, "after", time.Hour, "how long until the new key seals; longer than a rollout takes")
	command.Flags().DurationVar(&keep, "keep", 24*time.Hour, "how long earlier keys open after that; longer than Policy.TTL")
	command.Flags().BoolVar(&direct, "direct", false, "seal with the key itself, for Juneau (default: as the newest key does)")
	return command
}

func revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke FILE ID",
		Short: "Remove a key now",
		Long: `Remove a key now, as after a leak. Calls paused under it can no longer resume.
If no other key can seal, a replacement is added.`,
		Example:           `  roundseal keys revoke keyring.json 2026-12-25-7f3a09c1`,
		Args:              operands(2),
		ValidArgsFunction: completeID,
		RunE: work(func(out *output, args []string) error {
			var revocation keyset.Revocation
			var sealing *keyset.Entry
			var was status
			err := edit(args[0], func(set *keyset.Set, now time.Time) (err error) {
				position := slices.IndexFunc(set.Entries, func(e *keyset.Entry) bool { return e.Key.ID() == args[1] })
				if position < 0 {
					return fmt.Errorf("%s has no key with that id: see 'roundseal keys list', and leave off a subkey's ~suffix", args[0])
				}
				was = statuses(set, now)[position]
				if revocation, err = set.Revoke(now, position); err == nil {
					sealing = set.Entries[keyset.Sealing(set.Entries, now)]
				}
				return err
			})
			if err != nil {
				return err
			}
			out.line("Revoked key %s. It stays valid on each replica until that has this file: roll it out now.", args[1])
			if was == staged || was == retired {
				out.line("It was %s, so no call in flight depends on it.", was)
			} else {
				out.line("Calls in flight under it will be rejected, and their users must start again.")
			}
			switch extended := revocation.Extended; {
			case revocation.Added != nil:
				out.line("Added key %s, which seals at once. A replica without this file rejects its tokens.", sealing.Key.ID())
			case extended != nil && extended.OpenUntil.IsZero():
				out.line("Key %s seals in its place and no longer retires. Run 'roundseal keys rotate' to replace it.", extended.Key.ID())
			case extended != nil:
				out.line("Key %s seals in its place, and now opens until %s.", extended.Key.ID(), formatTime(extended.OpenUntil))
			default:
				out.line("Key %s seals.", sealing.Key.ID())
			}
			return nil
		}),
	}
}

func completeID(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if set, err := load(args[0]); err == nil && len(args) == 1 {
		for _, e := range set.Entries {
			ids = append(ids, escape(e.Key.ID()))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
