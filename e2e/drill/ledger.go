//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/roundseal/roundseal"
)

// A sharedFile gets lines from all replicas. A kill can cut a write short at the
// end of a page of memory, so each write starts a line of its own.
type sharedFile struct{ file io.Writer }

func (f sharedFile) Write(line []byte) (int, error) {
	written, err := f.file.Write(append([]byte("\n"), line...))
	return max(written-1, 0), err
}

// A ledger is the file in which all replicas note what they did. Each entry is one
// write, so it outlives a kill.
type ledger struct{ file sharedFile }

// eventPaidEarlier counts the runs that found their key used.
const eventPaidEarlier = "paid earlier"

// An entry is a run of the handler past its questions, an audited yes or
// withdrawal, or something to count. A use of a grant is a yes that has a Grant.
type entry struct {
	Flow     int64  `json:",omitempty"`
	Ran      bool   `json:",omitempty"`
	Key      string `json:",omitempty"`
	Decision string `json:",omitempty"`
	Grant    string `json:",omitempty"`
	Canceled bool   `json:",omitempty"`
	Event    string `json:",omitempty"`
}

func (l ledger) write(e entry) {
	if err := json.NewEncoder(l.file).Encode(e); err != nil {
		exit(err)
	}
}

func (l ledger) count(event string) { l.write(entry{Event: event}) }

func (l ledger) audit(_ context.Context, d roundseal.Decision) error {
	var in transfer
	err := json.Unmarshal(d.Call.Arguments, &in)
	if d.Verdict != roundseal.VerdictDeclined {
		l.write(entry{Flow: in.Flow, Key: d.Key, Decision: d.ID, Grant: d.GrantID, Canceled: d.Verdict == roundseal.VerdictCanceled})
	}
	return err
}

// observe counts what the log would leave out in a flood.
func (l ledger) observe(_ context.Context, e roundseal.Event) {
	switch e.Outcome {
	case roundseal.OutcomePaused, roundseal.OutcomeResumed, roundseal.OutcomeDecided:
	default:
		l.count(strings.TrimSpace(fmt.Sprintf("%s %s%s", e.Outcome, string(e.Reason), e.Cause)))
	}
}

// Evidence is what the servers' side knows of a run, by flow.
type evidence struct {
	receipts map[int64][]string
	runs     map[int64]int
	yeses    map[int64][]entry
	canceled map[int64][]string // the decisions that are audited so
	unknown  map[int64][]string // the decisions that the log gives for an unknown outcome
	events   map[string]int
}

func readEvidence(dir string) (evidence, error) {
	receipts, errPayments := readReceipts(dir)
	e := evidence{receipts, map[int64]int{}, map[int64][]entry{}, map[int64][]string{}, map[int64][]string{}, map[string]int{}}
	book, errLedger := os.ReadFile(filepath.Join(dir, ledgerFile))
	log, errLog := os.ReadFile(filepath.Join(dir, logFile))
	if err := errors.Join(errPayments, errLedger, errLog); err != nil {
		return e, err
	}
	for line := range strings.Lines(string(book)) {
		var noted entry
		switch err := json.NewDecoder(strings.NewReader(strings.TrimSpace(line))).Decode(&noted); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // blank, or its replica died before it could act on it
		case err != nil:
			return e, fmt.Errorf("the ledger is damaged: %w", err)
		case noted.Ran:
			e.runs[noted.Flow]++
		case noted.Event != "":
			e.events[noted.Event]++
		case noted.Canceled:
			e.canceled[noted.Flow] = append(e.canceled[noted.Flow], noted.Decision)
		default:
			e.yeses[noted.Flow] = append(e.yeses[noted.Flow], noted)
		}
	}
	for line := range strings.Lines(string(log)) {
		var logged struct {
			Msg       string
			Flow      int64
			Decisions []string
		}
		_ = json.Unmarshal([]byte(line), &logged) // a driver's own lines are not JSON
		if strings.Contains(logged.Msg, saysUnknown) {
			e.unknown[logged.Flow] = append(e.unknown[logged.Flow], logged.Decisions...)
		}
	}
	return e, nil
}
