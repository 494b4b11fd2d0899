//go:build unix

package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A payment is a symbolic link in paymentsDir, whose name is its key and whose
// target is its flow and receipt. Like a row with a unique column, that is made
// whole or not at all, and only once, whichever replica tries.
const (
	paymentsDir   = "payments"
	paymentFormat = "%d %s"
)

// pay returns the receipt of the key's one payment, and whether that was made earlier.
func pay(key string, flow int64) (receipt string, earlier bool, err error) {
	name := filepath.Join(paymentsDir, key)
	err = os.Symlink(fmt.Sprintf(paymentFormat, flow, rand.Text()), name)
	if earlier = errors.Is(err, fs.ErrExist); err != nil && !earlier {
		return "", false, err
	}
	_, receipt, err = readPayment(name)
	return receipt, earlier, err
}

func readPayment(name string) (flow int64, receipt string, _ error) {
	target, err := os.Readlink(name)
	if err == nil {
		_, err = fmt.Sscanf(target, paymentFormat, &flow, &receipt)
	}
	return flow, receipt, err
}

// readReceipts returns those of all payments, by flow.
func readReceipts(dir string) (map[int64][]string, error) {
	payments, err := os.ReadDir(filepath.Join(dir, paymentsDir))
	if err != nil {
		return nil, err
	}
	receipts := map[int64][]string{}
	for _, payment := range payments {
		flow, receipt, err := readPayment(filepath.Join(dir, paymentsDir, payment.Name()))
		if err != nil {
			return nil, err
		}
		receipts[flow] = append(receipts[flow], receipt)
	}
	return receipts, nil
}
