package testserver

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// These ports lie below those that a system gives to outgoing connections. One of
// those could take a server's port before it starts, or while it is down.
const firstPort, ports = 20_000, 12_000

// reservations holds a UDP socket for each port that was given out. It is in no
// server's way, and tells other test processes that the number is taken.
var reservations sync.Map

// FreeAddr returns a loopback address that nothing listens on, and keeps it from
// other callers until this process ends.
func FreeAddr() (_ string, err error) {
	for range 100 {
		addr := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(ports))
		if err = reserve(addr); err == nil {
			return addr, nil
		}
	}
	return "", fmt.Errorf("found no free port: %w", err)
}

func reserve(addr string) error {
	reservation, err := net.ListenPacket("udp", addr)
	if err != nil {
		return err
	}
	reservations.Store(addr, reservation)
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}
