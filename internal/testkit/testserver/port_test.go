package testserver

import (
	"net"
	"net/netip"
	"testing"
)

func TestAFreePortIsKeptForItsServer(t *testing.T) {
	addr, err := FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	const firstEphemeral = 32768 // on Linux; other systems start higher
	if netip.MustParseAddrPort(addr).Port() >= firstEphemeral {
		t.Errorf("an outgoing connection could take %s", addr)
	}
	if reserve(addr) == nil {
		t.Errorf("%s can be given out twice", addr)
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
}
