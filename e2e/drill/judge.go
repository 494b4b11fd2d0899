//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/roundseal/roundseal"
)

// judge reads the ledger and the replicas' log.
func judge(f *fleet, t *traffic) error {
	ledger, errLedger := os.ReadFile(f.path(ledgerFile))
	log, errLog := os.ReadFile(f.path(logFile))
	if err := errors.Join(errLedger, errLog); err != nil {
		return err
	}
	executions, doubles, unrecorded := map[string]int{}, 0, 0
	for flow := range strings.FieldsSeq(string(ledger)) {
		if executions[flow]++; executions[flow] == 2 {
			doubles++
		}
	}
	for _, last := range t.spent {
		if executions[last.Arguments] == 0 {
			unrecorded++
		}
	}
	// Two of every three last requests are replays, which could hide a rejection
	// for another reason from the client's side.
	reasons, causes := map[roundseal.Reason]int{}, map[roundseal.Cause]int{}
	for line := range strings.Lines(string(log)) {
		var record struct {
			Reason roundseal.Reason
			Cause  roundseal.Cause
		}
		_ = json.Unmarshal([]byte(line), &record) // a driver's own lines are not JSON
		reasons[record.Reason]++
		causes[record.Cause]++
	}
	replays := reasons[roundseal.ReasonReplayed]
	maps.DeleteFunc(reasons, func(r roundseal.Reason, _ int) bool { return r == "" || r == roundseal.ReasonReplayed })
	maps.DeleteFunc(causes, func(c roundseal.Cause, _ int) bool { return c == "" || c == roundseal.CauseStore })

	fmt.Printf("  %d flows finished under %d keys; faults ended %d others\n", t.finished.Load(), t.keysSeen(), t.lost.Load())
	fmt.Printf("  executed twice: %d; valid tokens rejected: %d; replays rejected: %d\n", doubles, t.wronglyRejected.Load(), replays)
	switch {
	case unrecorded > 0:
		return fmt.Errorf("%d finished flows are not in the ledger", unrecorded)
	case t.wronglyRejected.Load() > 0 || len(reasons) > 0:
		return fmt.Errorf("valid tokens were rejected; reasons other than a replay: %v", reasons)
	case t.lostInCalm.Load() > 0 || len(causes) > 0:
		return fmt.Errorf("%d flows failed with no fault under way; causes other than the store: %v", t.lostInCalm.Load(), causes)
	case f.reusable && doubles == 0:
		return errors.New("no double was seen with Reusable, so the drill is blind")
	case !f.reusable && doubles > 0:
		return errors.New("a flow was executed twice")
	}
	return nil
}
